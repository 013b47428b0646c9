"""Counts the unfinished runs, so that the intake can refuse new messages at `max_backlog`."""

from contextlib import suppress

import anyio

from riel.ports.clock import Clock
from riel.ports.errors import Unavailable
from riel.ports.records import OutboxEvent, RunRecord
from riel.ports.store import Store
from riel.service.core.turn import Turn
from riel.service.runtime.listeners import TurnListeners

_RECOUNT_EVERY = 1.0
_REPORT_EVERY = 60.0


class Backlog:
    """The count follows this process's turns. Only a recount sees the work of commands and other replicas."""

    def __init__(self, store: Store, clock: Clock, listeners: TurnListeners) -> None:
        self.size = 0
        self._store = store
        self._clock = clock
        self._counted_at = self._reported_at = -_REPORT_EVERY
        listeners.on_start.append(self._on_start)
        listeners.on_end.append(self._on_end)
        listeners.on_waits.append(self._on_waits)

    async def recount(self) -> None:
        self._counted_at = anyio.current_time()
        self.size = await self._store.count_unfinished()

    async def has_room_after_recount(self, limit: int) -> bool:
        """Checks a backlog that seems full. It recounts at most once a second, so that refusing stays cheap."""
        if anyio.current_time() - self._counted_at < _RECOUNT_EVERY:
            return False
        await self.recount()
        return self.size < limit

    async def report_full(self, flow: str, limit: int) -> Unavailable:
        """Raises an alert, at most once a minute, and returns the error for the sender."""
        reason = f"the backlog is full: {self.size} runs are unfinished, and max_backlog is {limit}"
        if anyio.current_time() - self._reported_at >= _REPORT_EVERY:
            self._reported_at = anyio.current_time()
            with suppress(Unavailable):
                await self._store.add_outbox_events(OutboxEvent("backlog_full", self._clock(), flow, summary=reason))
        return Unavailable(reason)

    def _on_start(self, turn: Turn, before: RunRecord) -> None:
        self.size += 1

    def _on_end(self, turn: Turn, before: RunRecord) -> None:
        self.size -= 1

    def _on_waits(self, turn: Turn, before: RunRecord) -> None:
        if turn.program.gather is None:  # A message that is taken out of a burst may leave the burst's run standing.
            self.size -= len(turn.wait_changes.taken)
