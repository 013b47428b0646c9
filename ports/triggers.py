"""The trigger port: how messages reach a flow.

An `HttpTrigger` verifies and unpacks what a sender posts. A `BackgroundTrigger` finds its messages by itself.
One class can be both. To add a trigger, write the class and give it a row in `adapters/catalog.py`.
"""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import IO, Any, ClassVar, Generic, Protocol, Self, TypeVar

from riel.ports.blobs import TriggerFiles
from riel.ports.clock import Clock
from riel.ports.errors import BadInput, RielError
from riel.ports.intake import Intake
from riel.ports.outbound import Adapter, AdapterSettings
from riel.ports.records import OutboxEvent
from riel.ports.state import Locks, StateStore
from riel.ports.values import Json
from riel.ports.warnings import Warns


def text_field(message: Json, name: str) -> str | None:
    """Returns a field of a message, if the field is text that is not blank."""
    value = message.get(name) if isinstance(message, dict) else None
    return value if isinstance(value, str) and value.strip() else None


@dataclass(frozen=True, slots=True)
class PortReference:
    """A port that a trigger's settings name."""

    at: tuple[str, ...]
    """The keys that lead to the name, inside `trigger`."""
    port: str
    adapter: str
    """The adapter that the port must have."""


class Trigger(Warns):
    """What every trigger knows about its messages. Each flow has its own instance, and making one does no I/O."""

    Settings: ClassVar[type[AdapterSettings]]
    key_source: str | None = None
    """Where the sender always puts its id for a message, in words. None means that a message may have no id."""
    key_field: str | None = None
    """The field of a message that holds the sender's id, unless the id is in a header."""

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @classmethod
    def port_references(cls, settings: Any) -> Iterable[PortReference]:
        """Returns the ports that the settings name, for `riel validate` to check."""
        return ()

    def sent_at(self, message: Json) -> float | None:
        """Returns when the sender's service got the message, if the message says so."""
        return None

    def conversations(self, message: Json) -> Sequence[str]:
        """Returns the hashed ids of the WhatsApp conversations whose 24-hour window the message opens."""
        return ()

    def is_work(self, message: Json) -> bool:
        """Returns False for a sender's report on a message that Riel sent, which must start no run."""
        return True

    def sender_key(self, message: Json, headers: Mapping[str, str]) -> str | None:
        """Returns the sender's own id for a message, if it has one."""
        return text_field(message, self.key_field) if self.key_field else None

    def default_key(self, message: Json, headers: Mapping[str, str]) -> str | None:
        """Returns the run's key for a flow that names no `key`."""
        key = self.sender_key(message, headers)
        if key is None and self.key_source:
            raise BadInput(f"{self.key_source} is missing and the flow has no `key`, so a repeat would run twice")
        return key


TriggerT = TypeVar("TriggerT", bound=Trigger, covariant=True)


@dataclass(frozen=True, slots=True, kw_only=True)
class FlowTrigger(Generic[TriggerT]):
    """One flow's trigger, with the settings of the flow and the project that bear on it."""

    trigger: TriggerT
    has_key: bool = False
    """The flow names its own key, so the sender's id is not needed."""
    timezone: str = "UTC"
    public_url: str = ""
    """The address has no slash at its end."""
    max_body: int = 0


class Unverified(RielError):
    """The request does not prove that it comes from the sender."""


class SignatureExpired(Unverified):
    """The signature is right, but the time that it covers is far from Riel's clock."""


class Challenged(Exception):
    """A verified request only tests the address. It is answered with this exception's text, and starts no run."""


class Refusal(StrEnum):
    """Why a sender's message was turned away. Each value is the kind of an outbox event."""

    UNUSABLE = "unusable"
    """The flow's `key`, `order_by` or `trigger.when` could not be worked out."""
    UNREADABLE = "unreadable"
    """The body is not what the trigger takes."""
    UNRECEIVED = "unreceived"
    """The body was too large, too slow or cut short, so its signature could not be checked."""
    EXPIRED = "signature_expired"
    CRASHED = "intake_crashed"


@dataclass(slots=True)
class Request:
    """An HTTP request as a trigger sees it."""

    url: str
    """The address as the sender wrote it: `public_url`, then the raw path and query."""
    headers: Mapping[str, str]
    """Headers are looked up by their lower-case name."""
    body: bytes
    now: float
    body_file: IO[bytes] | None = None
    """A signed body with uploads is here, and `body` is then empty."""


