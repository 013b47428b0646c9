"""The duty that runs every flow's `Source`.

The order is fetch, store the messages, store the cursor, acknowledge. A crash between any two fetches the messages
again, and their keys make them repeats.
"""

import hashlib
import logging
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import anyio
import msgspec
from anyio.abc import TaskGroup

from riel.ports.clock import Clock
from riel.ports.errors import CallError, Failure, Kind, Unavailable
from riel.ports.outbound import Context
from riel.ports.records import OutboxEvent
from riel.ports.sources import Batch, BuiltInSource, Source, SourceTrigger
from riel.ports.store import Store
from riel.ports.support.waits import exponential_wait
from riel.service.project.model import FlowConfig, Project
from riel.service.runtime.maintenance.duty import supervise
from riel.service.runtime.source_calls import SourceCalls, seconds_of
from riel.service.runtime.source_intake import SourceIntake
from riel.service.runtime.source_state import SourceState

log = logging.getLogger(__name__)

_FAILURES_BEFORE_INCIDENT = 3
_REPORT_EVERY = 60.0
_LONGEST_RETRY_WAIT = 60.0
_MAX_IDLE_PAGES = 10
"""A cursor that keeps changing without new messages, such as the server's time, is followed at once only so far."""
_FINISH_WITHIN = 3.0
"""A stop or a reload gives a fetched batch this many seconds to be stored and acknowledged."""


class SourceServices(msgspec.Struct, frozen=True, kw_only=True):
    context: Callable[[FlowConfig], Context]
    intake: SourceIntake
    store: Store
    clock: Clock


def source_of(config: FlowConfig) -> type[Source] | None:
    return config.trigger.source if config.trigger and issubclass(config.trigger, SourceTrigger) else None


class Sources:
    """Runs a `Poller` for each flow that has a source. A reload replaces them all, as it does the adapters."""

    def __init__(self, project: Callable[[], Project], services: SourceServices) -> None:
        self._project = project
        self._services = services
        self._reloaded: anyio.Event | None = None

    def note_reload(self) -> None:
        if self._reloaded is not None:
            self._reloaded.set()

    async def run(self) -> None:
        health: dict[str, _Health] = {}
        while True:
            self._reloaded = anyio.Event()
            async with anyio.create_task_group() as tasks:
                for name, config in self._project().flows.items():
                    if (kind := source_of(config)) is not None:
                        health.setdefault(name, _Health(name, self._services.store, self._services.clock))
                        poller = Poller(config, kind, self._services, health[name])
                        tasks.start_soon(supervise, f"source of {name}", poller.run)
                await self._reloaded.wait()
                tasks.cancel_scope.cancel()
            for name in [name for name in health if not self._has_source(name)]:
                await health.pop(name).worked()

    def _has_source(self, flow: str) -> bool:
        config = self._project().flows.get(flow)
        return config is not None and source_of(config) is not None


class _Health:
    """Opens an incident for a source that keeps failing, and ends it when the source works."""

    def __init__(self, flow: str, store: Store, clock: Clock) -> None:
        self.failures = 0
        self._flow = flow
        self._store = store
        self._clock = clock
        self._reported_at: float | None = None

    async def failed(self, failure: Failure) -> None:
        self.failures += 1
        summary = failure.summary + (f": {failure.name}" if failure.kind is Kind.FATAL and failure.name else "")
        if failure.kind in (Kind.DATA, Kind.FATAL):
            summary += " (`riel doctor` shows the reason)"
        if self.failures == 1:
            log.warning("the trigger of flow %s failed, and is tried again: %s", self._flow, summary)
        is_due = self._reported_at is None or anyio.current_time() - self._reported_at >= _REPORT_EVERY
        if is_due and (self.failures >= _FAILURES_BEFORE_INCIDENT or failure.kind is Kind.CONFIG):
            await self._report("source_failing", summary)
            self._reported_at = anyio.current_time()

    async def worked(self) -> None:
        self.failures = 0
        if self._reported_at is not None:
            await self._report("source_works", "")
            self._reported_at = None

    async def _report(self, kind: str, summary: str) -> None:
        await self._store.add_outbox_events(OutboxEvent(kind, self._clock(), self._flow, summary=summary))


