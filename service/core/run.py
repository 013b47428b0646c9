"""A run's state, which is stored as a journal.

Each commit appends only what changed, so a step costs the same in a run of three steps as in a run of ten thousand.
The structs here are stored: add only fields that have defaults.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from operator import attrgetter
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

import msgspec

from riel.ports.errors import Failure
from riel.ports.forms import FormField
from riel.ports.intake import Response
from riel.ports.records import DeadLetter, RunRecord, RunStatus, StepKey
from riel.ports.support.memory import SMALL, parsed_size
from riel.ports.values import Json
from riel.ports.waits import StoredEvent, Wait
from riel.service.core.retry import RetryRule

T = TypeVar("T")
Node: TypeAlias = dict[str, Json]


class Intent(msgspec.Struct, frozen=True, omit_defaults=True):
    """A call that a decider wants made, with its arguments rendered. It is on disk before the call starts."""

    id: str
    """The id is unique among the run's open calls, and the decider gets it back with the outcome."""
    step: str
    port: str
    operation: str
    args: dict[str, Json]
    key: str
    """The effect key."""
    retry: tuple[RetryRule, ...] = ()
    in_doubt: Literal["park", "retry"] | None = None
    impatient: bool = False
    """The call fails at once rather than wait for an open breaker."""
    timeout: float | None = None
    purpose: Literal["call", "settle", "late", "twin", "claim", "child", "cancel", "items", "api"] = "call"
    """Why the call is made.

    - `call`: it is a step's own work.
    - `settle`: it checks a write in doubt, and never sends that write.
    - `late`: it tells the sender that the run is late.
    - `twin`: it looks whether a write that timed out has landed twice.
    - `claim`: it takes a step key in the store.
    - `child`: it starts a child run, or finds the child that the step has already.
    - `cancel`: it cancels the children that the run created.
    - `items`: it works on the rows of a Distributed Map, and starts their children.
    - `api`: it calls Riel's own Step Functions API.
    """


class Progress(msgspec.Struct, omit_defaults=True):
    """How far an open call has come."""

    state: Literal["ready", "held", "sending", "checking", "sleeping"] = "ready"
    attempts: int = 0
    spent: dict[str, int] = {}
    """The number of retries made under each rule."""
    wake_at: float | None = None
    sent_at: float | None = None
    failing_since: float | None = None
    held_since: float | None = None
    checked_at: float | None = None
    failure: Failure | None = None
    last_check: bool = False
    """Retries have ended, but one more check looks for the write."""
    one_try: bool = False
    """The call gets no retry, because healing resumed it or the run is stopping."""
    abandoned: bool = False
    """The call is still in flight, but the decider no longer wants its outcome."""
    crashes: int = 0
    throttled_since: float | None = None
    """When the service began to throttle this call without a break."""


class Doubt(msgspec.Struct, omit_defaults=True):
    """A write that may have landed. It stays until a check or a person settles it."""

    intent: Intent
    since: float
    failure: Failure
    landed: bool = False
    resend: bool = False
    """`landed` and `resend` are a person's verdict."""
    result: Json = None