@dataclass(frozen=True, slots=True)
class Acknowledgement:
    """The body of the 200 that a sender demands in place of the usual 202."""

    content_type: str
    body: bytes


class HttpTrigger(Trigger):
    """A trigger whose sender posts to `/hooks/FLOW`. Its methods do no I/O."""

    acknowledgement: ClassVar[Acknowledgement | None] = None
    largest_body = 0
    """The sender may deliver this many bytes, even if `max_body` is less."""
    refusal_status: ClassVar[int] = 401
    """The HTTP status for a request that is `Unverified`."""
    respond_within = 0.0
    """The seconds for which the sender waits for a `respond` step."""
    is_signed = True
    """The sender is a service that signs each message. Nobody reads its refusals, so each one raises an alert."""
    methods: Sequence[str] = ("POST",)
    """The HTTP methods that deliver messages."""
    takes_uploads = False
    """The fields of a multipart body are the message, once `verify` has passed, and `messages` is not called."""
    signs_body = False
    """`verify` needs the body, and not only the headers."""
    secret_header = ""
    """The lower-case name of a header that holds the secret, and so is not stored with a run."""

    def verify(self, request: Request) -> None:
        """Raises `Unverified` unless a request with uploads comes from the sender."""
        raise NotImplementedError

    def messages(self, request: Request) -> Sequence[Json]:
        """Returns the messages in a POST, in order. Raises `Unverified`, `BadInput` or `Challenged`."""
        raise NotImplementedError

    def handshake(self, query: Mapping[str, str]) -> str | None:
        """Returns the answer to a GET, for a sender that checks the address before it delivers."""
        return None


class TriggerStateStore(StateStore, Protocol):
    """The `StateStore` of background triggers, which can also raise alerts. Its methods raise `Unavailable`.

    The names are shared with the rest of the service, so a trigger starts each of its own with a prefix.
    """

    @property
    def shared(self) -> bool:
        """Other replicas use the same state."""

    async def change(self, name: str, update: Callable[[Json], Json], events: Sequence[OutboxEvent] = ()) -> Json:
        """Also puts `events` in the outbox, in the same commit. They are read after `update` has run."""


@dataclass(frozen=True, slots=True, kw_only=True)
class TriggerContext(Generic[TriggerT]):
    """What the service gives to one kind of `BackgroundTrigger`."""

    flows: Callable[[], Mapping[str, FlowTrigger[TriggerT]]]
    """Returns the flows that have this kind of trigger, by name. Only a reload makes it a different object."""
    ports: Callable[[], Mapping[str, Adapter]]
    intake: Intake
    state: TriggerStateStore
    locks: Locks
    clock: Clock
    format_time: Callable[[float], str]
    """Writes a time as alerts show it."""
    report_unusable: Callable[[str], Awaitable[None]]
    """Raises the alert that the named flow could not take a message."""
    note_verified: Callable[[str, Json, float], Awaitable[None]]
    """Tells the service of a fetched message and its time, before the intake gets it, as the hooks route does."""
    files: TriggerFiles | None = None
    """This is None outside a service."""


class TriggerDuty:
    """The background loop that serves every flow with one kind of trigger.

    Every replica runs the loop. Work that must happen once needs a message key, or a lock from the context.
    """

    async def run(self) -> None:
        """Runs until it is cancelled. If it raises, the service calls it again."""
        raise NotImplementedError

    def note_refusal(self, flow: str, status: int) -> None:
        """Hears that a request to any flow's hook was refused, so that a duty can fetch the message later."""

    async def note_delivery(self, flow: str, message: Json) -> None:
        """Hears of a verified message at any flow's hook, before the intake does. May raise `Unavailable`."""

    def note_accepted(self, flow: str, message: Json) -> None:
        """Hears that the intake has taken a message from any flow's hook."""


class BackgroundTrigger(Trigger):
    """A trigger that hands messages to the intake by itself, such as a schedule or a backfill."""

    @classmethod
    def duty(cls, context: TriggerContext[Self]) -> TriggerDuty:
        """Is called once at start-up, even if no flow has this trigger, since a reload may add one."""
        raise NotImplementedError
