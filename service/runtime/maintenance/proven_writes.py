"""Resumes a step that is parked over a write in doubt, once the other side has reported that the write landed."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import anyio

from riel.ports.errors import NotFound, Refused
from riel.ports.records import DeadLetter
from riel.ports.support.wakeup import Wakeup
from riel.ports.values import Json
from riel.service.core.events import Resume
from riel.service.runtime.listeners import TurnListeners
from riel.service.runtime.worker import Worker

_PAUSE = 1.0
"""A burst of reports shares one look at the dead letters."""


class ProvenWrites:
    """`find` returns each such dead letter with the result of its write.

    The report and the dead letter come in either order, and perhaps at different replicas. Each replica looks after it
    has stored one of them, so whichever is later sees both. A look at the start makes up for a crash.
    """

    def __init__(
        self,
        find: Callable[[], Awaitable[Sequence[tuple[DeadLetter, Json]]]],
        worker: Worker,
        listeners: TurnListeners,
    ) -> None:
        self._find = find
        self._worker = worker
        self._wakeup = Wakeup()
        listeners.on_outbox_events.append(lambda turn, before: self._wakeup.set())

    def wake(self) -> None:
        self._wakeup.set()

    async def run(self) -> None:
        while True:
            for letter, result in await self._find():
                # A person, or another replica, may have resumed the run first.
                with suppress(Refused, NotFound):
                    await self._worker.apply(letter.run, Resume(letter.step, "landed", result))
            await self._wakeup.wait()
            await anyio.sleep(_PAUSE)
