"""The store as the worker sees it. Every method raises `Unavailable` while the database cannot be used."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import msgspec

from riel.ports.children import ChildLink
from riel.ports.map_runs import MapItem
from riel.ports.records import DeadLetter, OutboxEvent, RunRecord, StepKey
from riel.ports.values import Json
from riel.ports.waits import Arrivals, EventReceipt, Gather, StoredBurst, StoredEvent, WaitChanges


class QueueEntry(NamedTuple):
    """A run's place in the wait queue of a port or of a paused flow."""

    queue: str
    """The name of the wait queue: `port NAME`, `flow NAME` or `suspects`."""
    deadline: float | None
    probe_every: float
    """The seconds between probes of an open breaker that this run needs, until its `deadline`."""


class Change(msgspec.Struct):
    """Everything that one turn did to one run. A change is stored whole or not at all."""

    record: RunRecord
    """The record's version is one past the stored version. Version 1 creates the run."""
    entry: str
    """The journal entry that the turn adds."""
    at: float
    letters: Sequence[DeadLetter] = ()
    outbox_events: Sequence[OutboxEvent] = ()
    step_keys: Sequence[StepKey] = ()
    queue_entries: Sequence[QueueEntry] | None = None
    """These entries replace all of the run's stored queue entries. None keeps the stored entries."""
    joins_lane: str | None = None
    """The `order_by` value whose lane the run joins."""
    leaves_lane: str | None = None
    """The `order_by` value whose lane the run leaves."""
    erases_content: bool = False
    """When true, the run's stored content is erased and `entry` replaces the whole journal."""
    rejoins_at_front: bool = False
    """The run gave up its place during a wait, so it joins ahead of the runs that have not had their turn."""
    waits: WaitChanges | None = None
    """This is None unless the run has waits, or the turn ended a wait or stored an event."""
    gathers: tuple[Gather, str] | None = None
    """The rule and the value by which a new message joins an open burst, or opens a burst."""
    closes_burst: bool = False
    child_link: ChildLink | None = None
    """The link to the parent of a new child run."""
    map_items: Collection[MapItem] = ()
    keeps_record: bool = False
    """Only the record's version has changed, as when one call follows another. Such a change is cheaper to store."""


@dataclass(frozen=True, slots=True)
class Commit:
    """The outcome of storing a `Change`."""

    stored: bool = True
    """False if another writer changed the run first, or if another run has the same key."""
    repeat_of: str | None = None
    """The id of the run that already has the key."""
    first_in_lane: str | None = None
    """The id of the run that this change made first in its lane: the changed run, or the run after it."""
    gathered_by: str | None = None
    """The id of the run whose burst the new message joined. The message is on disk, but no run was stored."""
    woken: Sequence[str] = ()
    """Runs for whose waits something has come, which may include the changed run."""


@dataclass(frozen=True, slots=True)
class StoredRun:
    record: RunRecord
    journal: Sequence[str]
    waits_in_lane: bool
    """True while an earlier run of the same lane is unfinished."""
    unread: int = 0
    """Roughly the characters of the later entries, if `journal` was cut short."""
    read_to: int = 0
    next_length: int = 0
    """If `journal` was cut short, these are the version at which it ends and the length of the next entry."""


class Store(Protocol):
    """Keeps runs, their journals and wait queues, flow versions, and small shared documents."""

    @property
    def shared(self) -> bool:
        """Whether other processes serve from the same database."""

    async def commit(self, change: Change) -> Commit:
        """Returns once the change is on disk. Changes are stored in the order of the calls."""

    async def load(self, run: str, after_version: int = 0, at_most: int | None = None) -> StoredRun | None:
        """Returns a run with the journal entries that follow `after_version`, or None if there is no such run.

        The entries that are returned have no more than `at_most` characters together.
        """

    async def run_with_key(self, flow: str, key: str) -> str | None:
        """Returns the run that the message with this key started, or the run that took the message."""

    async def taken_by(self, message: str) -> str | None:
        """Returns the run that took or gathered the message which was acknowledged under this id."""

    async def arrivals(self, run: str) -> Arrivals: ...

    async def burst(self, run: str) -> StoredBurst | None:
        """Returns what a run has gathered, or None if the run has started."""

    async def add_event(self, event: StoredEvent, *, only_if_awaited: bool = False) -> EventReceipt:
        """Stores an event unless one has its name and key, and makes the runs that wait for the event due.

        With `only_if_awaited`, the event is stored only if a wait will get it, and not time out.
        """

    async def event(self, name: str, key: str) -> StoredEvent | None: ...

    async def count_unfinished(self) -> int: ...

    async def due(self, now: float, limit: int) -> tuple[list[str], float | None]:
        """Returns the runs with no owner whose wake-up time has come, and the first wake-up time after `now`."""

    async def owned_by(self, owner: str) -> list[str]: ...

    async def release_runs(self, now: float, owner: str | None = None) -> list[str]:
        """Makes the runs of a dead owner due, and returns their ids.

        The owner's later commits are refused as stale. With no `owner`, the runs of every owner are released.
        """

    async def set_aside(self, run: str, until: float, event: OutboxEvent) -> None:
        """Postpones a run that cannot be worked on, takes it out of every wait queue, and stores `event`."""

    async def postpone(self, runs: Sequence[str], now: float, until: float) -> None:
        """Puts off the wake-up of due runs that this process will work on. A run's next commit overrides it."""

    async def queues(self) -> list[str]:
        """Returns the names of the wait queues that have entries."""

    async def waiting(self, queue: str, owner: str, limit: int, after: str = "") -> list[str]:
        """Returns the oldest runs in a wait queue, except the runs that another owner is working on."""

    async def most_urgent(self, queue: str, now: float) -> QueueEntry | None:
        """Returns the queue entry whose deadline is the first after `now`."""

    async def claim(self, wanted: StepKey) -> StepKey:
        """Takes a step's key unless the key is done or claimed by another run, and returns the key's state."""

    async def save_source(self, flow: str, version: str, source: Json) -> None:
        """Keeps the source of a flow version, so that its runs can finish after the flow has changed."""

    async def source(self, flow: str, version: str) -> Json: ...

    async def add_outbox_events(self, *events: OutboxEvent) -> None:
        """Stores events that belong to no run's commit."""

    async def read_document(self, name: str) -> Json: ...

    async def read_documents(self, prefix: str) -> dict[str, Json]: ...

    async def change_document(
        self, name: str, change: Callable[[Json], Json], outbox_events: Sequence[OutboxEvent] = ()
    ) -> Json:
        """Replaces a small shared value in one transaction, and returns the new value.

        A document that was never written is None. `change` may run in another thread, and more than once.
        `outbox_events` is read after `change` has run, so `change` may fill it.
        """