class Note(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of the run's timeline."""

    at: float
    kind: str
    step: str | None = None
    data: Json = None


class Input(msgspec.Struct, frozen=True, omit_defaults=True):
    """The message that started the run."""

    message: Json
    headers: dict[str, str] = {}
    later: tuple[Json, ...] = ()
    """The messages that the run gathered after the first."""
    sent_at: float | None = None
    """When the sender's service says that the message was sent, if that is not the run's `received_at`."""
    query: dict[str, Json] = {}


class Reply(msgspec.Struct, frozen=True):
    """A message that a reply wait has taken."""

    at: float
    message: Json


class Offer(NamedTuple):
    """A message that has come for the reply wait of a step."""

    step: str
    id: str
    version: int
    sent_at: float
    message: Json
    queued: bool = True
    """False if the message has started its own run since, or another run has it."""


class Burst(NamedTuple):
    """What a run that gathers messages has so far."""

    closes_at: float
    later: Sequence[Json] = ()
    value: str = ""
    """What the messages of a burst have in common. Only a new message needs the value, to find its burst."""


class Parent(msgspec.Struct, frozen=True, kw_only=True):
    """The step that created a child run, and what the child inherits."""

    run: str
    step: str
    effect: str
    awaited: bool
    depth: int
    root_flow: str
    root_order_by: str | None
    """The child's replies come to the lane of the first run of the chain."""
    asked_at: float
    confidential: bool


class Decision(msgspec.Struct, frozen=True):
    choice: str | None
    fields: dict[str, Json]
    by: str
    at: float


class Asked(msgspec.Struct, frozen=True, omit_defaults=True):
    """A question that an `ask` step has put to a person."""

    step: str
    number: int
    digest: str
    """The SHA-256 of the link's secret, which outlives the erasure of a confidential run."""
    link: str
    text: str
    choices: list[str]
    fields: list[FormField]
    until: float | None = None
    """The time limit is set once the link has been sent."""
    decision: Decision | None = None
    closed: bool = False
    """The step has taken the decision, or has timed out."""


class Head(msgspec.Struct, frozen=True, omit_defaults=True):
    """The state of the run as a whole."""

    started: bool = False
    outcome: RunStatus | None = None
    response: Response | None = None
    warned: bool = False
    expired: bool = False
    reopened: bool = False
    erased_steps: dict[str, tuple[str, int]] | None = None
    """Each step's status and attempts: all that is left of a confidential run."""
    gathering: bool = False
    """The run starts when its burst closes."""
    out_of_lane: bool = False
    """The run has given up its place in its lane for the length of a wait."""
    unusable: str | None = None
    """Why a source's message cannot be read or keyed. The run starts only once a person has corrected the message."""
    asked_at: float | None = None
    """When the run's last write may first have been delivered. Only a flow that waits for replies keeps this."""
    parent: Parent | None = None
    has_children: bool = False
    """The run may have created children, and has not cancelled them for good."""
    watchers: tuple[str, ...] = ()
    """The runs that are told whenever this run ends."""
    ends: int = 0
    """How many times the run has ended while it had watchers."""


class Entry(msgspec.Struct, omit_defaults=True):
    """One commit's changes. None removes a key."""

    input: Input | None = None
    head: Head | None = None
    nodes: dict[str, Node | None] = {}
    intents: dict[str, Intent | None] = {}
    progress: dict[str, Progress | None] = {}
    timers: dict[str, float | None] = {}
    doubts: dict[str, Doubt | None] = {}
    late_writes: dict[str, float | None] = {}
    letters: dict[str, DeadLetter | None] = {}
    attempts: dict[str, int | None] = {}
    claims: dict[str, StepKey | None] = {}
    notes: list[Note] = []
    waits: dict[str, Wait | None] = {}
    questions: dict[str, Asked | None] = {}
    replies: list[Reply] = []
    """The replies are kept only for people to search and read. A decider keeps its own copy as the step's result."""


class TrackedDict(dict[str, T], Generic[T]):
    """A dict that records its changes. Write with `put` and `drop`; `put` a value again after changing it."""

    __slots__ = ("changes", "name")

    def __init__(self, name: str) -> None:
        self.name = name
        """The field of `Entry` that holds this table's changes."""
        self.changes: dict[str, T | None] = {}

    def put(self, key: str, value: T) -> None:
        self[key] = self.changes[key] = value

    def drop(self, key: str) -> None:
        if self.pop(key, None) is not None:
            self.changes[key] = None

    def replay(self, changes: dict[str, T | None]) -> None:
        for key, value in changes.items():
            if value is None:
                self.pop(key, None)
            else:
                self[key] = value


_TABLES = (
    "nodes",
    "intents",
    "progress",
    "timers",
    "doubts",
    "late_writes",
    "letters",
    "attempts",
    "claims",
    "waits",
    "questions",
)
_tables_of = attrgetter(*_TABLES)
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Entry).decode
_MEASURED_AT_ONCE = 32
_NO_INPUT = Input(None)
_NEW_HEAD = Head()


def _size_of(table: Mapping[str, object]) -> int:
    """Encodes a few values at a time, since the JSON of a whole large table would double the run's memory."""
    items, size = iter(table.items()), 0
    while some := dict(islice(items, _MEASURED_AT_ONCE)):
        size += parsed_size(_encode(some))
    return size


