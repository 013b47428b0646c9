"""Turns a delivery into a run, once for each key."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from random import Random

from msgspec.structs import replace

from riel.ports.clock import Clock
from riel.ports.errors import BadInput, CallError, NotFound, RielError, Unavailable
from riel.ports.intake import Delivery, Receipt, Response
from riel.ports.map_runs import ITEM_KEY_PREFIX
from riel.ports.records import RunRecord, RunStatus
from riel.ports.store import Commit, Store
from riel.ports.telemetry import Observer
from riel.ports.values import Json
from riel.ports.waits import time_of_sending
from riel.service.core.children import ChildRequest
from riel.service.core.keys import hash_key, key_text
from riel.service.core.run import Burst, Head, Input, Run
from riel.service.core.turn import Program
from riel.service.project.model import Evaluate, FlowConfig, Project
from riel.service.runtime.backlog import Backlog
from riel.service.runtime.pacer import Pacer
from riel.service.runtime.run_reader import RunReader
from riel.service.runtime.worker import Worker

_LONGEST_ORDER_BY = 256
_FILTERED = Receipt(None)


class RunIntake:
    """Implements the `Intake` port."""

    def __init__(
        self,
        *,
        project: Callable[[], Project],
        worker: Worker,
        reader: RunReader,
        store: Store,
        clock: Clock,
        random: Random,
        observer: Observer,
        backlog: Backlog,
        pacer: Pacer,
    ) -> None:
        self._project = project
        self._worker = worker
        self._reader = reader
        self._store = store
        self._clock = clock
        self._random = random
        self._observer = observer
        self._last_id = 0
        self._backlog = backlog
        self._pacer = pacer

    async def accept(self, flow: str, delivery: Delivery) -> Receipt:
        """Filters the delivery, works out its key, and routes it."""
        config = self._project().flows.get(flow)
        if config is None:
            raise NotFound(f"there is no flow named {flow!r}")
        try:
            names = await self.names_of(config, delivery)
            if names is None:
                return _FILTERED
            key, order_by, burst = names
            return await self.start(config.program, delivery, key=key, order_by=order_by, burst=burst)
        except RielError as error:
            self._observer.delivered(flow, "unavailable" if isinstance(error, Unavailable) else "rejected")
            raise

    async def names_of(
        self, config: FlowConfig, delivery: Delivery
    ) -> tuple[str | None, str | None, str | None] | None:
        """Returns the delivery's key, lane and burst, or None if the flow's filter drops it. Raises `BadInput`."""
        names = await self._pacer.evaluate(
            config.program.name, partial(key_lane_and_burst, config, delivery, self._clock())
        )
        if names is None:
            self._observer.delivered(config.program.name, "filtered")
        return names

    async def has_room(self, flow: str) -> bool:
        """Returns whether the backlog can take a message, and raises the alert if it cannot."""
        limit = self._project().settings.max_backlog
        if self._backlog.size < limit or await self._backlog.has_room_after_recount(limit):
            return True
        await self._backlog.report_full(flow, limit)
        return False

    async def start(
        self,
        program: Program,
        delivery: Delivery,
        *,
        key: str | None,
        order_by: str | None = None,
        burst: str | None = None,
        unusable: str | None = None,
    ) -> Receipt:
        """Starts a run, unless one has this key. The program must be saved in `Versions`.

        `key` is already hashed. With None, every delivery is a new run. Messages with the same `burst` are gathered.
        `unusable` says why the message cannot run, and makes it a dead letter.
        """
        record = self._new_record(program, delivery, key, order_by)
        if unusable is not None:
            record.deadline = None
        limit = self._project().settings.max_backlog
        if self._backlog.size < limit or await self._backlog.has_room_after_recount(limit):
            commit = await self._store_run(program, record, delivery, burst, unusable)
        elif existing := await self._store.run_with_key(record.flow, record.key):
            commit = Commit(False, existing)  # A duplicate adds no work, so even a full backlog acknowledges it.
        else:
            raise await self._backlog.report_full(record.flow, limit)
        duplicate = commit.repeat_of is not None
        run_id = commit.repeat_of or await self._taken_by(record.id, commit) or record.id
        self._observer.delivered(
            program.name, "duplicate" if duplicate else "stored", record if run_id == record.id else None
        )
        is_reply = not duplicate and run_id not in (record.id, commit.gathered_by)
        # The `respond` of the run that took a reply answers that run's own message.
        return Receipt(run_id, duplicate, program.responds and not is_reply)

    async def start_child(
        self, program: Program, request: ChildRequest, key: str, order_by: str | None, trace: str | None
    ) -> Receipt:
        """Starts a child in its parent's trace. A full backlog refuses no child, since the parent could never end."""
        record = self._new_record(program, Delivery(request.message), key, order_by)
        record.trace = self._observer.child_trace(trace)
        if request.version is not None:
            record.deadline = None  # The SLA is that of the whole execution, and not of each of its items.
        run = Run(record, Input(request.message, request.headers))
        run.head = Head(parent=request.parent, watchers=(request.parent.run,) if request.parent.awaited else ())
        run.behind = order_by is not None
        commit = await self._worker.start(program, run)
        return Receipt(commit.repeat_of or record.id, duplicate=commit.repeat_of is not None)

    async def response(self, run: str, within: float) -> Response | None:
        try:
            answer = await self._reader.wait_for(run, _response_or_end, within)
        except NotFound:
            return None  # A reply wait has taken the message.
        return answer if isinstance(answer, Response) else None

    async def _taken_by(self, message: str, commit: Commit) -> str | None:
        """Lets the runs that wait for a reply look at a stored message, so that its receipt names the right run."""
        if commit.woken:
            with suppress(Unavailable):
                await self._worker.wake(commit.woken)
                return await self._store.taken_by(message)
        return commit.gathered_by

    def _new_record(self, program: Program, delivery: Delivery, key: str | None, order_by: str | None) -> RunRecord:
        now = self._clock()
        run_id = self._new_id(now)
        received_at = now if delivery.sent_at is None else min(delivery.sent_at, now)
        record = RunRecord(run_id, program.name, key or hash_key(run_id), program.version, received_at, order_by)
        record.trace = self._observer.new_trace(delivery.traceparent, delivery.headers.get("tracestate"))
        if program.sla is not None:
            record.deadline = received_at + program.sla.within
        return record

    async def _store_run(
        self, program: Program, record: RunRecord, delivery: Delivery, burst: str | None, unusable: str | None
    ) -> Commit:
        run = Run(record, Input(delivery.message, dict(delivery.headers), query=dict(delivery.query)))
        now = self._clock()
        if delivery.sent_at is not None and record.order_by is not None:
            run.input = replace(run.input, sent_at=time_of_sending(delivery.sent_at, now))
        if unusable is not None:
            run.head = Head(unusable=unusable)
        if program.gather is not None and burst is not None:
            run.head, run.burst = Head(gathering=True), Burst(program.gather.closes_at(now, now, 1), value=burst)
        run.behind = record.order_by is not None  # Only the commit can tell whether the run is first in its lane.
        self._backlog.size += 1  # The run counts during its commit too, so that a burst cannot overshoot the limit.
        try:
            return await self._worker.start(program, run)
        except (UnicodeError, RecursionError, OverflowError) as error:
            raise BadInput(f"the message cannot be stored as JSON: {type(error).__name__}") from None
        finally:
            self._backlog.size -= 1

    def _new_id(self, now: float) -> str:
        """An id is microseconds and then random bits, so that ids sort by arrival and replicas do not collide."""
        self._last_id = max(self._last_id + 1, int(now * 1_000_000))
        return f"{self._last_id:014x}{self._random.getrandbits(32):08x}"


