"""The port that brings a run to a worker when its stored time comes, or when its last worker has died."""

import math
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from typing import Protocol, TypeAlias

Wake: TypeAlias = Callable[[Sequence[str]], Awaitable[None]]
"""Returns once each run has had a turn. The calls that those turns began go on."""


still_ours: ContextVar[Callable[[], bool] | None] = ContextVar("still_ours", default=None)
"""During a call on a replica, holds a test that fails once the run may have been taken over. Send nothing then."""
call_deadline: ContextVar[Callable[[], float]] = ContextVar("call_deadline", default=lambda: math.inf)
"""Gives the event loop's time at which this task's call is given up, where no cancel scope shows that time."""


class Dispatch(Protocol):
    @property
    def owner(self) -> str:
        """The name under which this process holds runs that have calls in flight."""

    async def recover(self) -> None:
        """Prepares to dispatch. Call this before any work starts; `owner` is known afterwards."""

    def lease(self) -> int | None:
        """Returns the number of this process's lease on its runs, or None while the lease has lapsed.

        The number changes whenever the process was silent for so long that its runs may have been taken over.
        """

    def expect(self, at: float) -> None:
        """Takes a hint that a run was just stored with this wake-up time."""

    async def run(self, wake: Wake) -> None:
        """Calls `wake` with the runs that are due, until it is cancelled."""
