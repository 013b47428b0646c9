"""Runs a user's code in a task of its own, so that nothing it raises, cancels or waits for reaches Riel's tasks."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

import anyio
import msgspec

from riel.ports.outbound import Adapter
from riel.service.runtime.resilience.threads import track_threads

T = TypeVar("T")
_WIND_DOWN = 0.1
"""The seconds that cancelled code gets to clean up before its caller goes on."""
_MAX_CANCELLATIONS = 100
_running: set[asyncio.Task[None]] = set()
"""The event loop keeps only weak references to its tasks."""


class Raised(msgspec.Struct, frozen=True):
    error: BaseException


class TimedOut:
    """The code gave no answer in time."""


def runs_user_code(adapter: type[Adapter]) -> bool:
    """Built-in adapters are trusted, and are spared the cost of a task for each call."""
    module = str(adapter.__module__)
    return module == "riel.adapters.python" or not module.startswith("riel.adapters.")


class Isolated(Generic[T]):
    """One execution of a user's code, which can outlive its time-out."""

    def __init__(self, code: Callable[[], Awaitable[T]]) -> None:
        self._outcome: T | Raised | TimedOut = TimedOut()
        self._threads: set[Future[Any]] = set()
        self._scope, self._shield = anyio.CancelScope(), anyio.CancelScope()
        self._task = _Task(self._run(code))
        self._task.shield = self._shield
        _running.add(self._task)
        self._task.add_done_callback(_running.discard)

    @property
    def is_running(self) -> bool:
        """True until the code has ended, along with each thread that it handed work to."""
        return not self._task.done() or any(not thread.done() for thread in list(self._threads))

    async def outcome(self, timeout: float) -> T | Raised | TimedOut:
        """Waits for the code, and cancels it after `timeout` or when the caller is cancelled."""
        try:
            await asyncio.wait([self._task], timeout=timeout)
        finally:
            if not self._task.done():
                self._scope.cancel()
        if self._task.done():
            return self._outcome
        await asyncio.wait([self._task], timeout=_WIND_DOWN)
        return TimedOut()

    async def ended(self) -> None:
        await asyncio.wait([self._task])
        for thread in list(self._threads):
            await asyncio.wait([waiting := asyncio.wrap_future(thread)])
            if not waiting.cancelled():
                waiting.exception()  # Reading the error keeps asyncio from logging it.

    async def _run(self, code: Callable[[], Awaitable[T]]) -> None:
        if self._scope.cancel_called:
            return
        try:
            track_threads(self._threads)
            with self._scope, self._shield:
                value = await code()
                if self._task.cancelling():
                    await asyncio.sleep(0)  # Code that cancelled its own task and returned meets the error here.
                self._outcome = value
        except BaseException as error:
            self._outcome = Raised(error)


async def run_isolated(code: Callable[[], Awaitable[T]], timeout: float) -> T | Raised | TimedOut:
    return await Isolated(code).outcome(timeout)


class _Task(asyncio.Task[None]):
    """anyio cancels a task again on every pass of the loop, so code that always swallows that would spin forever."""

    shield: anyio.CancelScope
    _cancellations = 0

    def cancel(self, msg: Any = None) -> bool:
        self._cancellations += 1
        if self._cancellations == _MAX_CANCELLATIONS:
            self.shield.shield = True
        return super().cancel(msg)
