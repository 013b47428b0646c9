"""Reads runs as they are stored, and lets a caller wait until a run reaches some state."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import anyio

from riel.ports.errors import Unavailable
from riel.ports.records import RunRecord
from riel.ports.store import Store
from riel.ports.support.wakeup import Wakeup
from riel.service.core.run import Run
from riel.service.core.turn import Turn
from riel.service.runtime.listeners import TurnListeners
from riel.service.runtime.loading import RunLoader

T = TypeVar("T")
_POLL_EVERY = 1.0
_POLL_SHARED_STORE_EVERY = 0.2


class RunReader:
    def __init__(self, store: Store, listeners: TurnListeners) -> None:
        self._store = store
        self._loader = RunLoader(store)
        self._watchers: dict[str, list[Callable[[Run], None]]] = {}
        listeners.on_every_turn.append(self._on_turn)

    async def read(self, run_id: str) -> Run:
        """A copy of the run as it is stored. Raises `NotFound`."""
        return await self._loader.load(run_id)

    async def wait_for(self, run_id: str, pick: Callable[[Run], T | None], within: float) -> T | None:
        """The first value that `pick` finds in a stored state of the run, or None after `within` seconds."""
        found: list[T] = []
        wakeup = Wakeup()

        def inspect(run: Run) -> None:
            if not found and (value := pick(run)) is not None:
                found.append(value)
                wakeup.set()

        watchers = self._watchers.setdefault(run_id, [])
        watchers.append(inspect)
        try:
            with anyio.move_on_after(within):
                while not found:
                    with suppress(Unavailable):
                        inspect(await self.read(run_id))
                    # Only this process's turns reach the watchers, so the store is polled for those of others.
                    await wakeup.wait(_POLL_SHARED_STORE_EVERY if self._store.shared else _POLL_EVERY)
        finally:
            watchers.remove(inspect)
            if not watchers:
                del self._watchers[run_id]
        return found[0] if found else None

    def _on_turn(self, turn: Turn, before: RunRecord) -> None:
        for inspect in self._watchers.get(before.id, ()):
            inspect(turn.run)
