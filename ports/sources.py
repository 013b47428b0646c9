"""The source port: a trigger that fetches its messages. `Source`, `Batch` and `Incoming` are public."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Protocol, TypeAlias

from pydantic import Field, create_model

from riel.ports.outbound import AdapterSettings, Context
from riel.ports.triggers import Trigger
from riel.ports.values import Duration, Json
from riel.ports.warnings import Warns


@dataclass(frozen=True, slots=True)
class Incoming:
    """One message that a source has fetched."""

    key: str | int | list[str]
    """The message's id, which is the same each time that it is fetched. A flow's own `key` takes its place."""
    message: Json
    _: KW_ONLY
    headers: Mapping[str, str] = field(default_factory=dict)
    """Headers are stored with the run, under lower-case names. A `traceparent` among them continues that trace."""
    error: str | None = None
    """Why the message cannot be read. It then becomes a dead letter, and `message` is what a person is shown."""


@dataclass(frozen=True, slots=True)
class Batch:
    """What one poll has found."""

    messages: Sequence[Incoming] = ()
    cursor: Json = None
    """The cursor is stored once the messages are, and is given to the next poll. None keeps the old cursor."""


class Source:
    """Fetches a flow's messages, and raises `CallError`. It neither retries nor sets time-outs.

    After any error, Riel closes the source and makes a new one.
    """

    Settings: ClassVar[type[AdapterSettings]] = AdapterSettings

    def __init__(self, settings: Any, context: Context) -> None:
        """Must do no I/O. Open connections on first use. `context.port` is the flow's name."""
        self.settings = settings
        self.context = context

    async def poll(self, cursor: Json) -> Batch:
        """Returns the messages after `cursor`, which is None at first. Must not remove them from where they are."""
        raise NotImplementedError

    async def acknowledge(self, batch: Batch) -> None:
        """Hears that the messages and the cursor of the last poll are on disk. A crash can skip this call."""
        return

    async def diagnose(self) -> str | None:
        """Tries the credentials for `riel doctor` without taking a message, and returns what was checked."""
        return None

    async def close(self) -> None:
        """Releases connections."""
        return


@dataclass(frozen=True, slots=True)
class Anonymous(Incoming):
    """A broker's message that has no id. Its key is a hash of its content, which another message may share."""

    redelivered: bool = False


Render: TypeAlias = Callable[[Mapping[str, Json]], Json]


class Reader(Protocol):
    """What the `poll` source needs of the service."""

    def compile(self, template: Json) -> Render:
        """Returns a function that works out the template's expressions, and raises `CallError`."""

    async def read(self, call: str, args: Mapping[str, Json], scope: Mapping[str, Json]) -> Json:
        """Works out the arguments and makes the call, through its port's policy. Raises `CallError`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SourceContext(Context):
    """What the built-in sources are told as well."""

    max_body: int = 2**20
    max_file: int = 100 * 2**20
    decimal: str = "."
    fields: Collection[str] = ()
    """The fields of `message` that the flow reads."""
    key_fields: Collection[str] = ()
    """The fields by which a table's header is told from a title."""
    reader: Reader | None = None
    report_left_out: Callable[[str], Awaitable[None]] | None = None
    """Tells a person of a part of a file that is no message."""


class BuiltInSource(Source, Warns):
    """A source with the choices that a user's source does not have."""

    context: SourceContext
    is_broker: ClassVar[bool] = False
    """The poll itself waits for messages, and several replicas may poll at once."""
    follows_messages: ClassVar[bool] = True
    """A poll that gave messages is followed by another at once, even if the cursor has not changed."""

    @classmethod
    def cursor_scope(cls, settings: Any) -> Json:
        """Returns the settings that give the cursor its meaning. When they change, the source starts with no cursor."""
        return None

    @classmethod
    def skips_existing(cls, settings: Any) -> bool:
        """Returns whether Riel only notes the keys of the messages that it finds at first."""
        return False


class SourceTrigger(Trigger):
    """Stands for a `Source` among the triggers."""

    source: ClassVar[type[Source]]

    @classmethod
    def of(cls, source: type[Source]) -> "type[SourceTrigger]":
        """Returns the trigger class for a source. A user's source gains the keys `every` and `timeout`."""
        if issubclass(source, BuiltInSource):
            members = {"Settings": source.Settings, "warnings": source.warnings}
        else:
            common: dict[str, Any] = {
                "every": (Duration, Field(60.0, gt=0, description="The pause after a poll that found nothing.")),
                "timeout": (Duration, Field(60.0, gt=0, description="The longest that one poll may take.")),
            }
            added = {name: each for name, each in common.items() if name not in source.Settings.model_fields}
            members = {"Settings": create_model(source.Settings.__name__, __base__=source.Settings, **added)}
        return type(source.__name__, (cls,), {"source": source, **members})


class SeenKeys(Protocol):
    """The hashed keys of the messages that a flow has dealt with. Both methods raise `Unavailable`."""

    async def among(self, flow: str, keys: Sequence[str]) -> set[str]:
        """Returns the keys that have a run, or were skipped."""

    async def skip(self, flow: str, keys: Sequence[str]) -> None:
        """Notes messages that must never run."""
