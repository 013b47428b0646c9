"""Keeps the store small: sums finished runs for the reports, and erases their content when `retention` ends."""

from collections.abc import Callable

import anyio

from riel.ports.clock import Clock
from riel.ports.queries import Upkeep
from riel.ports.records import RunRecord
from riel.service.core.turn import Turn
from riel.service.runtime.listeners import TurnListeners

_LOOK_EVERY = 5.0
_SWEEP_EVERY = 600.0
_ROLL_UP_THRESHOLD = 500
"""Below this many ended runs, reports are quick enough without the runs being rolled up into totals."""
_PAUSE_BETWEEN_PRUNES = 0.02


class Retention:
    def __init__(self, upkeep: Upkeep, retention: Callable[[], float], clock: Clock, listeners: TurnListeners) -> None:
        self._clock = clock
        self._upkeep = upkeep
        self._retention = retention
        self._has_space_to_release = True  # A crash may have come between an erasure and its clean-up.
        self._ended_since_roll_up = 0
        listeners.on_end.append(self._on_end)
        listeners.on_erasure.append(self._on_erasure)

    async def run(self) -> None:
        sweep_at = 0.0
        while True:
            await anyio.sleep(_LOOK_EVERY)
            if anyio.current_time() >= sweep_at:
                await self._sweep()
                sweep_at = anyio.current_time() + min(_SWEEP_EVERY, self._retention())
            elif self._ended_since_roll_up >= _ROLL_UP_THRESHOLD:
                self._ended_since_roll_up = 0
                await self._upkeep.roll_up(_ROLL_UP_THRESHOLD)
            if self._has_space_to_release:
                self._has_space_to_release = False
                if not await self._upkeep.release_space():
                    self._has_space_to_release = True

    async def _sweep(self) -> None:
        await self._upkeep.roll_up(1)
        now = self._clock()
        while await self._upkeep.prune(now - self._retention(), now):
            self._has_space_to_release = True
            await anyio.sleep(_PAUSE_BETWEEN_PRUNES)

    def _on_end(self, turn: Turn, before: RunRecord) -> None:
        self._ended_since_roll_up += 1

    def _on_erasure(self, turn: Turn, before: RunRecord) -> None:
        self._has_space_to_release = True