class Poller:
    """Polls one flow's source."""

    def __init__(self, config: FlowConfig, kind: type[Source], services: SourceServices, health: _Health) -> None:
        settings, program = config.trigger_settings, config.program
        self._config = config
        self._intake = services.intake
        self._health = health
        self._traits = traits = kind if issubclass(kind, BuiltInSource) else BuiltInSource
        self._source = SourceCalls(kind, settings, partial(services.context, config))
        self._every = 0.5 if traits.is_broker else seconds_of(settings, "every", 60.0)
        # Replicas that share a queue would store its messages out of order.
        is_shared = traits.is_broker and config.order_by is None and program.gather is None
        holder = uuid.uuid4().hex if services.store.shared and not is_shared else None
        scope = hashlib.sha256(msgspec.json.encode([config.trigger_name, traits.cursor_scope(settings)])).hexdigest()
        self._state = SourceState(services.store, program.name, scope, holder)
        self._skips = traits.skips_existing(settings)
        self._idle_pages = 0

    async def run(self) -> None:
        """Returns only by cancellation. Raises `Unavailable` when the store fails or the lease is lost."""
        await self._state.acquire()
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._renew, tasks)
                with suppress(Unavailable):
                    await self._keep_polling()
                tasks.cancel_scope.cancel()
        finally:
            await self._source.close()
            await self._state.release()
        raise Unavailable("the source starts again")

    async def _renew(self, tasks: TaskGroup) -> None:
        try:
            await self._state.renew()
        except Unavailable:
            tasks.cancel_scope.cancel()

    async def _keep_polling(self) -> None:
        while True:
            try:
                await self._read_to_end()
                pause = 0.0 if self._traits.is_broker else self._every
            except CallError as error:
                await self._source.close()
                await self._health.failed(error.failure)
                longest = min(max(self._every, 5.0), _LONGEST_RETRY_WAIT)
                pause = exponential_wait(self._health.failures - 1, min(self._every, 10.0), longest)
                pause = max(pause, min(error.failure.retry_after or 0.0, 3600.0))
            await anyio.sleep(pause)

    async def _read_to_end(self) -> None:
        pages: set[int] = set()
        has_more = True
        while has_more:
            await self._intake.wait_for_room(self._config.program.name)
            batch = await self._source.poll(self._state.cursor)
            cursor = self._state.cursor if batch.cursor is None else batch.cursor
            has_more = not self._traits.is_broker and self._has_more(batch, cursor != self._state.cursor, pages)
            await self._finish_despite_stop(batch, cursor, is_last=not has_more)
            await self._health.worked()

    def _has_more(self, batch: Batch, moved: bool, pages: set[int]) -> bool:
        """Decides whether to poll again at once. A source that repeats its pages must not be polled without rest."""
        page = hash(tuple(str(each.key) for each in batch.messages))
        is_new = bool(batch.messages) and page not in pages
        pages.add(page)
        self._idle_pages = 0 if is_new or not moved else self._idle_pages + 1
        return (moved and self._idle_pages <= _MAX_IDLE_PAGES) or (is_new and self._traits.follows_messages)

    async def _finish_despite_stop(self, batch: Batch, cursor: object, *, is_last: bool) -> None:
        finishing, done = anyio.CancelScope(shield=True), anyio.Event()
        errors: list[Exception] = []

        async def finish() -> None:
            with finishing:
                try:
                    await self._finish(batch, cursor, is_last)
                except (CallError, Unavailable) as error:
                    errors.append(error)
            done.set()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(finish)
            try:
                await done.wait()
            finally:
                finishing.deadline = anyio.current_time() + _FINISH_WITHIN
        if errors:
            raise errors[0]

    async def _finish(self, batch: Batch, cursor: object, is_last: bool) -> None:
        state, is_broker = self._state, self._traits.is_broker
        skip = self._skips and not state.has_begun
        await self._intake.store(self._config, batch.messages, skip=skip, mostly_new=is_broker)
        if not is_broker:
            await state.save(cursor, has_begun=state.has_begun or is_last)
        if batch.messages:
            await self._source.acknowledge()
