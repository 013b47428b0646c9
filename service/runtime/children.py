"""Makes the internal calls that start and cancel child runs. Each call can be repeated after a crash at any point."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import anyio
import msgspec

from riel.ports.children import ChildLink, ChildLinks
from riel.ports.clock import Clock
from riel.ports.errors import BadInput, Failure, Kind, Refused, RielError, Unavailable
from riel.ports.intake import Receipt
from riel.ports.machines import ApiError
from riel.ports.records import UNFINISHED, RunRecord, RunStatus
from riel.ports.store import Store
from riel.service.core.children import ChildRequest, cycle_error, execution_started, is_chosen, started
from riel.service.core.events import Discard, Event, Failed, Interrupted, Signal, Succeeded, Watched
from riel.service.core.run import Intent, Run
from riel.service.project.model import Project
from riel.service.runtime.intake import RunIntake, child_key_and_lane, key_of_item
from riel.service.runtime.loading import load_run
from riel.service.runtime.versions import Versions
from riel.service.runtime.worker import Worker

_CANCELLED_AT_ONCE = 200
_PAUSE_WHILE_UNAVAILABLE = 0.2


class ChildRuns:
    def __init__(
        self,
        project: Callable[[], Project],
        intake: RunIntake,
        worker: Worker,
        store: Store,
        links: ChildLinks,
        versions: Versions,
        clock: Clock,
    ) -> None:
        self.start_execution: Callable[[RunRecord, ChildRequest], Awaitable[Receipt]] | None = None
        """Starts a child as StartExecution would. The Step Functions feature sets this function."""
        self._versions = versions
        self._project = project
        self._intake = intake
        self._worker = worker
        self._store = store
        self._links = links
        self._clock = clock

    async def start(self, record: RunRecord, intent: Intent) -> Event:
        request = msgspec.convert(intent.args, ChildRequest)
        try:
            if request.version is not None:
                program = await self._versions.get(request.flow, request.version)
                receipt = await self._intake.start_child(program, request, key_of_item(request), None, record.trace)
                assert receipt.run is not None
                child = receipt.run
                if not receipt.duplicate:
                    return Succeeded(intent.id, {"run": child, "end": 1, "created": True})
            else:
                child = await self._links.child_of(record.id, intent.key) or await self._create_or_join(record, request)
            if not request.parent.awaited and request.execution is None:
                return Succeeded(intent.id, {"run": child})
            if request.redrive is not None:
                with suppress(Refused):  # The child goes on, or its last end stands.
                    await self._worker.apply(child, Signal("redrive", {"token": request.redrive}))
            run = await load_run(self._store, child)
            execution = execution_started(run) if request.execution else {}
            if not request.parent.awaited:
                return Succeeded(intent.id, {"run": child} | execution)
            if request.again or record.id not in run.head.watchers:
                await self._worker.apply(child, Watched(record.id, request.again, request.message))
                run = await load_run(self._store, child)
            # Two runs can close a cycle at once. Each looks after storing its link, so the later run sees the cycle.
            if _may_close_cycle(request, run) and await self._links.waits_for(child, record.id):
                raise cycle_error(request.flow)
            return Succeeded(intent.id, started(run, record.id) | execution)
        except Unavailable:
            return await try_again(intent)
        except ApiError as error:
            return Failed(intent.id, Failure(Kind.DATA, str(error), name=error.code))
        except RielError as error:
            return Failed(intent.id, Failure(Kind.DATA if isinstance(error, BadInput) else Kind.FATAL, str(error)))

    async def cancel(self, record: RunRecord, intent: Intent) -> Event:
        """Succeeds once no chosen child is left running. Each cancelled child cancels its own children."""
        statuses = (*UNFINISHED, RunStatus.FAILED) if intent.args["failed_too"] else UNFINISHED
        try:
            children = [
                link.child
                for link, _, _ in await self._links.children_of(record.id, statuses)
                if link.created and is_chosen(intent, link.effect, awaited=link.awaited)
            ]
            errors = []
            for first in range(0, len(children), _CANCELLED_AT_ONCE):
                errors += await self._discard(children[first : first + _CANCELLED_AT_ONCE])
        except Unavailable:
            return await try_again(intent)
        if errors:
            return Failed(intent.id, Failure(Kind.TRANSIENT, f"{len(errors)} child runs could not be cancelled"))
        return Succeeded(intent.id, None)

    async def _create_or_join(self, record: RunRecord, request: ChildRequest) -> str:
        parent = request.parent
        if request.execution is not None and self.start_execution is not None:
            receipt = await self.start_execution(record, request)
        else:
            receipt = await self._start_flow(record, request)
        assert receipt.run is not None
        if receipt.duplicate:
            await self._links.add(ChildLink(record.id, parent.effect, parent.step, receipt.run, False, parent.awaited))
        return receipt.run

    async def _start_flow(self, record: RunRecord, request: ChildRequest) -> Receipt:
        parent, config = request.parent, self._project().flows.get(request.flow)
        if config is None:
            raise Refused(f"riel.yaml no longer has a flow named {request.flow}")
        key, order_by = child_key_and_lane(config, request, self._clock())
        if config.key is not None and (child := await self._store.run_with_key(request.flow, key)):
            return Receipt(child, duplicate=True)
        if parent.awaited and order_by and await self._links.lane_waits_for(request.flow, order_by, record.id):
            raise cycle_error(request.flow)
        return await self._intake.start_child(config.program, request, key, order_by, record.trace)

    async def _discard(self, runs: Sequence[str]) -> list[RielError]:
        errors: list[RielError] = []

        async def discard(run: str) -> None:
            try:
                with suppress(Refused):  # The child has ended since it was listed.
                    await self._worker.apply(run, Discard())
            except RielError as error:
                errors.append(error)

        async with anyio.create_task_group() as tasks:
            for run in runs:
                tasks.start_soon(discard, run)
        if unavailable := next((error for error in errors if isinstance(error, Unavailable)), None):
            raise unavailable
        return errors


def _may_close_cycle(request: ChildRequest, child: Run) -> bool:
    """A link that was stored with the child is older than the child's own waits, except the wait in its lane."""
    created = child.head.parent is not None and child.head.parent.effect == request.parent.effect
    is_first_link = created and not request.again and request.redrive is None
    return child.head.outcome is None and (child.behind or not is_first_link)


async def try_again(intent: Intent) -> Event:
    await anyio.sleep(_PAUSE_WHILE_UNAVAILABLE)
    return Interrupted(intent.id)
