"""Holds the workers' long polls, and hands each open task of an activity to one of them.

Taking a task is a turn of the task's run. Of two replicas that try at once, only one can commit, and the other is then
refused by the decider.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio

from riel.ports.activities import ActivityStore, OpenTask, queue_of
from riel.ports.errors import NotFound, Refused
from riel.ports.machines import ApiError
from riel.ports.records import RunRecord
from riel.ports.support.wakeup import Wakeup
from riel.ports.values import Json
from riel.service.core.events import Signal
from riel.service.core.turn import Turn
from riel.service.runtime.listeners import TurnListeners
from riel.service.runtime.run_reader import RunReader
from riel.service.runtime.worker import Worker

LONGEST_POLL = 55.0
"""A poll ends before the 60 seconds after which boto3 and most proxies stop waiting for a reply."""
_LOOK_EVERY = 0.5
_TASKS_AT_ONCE = 16
_MAX_WORKERS = 1000

reply_is_awaited: ContextVar[Callable[[], bool]] = ContextVar("reply_is_awaited")
"""Says whether the current request's client is still connected, and Riel is not stopping."""


class TakenTask(NamedTuple):
    flow: str
    run: str
    token: str
    input: Json


@dataclass(slots=True)
class _Queue:
    """The polls of one activity. Only the poll that holds the lock reads the store, so idle workers cost little."""

    lock: anyio.Lock = field(default_factory=anyio.Lock)
    wakeup: Wakeup = field(default_factory=Wakeup)
    polls: int = 0


class ActivityPolls:
    def __init__(
        self,
        activities: ActivityStore,
        worker: Worker,
        reader: RunReader,
        listeners: TurnListeners,
        paused_flows: Callable[[], Collection[str]],
    ) -> None:
        self._activities = activities
        self._worker = worker
        self._reader = reader
        self._paused_flows = paused_flows
        self._queues: dict[str, _Queue] = {}
        listeners.on_waits.append(self._on_turn)

    async def next_task(self, activity: str, worker_name: str | None) -> TakenTask | None:
        """Returns None if no task came in time."""
        queue = self._queues.setdefault(name := queue_of(activity), _Queue())
        if queue.polls >= _MAX_WORKERS:
            raise ApiError("ActivityWorkerLimitExceeded", f"{_MAX_WORKERS} workers are polling this activity already")
        queue.polls += 1
        try:
            with anyio.move_on_after(LONGEST_POLL):
                async with queue.lock:
                    while reply_is_awaited.get()():
                        for task in await self._activities.open_tasks(activity, self._paused_flows(), _TASKS_AT_ONCE):
                            if taken := await self._take(task, worker_name):
                                return taken
                        await queue.wakeup.wait(_LOOK_EVERY)
            return None
        finally:
            queue.polls -= 1
            if not queue.polls:
                del self._queues[name]

    async def _take(self, task: OpenTask, worker_name: str | None) -> TakenTask | None:
        with suppress(NotFound, Refused):
            run = await self._reader.read(task.run)
            if task.step in run.waits and reply_is_awaited.get()():
                offered = run.nodes[task.step]
                # The poll's deadline must not fall between the commit and the reply, which would lose the task.
                with anyio.CancelScope(shield=True):
                    await self._worker.apply(task.run, Signal("take", {"token": offered["token"], "by": worker_name}))
                return TakenTask(run.record.flow, task.run, offered["token"], offered["input"])
        return None

    def _on_turn(self, turn: Turn, before: RunRecord) -> None:
        for wait in turn.wait_changes.waits.values():
            if wait is not None and wait.name in self._queues:
                self._queues[wait.name].wakeup.set()
