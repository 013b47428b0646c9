"""One run while this process works on it: its cached state, its calls in flight, and its mailbox."""

import asyncio
from dataclasses import dataclass

import anyio
import msgspec

from riel.ports.errors import RielError
from riel.ports.store import Commit, QueueEntry
from riel.ports.support.pools import BodyRoom, Share
from riel.service.core.events import Event, Woke
from riel.service.core.run import Run
from riel.service.core.turn import Program
from riel.service.runtime.call_executor import AdmittedCall
from riel.service.runtime.resilience.wait_queue import WaitQueue


@dataclass(slots=True)
class PendingEvent:
    """An event from outside the run, such as a timer or a person's request, that waits for the run's next turn."""

    event: Event
    done: anyio.Event | None = None
    """Set once the event is stored or refused, for a caller that waits."""
    woken_by: WaitQueue | None = None
    error: RielError | None = None


class CallOutcome(msgspec.Struct):
    call: AdmittedCall
    event: Event
    room: BodyRoom
    """The memory that the reply holds."""


class RunActor:
    """Outcomes and events stay in the mailbox until a turn that decided them is stored."""

    __slots__ = (
        "busy",
        "delayed",
        "events",
        "first_commit",
        "id",
        "in_flight",
        "outcomes",
        "overdrawn",
        "program",
        "queue_entries",
        "run",
        "share",
        "size",
        "slow",
        "unloaded_until",
    )

    def __init__(self, run_id: str, run: Run | None = None) -> None:
        self.id = run_id
        self.run = run
        """The run as last stored, or None when the next turn has to load it."""
        self.program: Program | None = None
        self.first_commit: asyncio.Future[Commit] | None = None
        """A new run has this until its first turn begins. Whoever delivered the message awaits it."""
        self.busy = False
        """True while a task is taking this run's turns. Only one task may."""
        self.in_flight: dict[str, AdmittedCall] = {}
        self.queue_entries: dict[str, QueueEntry] = {}
        """Where each held call waits, by call id."""
        self.outcomes: list[CallOutcome] = []
        self.events: list[PendingEvent] = []
        self.size = 0 if run is None else run.size
        """The memory that the run's next turn is expected to need."""
        self.share = Share()
        self.overdrawn = False
        """True during a turn for which there was no room in memory."""
        self.unloaded_until: float | None = None
        """The run's wake-up time, while its state is left on disk for lack of room."""
        self.delayed = False
        """True while the run waits for memory or for the processor."""
        self.slow = False
        """True while the run's turns are decided in a thread."""

    @property
    def wake_at(self) -> float | None:
        return self.run.record.wake_at if self.run else self.unloaded_until

    @property
    def has_request(self) -> bool:
        return any(not isinstance(pending.event, Woke) for pending in self.events)

    def remove_from_mailbox(self, outcomes: list[CallOutcome], events: list[PendingEvent]) -> None:
        """Drops the oldest outcomes and events, and releases whoever waits for them."""
        del self.outcomes[: len(outcomes)], self.events[: len(events)]
        for outcome in outcomes:
            outcome.room.release()
            if self.in_flight.get(call_id := outcome.call.intent.id) is outcome.call:
                del self.in_flight[call_id]
        for pending in events:
            if pending.woken_by is not None:
                pending.woken_by.had_turn(self.id)
            if pending.done is not None:
                pending.done.set()

    def refuse_events(self, error: RielError) -> None:
        for pending in self.events:
            pending.error = error
        self.remove_from_mailbox([], self.events[:])
