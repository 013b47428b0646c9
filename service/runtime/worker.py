"""Moves runs forward: gives each run with work an actor, and alternates its turns with its calls.

A run is in memory only while it has a turn to take or a call in flight.
"""

import asyncio
import logging
import math
from collections.abc import Sequence
from contextlib import suppress

import anyio
from anyio.abc import TaskGroup

from riel.ports.clock import Clock
from riel.ports.dispatch import Dispatch
from riel.ports.errors import NotFound, RielError, Unavailable
from riel.ports.records import OutboxEvent
from riel.ports.store import Commit, Store
from riel.ports.support.memory import SMALL
from riel.ports.support.pools import BodyPools, BodyRoom, reply_room
from riel.ports.support.stages import end_stage
from riel.ports.support.waits import exponential_waits
from riel.ports.support.wakeup import Wakeup
from riel.service.core.budget import Retake
from riel.service.core.events import Event
from riel.service.core.run import Run
from riel.service.core.turn import Program
from riel.service.runtime.call_executor import AdmittedCall, CallExecutor
from riel.service.runtime.resilience.call_timer import CallTimer
from riel.service.runtime.resilience.wait_queue import WaitQueue
from riel.service.runtime.run_actor import CallOutcome, PendingEvent, RunActor
from riel.service.runtime.run_memory import NoRoom, RunMemory
from riel.service.runtime.task_pool import TaskPool
from riel.service.runtime.turn_runner import WOKE, TurnRunner, WorkerState

log = logging.getLogger(__name__)

_LOOK_FOR_DELAYED_EVERY = 0.1
_POSTPONE_FOR = 5.0
_SET_ASIDE_FOR = 600.0
_LONGEST_SLEEP = 1.0
_RECOVER_EVERY = 2.0
_RECOVERED_AT_ONCE = 128
_OVERDUE_AFTER = 60.0
_STOPPING = "Riel is stopping; try again"


