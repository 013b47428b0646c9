"""Times out the calls that one task makes, one after another.

A cancel scope and an alarm for each call would cost 7% of a simple flow's processor time. The task therefore stays
inside one scope until a call is late, and the alarm is set again only when it has gone off.
"""

import asyncio
import math
from types import TracebackType
from typing import Self

import anyio

from riel.ports.dispatch import call_deadline


class CallTimer:
    """Belongs to the task that made it, which must `close` it.

    `with timer.limit(seconds):` works like `anyio.move_on_after`, but must not stand inside another cancel scope.
    """

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._scope = anyio.CancelScope().__enter__()
        self._deadline = self._alarm_at = math.inf
        self._alarm: asyncio.TimerHandle | None = None
        task = asyncio.current_task()  # The tasks that a call starts inherit the variable, but not the deadline.
        call_deadline.set(lambda: self._deadline if asyncio.current_task() is task else math.inf)

    def close(self) -> None:
        self._set_alarm(math.inf)
        self._scope.__exit__(None, None, None)

    def limit(self, seconds: float) -> Self:
        self._deadline = self._loop.time() + seconds
        if self._deadline < self._alarm_at:
            self._set_alarm(self._deadline)
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        self._deadline = math.inf
        if not self._scope.cancel_called:
            return False
        try:
            return self._scope.__exit__(kind, error, traceback)
        finally:
            self._scope = anyio.CancelScope().__enter__()

    def _set_alarm(self, at: float) -> None:
        if self._alarm is not None:
            self._alarm.cancel()
        self._alarm_at, self._alarm = at, None if at == math.inf else self._loop.call_at(at, self._on_alarm)

    def _on_alarm(self) -> None:
        if self._deadline <= self._alarm_at:
            self._scope.cancel()
            self._deadline = math.inf
        self._set_alarm(self._deadline)