def _response_or_end(run: Run) -> Response | RunStatus | None:
    stopped = run.head.outcome is not None or run.record.status is RunStatus.PARKED
    return run.head.response or (run.record.status if stopped else None)


def _evaluate(name: str, value: Evaluate, scope: Mapping[str, Json]) -> Json:
    try:
        return value(scope)
    except CallError as error:
        raise BadInput(f"the flow's `{name}` cannot be worked out: {error}") from None


def key_lane_and_burst(
    config: FlowConfig, delivery: Delivery, now: float
) -> tuple[str | None, str | None, str | None] | None:
    """Returns None if `trigger.when` drops the message."""
    scope = {"message": delivery.message, "headers": delivery.headers, "query": delivery.query, "_now": now}
    if not _passes_filter(config, scope):
        return None
    key, order_by = _key(config, delivery, scope), order_by_of(config, scope)
    return key, order_by, None if config.program.gather is None else _burst_of(config.program, order_by, scope)


def _passes_filter(config: FlowConfig, scope: Mapping[str, Json]) -> bool:
    if config.when is None:
        return True
    verdict = _evaluate("trigger.when", config.when, scope)
    if not isinstance(verdict, bool):
        raise BadInput("the flow's `trigger.when` must give true or false")
    return verdict


def _key(config: FlowConfig, delivery: Delivery, scope: Mapping[str, Json]) -> str | None:
    if config.key is None and delivery.key is None:
        return None
    try:
        return hash_key(delivery.key if config.key is None else _evaluate("key", config.key, scope))
    except ValueError as error:
        raise BadInput(f"the message's `key` cannot be used: {error}") from None


def child_key_and_lane(config: FlowConfig, request: ChildRequest, now: float) -> tuple[str, str | None]:
    """A child's key is its flow's own `key`, or else the effect key of its parent's step. Raises `BadInput`."""
    scope = {"message": request.message, "headers": {}, "query": {}, "_now": now}
    return _key(config, Delivery(request.message), scope) or hash_key(request.parent.effect), order_by_of(config, scope)


def key_of_item(request: ChildRequest) -> str:
    return ITEM_KEY_PREFIX + hash_key(request.parent.effect)


def order_by_of(config: FlowConfig, scope: Mapping[str, Json]) -> str | None:
    """Returns the name of the message's lane, or None if the message has no order to keep."""
    return None if config.order_by is None else _group("order_by", config.order_by, scope)


def _burst_of(program: Program, order_by: str | None, scope: Mapping[str, Json]) -> str | None:
    """Returns what the messages of one burst share, or None if the message has no value to be gathered by."""
    value = order_by if program.gather_by is None else _group("gather.by", program.gather_by, scope)
    return value and hash_key([value, order_by or value])


def _group(name: str, template: Evaluate, scope: Mapping[str, Json]) -> str | None:
    value = _evaluate(name, template, scope)
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    try:
        text = " ".join(map(key_text, value if isinstance(value, list) and value else [value]))
        return text if len(text) <= _LONGEST_ORDER_BY and text.isprintable() else hash_key(text)
    except ValueError as error:
        raise BadInput(f"the message's `{name}` cannot be used: {error}") from None
