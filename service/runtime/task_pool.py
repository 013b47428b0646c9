"""Runs short jobs in tasks that are used again, since a new anyio task costs 3% of a simple flow's processor time."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import Generic, TypeVarTuple

from anyio.abc import TaskGroup

from riel.service.runtime.resilience.call_timer import CallTimer

Job = TypeVarTuple("Job")
_MOST_IDLE = 256


class TaskPool(Generic[*Job]):
    """Gives each job a task at once. Once the task group is cancelled, jobs are dropped.

    A job must set every context variable that it reads, since it finds those of whoever used the task before.
    """

    def __init__(self, tasks: TaskGroup, work: Callable[[CallTimer, *Job], Awaitable[None]]) -> None:
        self._tasks = tasks
        self._work = work
        self._loop = asyncio.get_running_loop()
        self._idle: list[asyncio.Future[tuple[*Job]]] = []

    def start_soon(self, *job: *Job) -> bool:
        """Returns False if the job is dropped. Jobs begin in the order in which they are given."""
        if self._idle:
            if (idle := self._idle.pop()).cancelled():
                return False
            idle.set_result(job)
            return True
        try:
            self._tasks.start_soon(self._serve, [job])
        except RuntimeError:  # The task group has ended.
            return False
        return True

    async def _serve(self, first: list[tuple[*Job]]) -> None:
        """No variable holds a job, whose values may be large. That is why the first job comes in a list."""
        with closing(CallTimer()) as timer:
            await self._work(timer, *first.pop())
            while len(self._idle) < _MOST_IDLE:
                self._idle.append(self._loop.create_future())
                await self._work(timer, *await self._idle[-1])
