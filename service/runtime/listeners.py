"""Tells other parts of this process about the turns that it has stored."""

from collections.abc import Callable
from typing import TypeAlias

from riel.ports.records import RunRecord
from riel.service.core.turn import Turn

TurnListener: TypeAlias = Callable[[Turn, RunRecord], None]
"""Gets the stored turn and the run's record as it was before. A listener must not raise."""


class TurnListeners:
    """Each list hears of one kind of turn, so that a turn pays only for the listeners that it concerns.

    Listeners live in memory, so a crash or another replica's turn passes them by. Use them only for hints.
    """

    def __init__(self) -> None:
        self.on_every_turn: list[TurnListener] = []
        self.on_start: list[TurnListener] = []
        """The run is new, or it had ended and is resumed."""
        self.on_sla_met: list[TurnListener] = []
        self.on_end: list[TurnListener] = []
        self.on_erasure: list[TurnListener] = []
        self.on_outbox_events: list[TurnListener] = []
        self.on_letters: list[TurnListener] = []
        """The run has dead letters, whether open or not."""
        self.on_waits: list[TurnListener] = []
        """The turn has `wait_changes`."""

    def notify(self, turn: Turn, before: RunRecord) -> None:
        record = turn.run.record
        listeners = self.on_every_turn.copy()
        if turn.outbox_events:
            listeners += self.on_outbox_events
        if before.version == 0 or (before.ended_at is not None and record.ended_at is None):
            listeners += self.on_start
        if record.met_at is not None and before.met_at is None:
            listeners += self.on_sla_met
        if record.ended_at is not None and before.ended_at is None:
            listeners += self.on_end
        if record.erased_at != before.erased_at:
            listeners += self.on_erasure
        if turn.run.letters:
            listeners += self.on_letters
        if turn.touched_waits is not None:
            listeners += self.on_waits
        for listener in listeners:
            listener(turn, before)