class Run:
    """A run in memory: its record, and the state that its journal holds."""

    def __init__(self, record: RunRecord, run_input: Input = _NO_INPUT) -> None:
        self.record = record
        self.input = run_input
        self.head = _NEW_HEAD if record.erased_at is None else Head(started=True, outcome=record.status)
        """The state of the run as a whole. An erased run has no journal, so its head is rebuilt from the record."""
        self.nodes: TrackedDict[Node] = TrackedDict("nodes")
        """The decider's own state: small JSON objects, each stored whole when it is put."""
        self.intents: TrackedDict[Intent] = TrackedDict("intents")
        self.progress: TrackedDict[Progress] = TrackedDict("progress")
        self.timers: TrackedDict[float] = TrackedDict("timers")
        self.doubts: TrackedDict[Doubt] = TrackedDict("doubts")
        """The writes in doubt, by effect key."""
        self.late_writes: TrackedDict[float] = TrackedDict("late_writes")
        """The time until which an attempt that was given up on could still land, by effect key."""
        self.letters: TrackedDict[DeadLetter] = TrackedDict("letters")
        """The dead letters, by step."""
        self.attempts: TrackedDict[int] = TrackedDict("attempts")
        """The attempts of each step's ended calls. `attempts_of` adds those of the open calls."""
        self.claims: TrackedDict[StepKey] = TrackedDict("claims")
        """Step keys that this run holds, by step."""
        self.waits: TrackedDict[Wait] = TrackedDict("waits")
        """The waits for events and replies, by step. Each has a timer of the same name."""
        self.questions: TrackedDict[Asked] = TrackedDict("questions")
        """The questions of `ask` steps, by step and number."""
        self.arrived_events: Sequence[tuple[str, StoredEvent]] = ()
        self.offers: Sequence[Offer] = ()
        """Whoever loads the run sets what has come for its waits, and the next `Woke` hands that over."""
        self.burst: Burst | None = None
        """Whoever loads a run that is `gathering` sets the burst."""
        self.new_notes: list[Note] = []
        self.new_replies: tuple[Reply, ...] = ()
        self.behind = False
        """True while an earlier run in the same lane has not ended."""
        self.decider_cache: Json = None
        """A decider's indexes, which are never stored. The cache is None again whenever the run is loaded."""
        self.size = 0
        """Roughly the bytes that the stored state takes in memory, or up to a quarter more."""
        self._measure_at = SMALL // 2
        self._stored_input = _NO_INPUT
        self._stored_head = self.head

    @property
    def messages(self) -> list[Json]:
        """The run's message, then those that it has gathered."""
        return [self.input.message, *(self.burst.later if self.burst else self.input.later)]

    def attempts_of(self, step: str) -> int:
        open_calls = (i.id for i in self.intents.values() if i.step == step and i.purpose == "call")
        return self.attempts.get(step, 0) + sum(self.progress[call].attempts for call in open_calls)

    def take_entry(self) -> str:
        """Returns what changed since the last entry, encoded for the journal, and forgets those changes."""
        entry: dict[str, object] = {}
        # The messages come first, because a search picks its entries by how they begin.
        if self.input is not self._stored_input:
            entry["input"] = self._stored_input = self.input
        if self.new_replies:
            entry["replies"], self.new_replies = self.new_replies, ()
        if self.head is not self._stored_head:
            entry["head"] = self._stored_head = self.head
        for table in _tables_of(self):
            if table.changes:
                entry[table.name], table.changes = table.changes, {}
        if self.new_notes:
            entry["notes"], self.new_notes = self.new_notes, []
        encoded = _encode(entry)
        self.size += parsed_size(encoded)
        if self.size > self._measure_at:
            self._measure()
        return encoded.decode()

    def input_size(self) -> int:
        return parsed_size(_encode(self.input))

    def _measure(self) -> None:
        """Corrects `size`, which grows with every entry, for what later entries have replaced or dropped."""
        self.size = self.input_size() + sum(map(_size_of, _tables_of(self)))
        self._measure_at = max(SMALL // 2, self.size + self.size // 4)

    def replay(self, journal: Iterable[str], calls: dict[str, Intent] | None = None) -> list[Note]:
        """Applies stored entries and returns their timeline. `calls` gets the last call of each step and notice."""
        notes: list[Note] = []
        for text in journal:
            encoded = text.encode()
            entry = _decode(encoded)
            self.size += parsed_size(encoded)
            self.input = self._stored_input = entry.input or self.input
            self.head = self._stored_head = entry.head or self.head
            for table in _tables_of(self):
                table.replay(getattr(entry, table.name))
            notes += entry.notes
            if calls is not None:
                calls.update((i.step, i) for i in entry.intents.values() if i and i.purpose in ("call", "late"))
            self.decider_cache = None
        if self.size > self._measure_at:
            self._measure()
        return notes


def start_of(journal: Iterable[str]) -> tuple[Input, Head]:
    """Reads only the input and the head from a journal, which is all that a queued message has to show."""
    run_input, head = _NO_INPUT, _NEW_HEAD
    for entry in map(_decode, journal):
        run_input, head = entry.input or run_input, entry.head or head
    return run_input, head
