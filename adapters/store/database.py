"""Group commit: the writes that arrive during one transaction share the next, and so share its flush to disk."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, TypeAlias, TypeVar

import anyio
import msgspec

from riel.adapters.store import deadlines
from riel.adapters.store.deadlines import TimedOut, while_answering, within_deadline
from riel.adapters.store.sql import Backend, Tx
from riel.ports.errors import Unavailable
from riel.ports.support.stages import end_stage

log = logging.getLogger(__name__)

T = TypeVar("T")
Item = TypeVar("Item")
_Apply: TypeAlias = Callable[[Tx, list[Any]], Sequence[Any]]
_MAX_GROUP_SIZE = 512
_CLOSED = "the database has been closed"


class _Job(msgspec.Struct):
    """A write that waits for the next transaction."""

    apply: _Apply
    item: Any
    done: "asyncio.Future[Any]"
    queued_at: float
    prepare: Callable[[Any], None] | None


class Database:
    """Reads and writes through a `Backend`, with group commit and deadlines.

    A function given to it runs in another thread, perhaps more than once, and must touch only its `Tx`.
    """

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.committed_at = -math.inf
        """When a write last succeeded, by the event loop's clock."""
        self.write_timed_out = asyncio.Event()
        """Set once a write has timed out, and so may have been stored without its caller's knowledge."""
        self.write_error: str | None = None
        """The reason why the last write failed, or None if it succeeded."""
        self.unreported_write_error: str | None = None
        """The latest error stays here until the watchdog has read it, because on a full disk small writes can
        succeed between the failed writes."""
        self._loop = asyncio.get_running_loop()
        self._jobs: list[_Job] = []
        self._arrived = asyncio.Event()
        self._committing: list[_Job] = []
        self._closed = False

    async def read(self, work: Callable[[Tx], T]) -> T:
        return await within_deadline(self.backend.read(work))

    async def long_read(self, work: Callable[[Tx], T]) -> T:
        reading = while_answering(self.backend, self.backend.long_read(work))
        return await within_deadline(reading, deadlines.LONG_READ_WITHIN)

    async def long_write(self, work: Callable[[Tx], T]) -> T:
        """Runs a transaction of its own that may take any time. Only a command may, as other writes wait for it."""
        return await while_answering(self.backend, self.backend.long_write(work))

    async def confirm_durable(self) -> None:
        """Returns once all that has been read so far is as safe as a write would be, on a synchronous standby too."""
        await self.write(lambda tx: None)

    def write(self, work: Callable[[Tx], T]) -> "asyncio.Future[T]":
        """Returns a future that is done once the work is on disk. If `work` raises, none of its writes are stored."""
        return self.write_together(_one_by_one, work)

    def write_together(
        self, apply: Callable[[Tx, list[Item]], Sequence[T]], item: Item, prepare: Callable[[Item], None] | None = None
    ) -> "asyncio.Future[T]":
        """Writes `item` as part of a batch.

        `apply` is called once with all the waiting items that came with the same `apply`, and returns a result for
        each. `prepare` gets the item just before its transaction, while the database's thread is idle, so it can do
        work that gives up the GIL without losing the GIL to that thread.
        """
        job = _Job(apply, item, self._loop.create_future(), self._loop.time(), prepare)
        if self._closed:
            _fail([job], Unavailable(_CLOSED))
            return job.done
        self._jobs.append(job)
        self._arrived.set()
        return job.done

    async def commit_forever(self) -> None:
        try:
            await self._commit_groups()
        finally:
            # A writer that is not cancelled with this task would otherwise wait for ever.
            self._closed = True
            _fail(self._committing + self._jobs, Unavailable(_CLOSED))

    async def _commit_groups(self) -> None:
        while True:
            await self._arrived.wait()
            # Turns that are a stage or two away from their commit join this group, so each stage works on more runs.
            await end_stage()
            await end_stage()
            jobs, self._jobs = self._jobs[:_MAX_GROUP_SIZE], self._jobs[_MAX_GROUP_SIZE:]
            self._committing = jobs
            if not self._jobs:
                self._arrived.clear()
            try:
                if jobs[0].queued_at < anyio.current_time() - deadlines.ANSWER_WITHIN:
                    _fail(jobs, Unavailable("the database is too slow for the writes that wait for it"))
                else:
                    await within_deadline(self._commit(jobs))
            except TimedOut as error:
                self._record_write_error(str(error))
                self.write_timed_out.set()
                _fail(jobs + self._jobs, error)
                self._jobs.clear()
                self._arrived.clear()
            self._committing = []

    async def _commit(self, jobs: list[_Job]) -> None:
        try:
            for job in jobs:
                if job.prepare is not None:
                    job.prepare(job.item)
            results = await self.backend.write(lambda tx: _apply_all(tx, jobs))
        except Exception as error:
            if isinstance(error, Unavailable):
                self._record_write_error(str(error))
            elif len(jobs) > 1:
                # One job's fault must not fail its neighbours.
                await self._commit(jobs[: len(jobs) // 2])
                await self._commit(jobs[len(jobs) // 2 :])
                return
            _fail(jobs, error)
        else:
            self.committed_at = anyio.current_time()
            self._record_write_error(None)
            for job, result in results:
                if not job.done.done():
                    job.done.set_result(result)

    def _record_write_error(self, error: str | None) -> None:
        self.unreported_write_error = error or self.unreported_write_error
        if error != self.write_error:
            self.write_error = error
            log.log(logging.ERROR if error else logging.INFO, error or "the database takes writes again")


@asynccontextmanager
async def committing(backend: Backend) -> AsyncIterator[Database]:
    """Opens a `Database`, whose commit loop runs until the block ends."""
    database = Database(backend)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(database.commit_forever)
        yield database
        tasks.cancel_scope.cancel()


def _fail(jobs: list[_Job], error: Exception) -> None:
    for job in jobs:
        if not job.done.done():
            job.done.set_exception(Unavailable(str(error)) if isinstance(error, Unavailable) else error)


def _apply_all(tx: Tx, jobs: list[_Job]) -> list[tuple[_Job, Any]]:
    groups: dict[_Apply, list[_Job]] = {}
    for job in jobs:
        groups.setdefault(job.apply, []).append(job)
    results: list[tuple[_Job, Any]] = []
    for apply, group in groups.items():
        results += zip(group, apply(tx, [job.item for job in group]), strict=True)
    return results


def _one_by_one(tx: Tx, works: list[Callable[[Tx], T]]) -> list[T]:
    return [work(tx) for work in works]