class Worker:
    def __init__(
        self,
        *,
        turns: TurnRunner,
        executor: CallExecutor,
        state: WorkerState,
        store: Store,
        dispatch: Dispatch,
        clock: Clock,
        tasks: TaskGroup,
        memory: RunMemory,
    ) -> None:
        self._turns = turns
        self._executor = executor
        self._state = state
        self._store = store
        self._dispatch = dispatch
        self._clock = clock
        self._loop = asyncio.get_running_loop()
        self._drivers = TaskPool(tasks, self._drive)
        self._actors: dict[str, RunActor] = {}
        self._memory = memory
        self._replies = BodyPools()
        self._timers_changed = Wakeup()
        self._next_timer_at = math.inf

    @property
    def idle(self) -> bool:
        return not self._actors

    async def start(self, program: Program, run: Run) -> Commit:
        """Stores a new run together with its first turn, unless another run has its key or gathers its message.

        The worker's own task takes the turn, so a caller that is cancelled leaves no run with nobody working on it.
        """
        actor = self._actors[run.record.id] = RunActor(run.record.id, run)
        actor.program, actor.busy = program, True
        actor.first_commit = stored = self._loop.create_future()
        if not self._drivers.start_soon(actor, None):
            self._remove(actor)
            raise Unavailable(_STOPPING)
        commit: Commit = await stored
        if not commit.stored and commit.repeat_of is None and commit.gathered_by is None:
            raise Unavailable("the run's id was taken; send the message again")
        return commit

    async def apply(self, run: str, event: Event) -> None:
        """Returns once the event is stored. Raises `NotFound`, `Refused` or `Unavailable`."""
        pending = PendingEvent(event, done := anyio.Event())
        self._post(run, pending)
        await done.wait()
        if pending.error is not None:
            raise pending.error

    async def wake(self, runs: Sequence[str]) -> None:
        """Returns once each run has had a turn, or is waiting for memory or the processor.

        The runs that wait are postponed in the store, so that they keep no other run's timer from firing.
        """
        waits = {run: anyio.Event() for run in runs}
        events = [PendingEvent(WOKE, done) for done in waits.values()]
        for run, pending in zip(waits, events, strict=True):
            self._post(run, pending)
        while waits:
            with anyio.move_on_after(_LOOK_FOR_DELAYED_EVERY):
                for done in waits.values():
                    await done.wait()
            delayed = [run for run, done in waits.items() if not done.is_set() and self._is_delayed(run)]
            waits = {run: done for run, done in waits.items() if not done.is_set() and run not in delayed}
            if delayed:
                now = self._clock()
                await self._store.postpone(delayed, now, now + _POSTPONE_FOR)
        for pending in events:
            if isinstance(pending.error, Unavailable):
                raise pending.error

    def nudge(self, runs: Sequence[str]) -> None:
        """Goes on at once with runs that a commit has made due, which dispatch would find a little later."""
        if self._state.executes_calls:
            for run in runs:
                self._post(run, PendingEvent(WOKE))

    def wake_from_queue(self, run: str, queue: WaitQueue) -> None:
        """Gives a turn to a run for which its wait queue has found room."""
        self._post(run, PendingEvent(WOKE, woken_by=queue))

    async def fire_timers(self) -> None:
        """Wakes the runs whose time comes while they have a call in flight. Dispatch leaves those to their owner."""
        while True:
            now, self._next_timer_at = self._clock(), math.inf
            for actor in list(self._actors.values()):
                wake_at = None if actor.busy else actor.wake_at
                if wake_at is not None and wake_at <= now:
                    self._post(actor.id, PendingEvent(WOKE))
                elif wake_at is not None:
                    self._next_timer_at = min(self._next_timer_at, wake_at)
            pause = None if self._next_timer_at == math.inf else min(self._next_timer_at - now, _LONGEST_SLEEP)
            await self._timers_changed.wait(pause)

    async def recover_orphans(self) -> None:
        """In a shared store, wakes runs whose timer was lost, or that a commit that seemed to fail made ours."""
        while True:
            await anyio.sleep(_RECOVER_EVERY)
            active = set(self._actors)
            overdue, _ = await self._store.due(self._clock() - _OVERDUE_AFTER, _RECOVERED_AT_ONCE)
            found = [*overdue, *await self._store.owned_by(self._state.owner)]
            await self.wake([run for run in found if run not in active and run not in self._actors])

    def _is_delayed(self, run: str) -> bool:
        return run in self._actors and self._actors[run].delayed

    def _remove(self, actor: RunActor) -> None:
        del self._actors[actor.id]
        if actor.share.size:
            actor.share.release()

    def _post(self, run: str, pending: PendingEvent) -> None:
        actor = self._actors.get(run)
        if actor is None:
            actor = self._actors[run] = RunActor(run, self._memory.take_cached(run))
        actor.events.append(pending)
        if not actor.busy:
            actor.busy = self._drivers.start_soon(actor, None)
            if not actor.busy:
                actor.refuse_events(Unavailable(_STOPPING))

    async def _drive(self, timer: CallTimer, actor: RunActor, call: AdmittedCall | None) -> None:
        """Makes `call`, then takes turns and makes the next call, so that a chain of calls stays in one task.

        With no `call`, the caller has already marked the actor busy.
        """
        while True:
            if call is not None:
                reply_room.set(room := BodyRoom(self._replies))
                outcome = await self._executor.execute(call, timer)
                if actor.in_flight.get(call.intent.id) is not call:
                    room.release()
                    return
                actor.outcomes.append(CallOutcome(call, outcome, room))
                del call, outcome  # The task must not keep large values while the run waits for room.
                if actor.busy:
                    return
                actor.busy = True
                await end_stage()
            calls = await (self._store_turn(actor) if actor.first_commit is None else self._store_first_turn(actor))
            while self._needs_turn(actor):
                self._launch(actor, calls)
                calls.clear()
                calls = await self._store_turn(actor)
            self._release(actor)
            if not calls:
                return
            call = calls.pop(0)
            if calls:
                self._launch(actor, calls)
            del calls

    def _launch(self, actor: RunActor, calls: list[AdmittedCall]) -> None:
        for call in calls:
            self._drivers.start_soon(actor, call)

    def _needs_turn(self, actor: RunActor) -> bool:
        if actor.outcomes or actor.events:
            return True
        record = actor.run and actor.run.record
        if not record or record.wake_at is None or self._state.owned_by_another(record):
            return False
        return self._state.executes_calls and record.wake_at <= self._clock()

    def _release(self, actor: RunActor) -> None:
        """Marks the actor as not busy. With no call in flight, the run leaves memory and dispatch takes its timer."""
        actor.busy = False
        wake_at = actor.wake_at
        if actor.in_flight:
            if wake_at is not None and wake_at < self._next_timer_at:
                self._next_timer_at = wake_at
                self._timers_changed.set()
            return
        self._remove(actor)
        if wake_at is not None:
            self._dispatch.expect(wake_at)
        if actor.run is not None:
            self._memory.cache(actor.run)

    async def _store_first_turn(self, actor: RunActor) -> list[AdmittedCall]:
        """Tries only once, since the sender still has the message."""
        stored, actor.first_commit = actor.first_commit, None
        assert stored is not None
        try:
            commit, calls = await self._turns.take_first_turn(actor)
            if not stored.done():
                stored.set_result(commit)
        except Exception as error:
            actor.run = None  # The commit may have gone through unseen. If it has, `recover_orphans` finds the run.
            if not stored.done():
                stored.set_exception(error)
            return []
        finally:
            if not stored.done():
                stored.set_exception(Unavailable(_STOPPING))
        if commit.woken:
            self.nudge(commit.woken)
        if actor.run is not None and actor.run.size >= SMALL:
            self._memory.after_turn(actor)
        return calls

    async def _store_turn(self, actor: RunActor) -> list[AdmittedCall]:
        """Takes the turn again until it is stored. While the store is down, calls' outcomes wait in memory."""
        pauses = None
        while True:
            try:
                commit, calls = await self._turns.take_turn(actor)
            except Retake as reason:
                actor.slow = actor.slow or not isinstance(reason, NoRoom)
            except Unavailable as error:
                actor.run = None
                if any(pending.done for pending in actor.events):
                    actor.refuse_events(error)
                if not self._state.executes_calls and not actor.outcomes:
                    return []
                pauses = pauses or exponential_waits(first=0.2, longest=2.0)
                await anyio.sleep(next(pauses))
            except NotFound as error:
                # A reply wait may have taken this run's message while the run's late notice was in flight.
                actor.in_flight.clear()
                actor.remove_from_mailbox(actor.outcomes[:], [])
                actor.refuse_events(error)
                return []
            except Exception as error:
                await self._set_aside(actor, error)
                return []
            else:
                next_in_lane = commit.first_in_lane
                if next_in_lane is not None and next_in_lane != actor.id and self._state.executes_calls:
                    self._post(next_in_lane, PendingEvent(WOKE))
                if commit.woken:
                    self.nudge(commit.woken)
                if commit.stored:
                    return calls
            finally:
                if actor.size >= SMALL or actor.overdrawn or (actor.run is not None and actor.run.size >= SMALL):
                    self._memory.after_turn(actor)

    async def _set_aside(self, actor: RunActor, error: Exception) -> None:
        """Puts off a run that cannot be read or stored and raises an alert, so that it stops no other run."""
        summary = f"Riel cannot work on this run ({type(error).__name__}); it tries again every 10 minutes"
        log.error(summary, exc_info=error, extra={"run": actor.id})
        now = self._clock()
        stuck = OutboxEvent("stuck", now, run=actor.id, summary=summary)
        while self._state.executes_calls:
            with suppress(Unavailable):
                await self._store.set_aside(actor.id, now + _SET_ASIDE_FOR, stuck)
                break
            await anyio.sleep(_LONGEST_SLEEP)
        actor.run = None
        actor.in_flight.clear()
        actor.remove_from_mailbox(actor.outcomes[:], [])
        actor.refuse_events(RielError(summary))
