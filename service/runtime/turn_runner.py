"""Takes one turn of a run: decides all that is in its mailbox, admits its ready calls, and commits the result.

No run is ever locked. The store refuses a commit on a stale version, and the worker then takes the turn again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from random import Random

from msgspec.structs import replace

from riel.ports.children import ChildLink
from riel.ports.clock import Clock
from riel.ports.errors import RielError
from riel.ports.records import RunRecord
from riel.ports.store import Change, Commit, QueueEntry, Store
from riel.ports.support.memory import SMALL
from riel.ports.waits import WaitChanges
from riel.service.core.budget import Budget, Retake, current_budget
from riel.service.core.engine import calls_to_admit, conclude, decide, erased
from riel.service.core.events import Event, Held, Interrupted, Resume, Woke
from riel.service.core.run import Intent, Run
from riel.service.core.turn import IN_FLIGHT, Program, Turn
from riel.service.runtime.call_executor import AdmittedCall, CallExecutor
from riel.service.runtime.listeners import TurnListeners
from riel.service.runtime.loading import load_arrivals, load_run
from riel.service.runtime.pacer import Pacer
from riel.service.runtime.resilience.port_guards import PortGuards
from riel.service.runtime.run_actor import CallOutcome, PendingEvent, RunActor
from riel.service.runtime.run_memory import NoRoom, RunMemory
from riel.service.runtime.unsent_calls import UnsentCalls
from riel.service.runtime.versions import Versions

WOKE = Woke()
_MAX_ADMISSION_ROUNDS = 16
"""Caps the rounds of admission in one turn, since a call that fails unsent can open another one each time."""
_NOTHING_TO_STORE = Commit()


@dataclass(slots=True)
class WorkerState:
    """What this process may do with runs. Both fields change when it starts or stops serving."""

    owner: str
    """The name under which this process holds the runs that have calls in flight."""
    executes_calls: bool = False
    """False in a command, and while the service stops: turns are stored, but no call is sent."""

    def owned_by_another(self, record: RunRecord) -> bool:
        return record.owner not in (None, self.owner)


class TurnRunner:
    def __init__(
        self,
        *,
        store: Store,
        clock: Clock,
        random: Random,
        versions: Versions,
        guards: PortGuards,
        executor: CallExecutor,
        state: WorkerState,
        listeners: TurnListeners,
        pacer: Pacer,
        memory: RunMemory,
        max_run_size: Callable[[], int],
        link_maker: Callable[[str], str],
    ) -> None:
        self._store = store
        self._clock = clock
        self._random = random
        self._versions = versions
        self._guards = guards
        self._executor = executor
        self._state = state
        self._listeners = listeners
        self._pacer = pacer
        self._memory = memory
        self._max_run_size = max_run_size
        self._link_maker = link_maker
        self._unsent = UnsentCalls()

    async def take_first_turn(self, actor: RunActor) -> tuple[Commit, list[AdmittedCall]]:
        """Stores a new run, with its first turn only if that is cheap.

        A costly turn follows in a commit of its own, so that no sender waits for it and no duplicate pays for it.
        """
        run, program = actor.run, actor.program
        assert run is not None and program is not None
        before, arrived = replace(run.record), (run.input, run.head, run.burst, run.behind)
        actor.size = run.input_size()
        if before.flow not in self._pacer.costly and actor.size < SMALL:
            try:
                return await self.take_turn(actor)
            except Retake:
                run = Run(replace(before))
                run.input, run.head, run.burst, run.behind = arrived
        turn = Turn(program, run, self._clock(), self._random, self._guards.policies)
        conclude(turn)
        actor.run = None
        commit = await self._commit(actor, turn, before, [], was_queued=False)
        if commit.stored:
            self._listeners.notify(turn, before)
        return commit, []

    async def take_turn(self, actor: RunActor) -> tuple[Commit, list[AdmittedCall]]:
        """Returns the commit's result, and the calls that may be sent because their intents are stored.

        Raises `Retake`, with the run's state dropped, if the turn needs a thread or more memory than there is.
        """
        if actor.size >= SMALL:
            await self._memory.wait_for_room(actor, actor.size)
        outcomes, events = actor.outcomes[:], actor.events[:]
        # An event from outside may follow a change that a command or another replica has stored.
        reloaded = actor.run is None or actor.program is None or bool(events)
        if reloaded:
            await self._reload(actor)
        run, program = actor.run, actor.program
        assert run is not None and program is not None
        actor.run = None  # Drop the cached run, so that a failed commit forces a reload.
        record, before = run.record, replace(run.record)
        ours = not self._state.owned_by_another(record)
        if not ours and all(pending.event is WOKE for pending in events):
            actor.remove_from_mailbox(outcomes, events)
            return _NOTHING_TO_STORE, []
        was_queued = bool(actor.queue_entries) or (reloaded and any(p.state == "held" for p in run.progress.values()))

        decide_mailbox = partial(self._decide_mailbox, actor, run, program, outcomes, events, reloaded)
        if actor.slow or record.flow in self._pacer.costly:
            turn, budget = await self._decide_costly(actor, record.flow, decide_mailbox)
        else:
            turn, budget = self._pacer.on_loop(record.flow, decide_mailbox, self._max_run_size())
        needed = budget.run_size + budget.built
        if needed >= SMALL and not actor.overdrawn and not self._memory.try_hold(actor, needed):
            raise NoRoom
        may_call = ours and self._state.executes_calls and not actor.overdrawn
        calls: list[AdmittedCall] = []
        if may_call and run.progress:
            for intent in calls_to_admit(turn, _MAX_ADMISSION_ROUNDS):
                if call := self._executor.admit_at_once(turn, intent) or await self._admit(actor, turn, intent, budget):
                    calls.append(call)
        conclude(turn)
        if ours:
            is_calling = calls or any(p.state in IN_FLIGHT for p in run.progress.values())
            record.owner = self._state.owner if is_calling else None

        commit = await self._commit(actor, turn, before, calls, was_queued=was_queued)
        if not commit.stored:
            return commit, []
        actor.remove_from_mailbox(outcomes, events)
        for call in calls:
            actor.in_flight[call.intent.id] = call
        self._listeners.notify(turn, before)
        return commit, calls

    def _decide_mailbox(
        self,
        actor: RunActor,
        run: Run,
        program: Program,
        outcomes: list[CallOutcome],
        events: list[PendingEvent],
        reloaded: bool,
        budget: Budget,
    ) -> tuple[Turn, Budget]:
        record = run.record
        budget.run_size = run.size or actor.size  # A new run has only its message so far.
        turn = Turn(program, run, self._clock(), self._random, self._guards.policies)
        turn.link_maker = self._link_maker
        if reloaded and not self._state.owned_by_another(record):
            _decide_interrupted_calls(actor, turn, self._unsent)
        for outcome in outcomes:
            _decide_outcome(actor, turn, outcome.call, outcome.event)
        for pending in events:
            self._decide_event(turn, pending)
        if reloaded or record.version == 0 or (record.wake_at is not None and record.wake_at <= turn.now):
            decide(turn, WOKE)
        return turn, budget

    async def _decide_costly(
        self, actor: RunActor, flow: str, work: Callable[[Budget], tuple[Turn, Budget]]
    ) -> tuple[Turn, Budget]:
        pacer, actor.delayed = self._pacer, True
        try:
            if not actor.slow and flow not in pacer.slow:
                await pacer.wait_for_loop(flow)
            if not actor.slow and flow not in pacer.slow:
                return pacer.on_loop(flow, work, self._max_run_size())
            decided, actor.slow = await pacer.in_thread(flow, work, self._max_run_size())
            return decided
        finally:
            actor.delayed = False

    async def _reload(self, actor: RunActor) -> None:
        cached, actor.run, actor.unloaded_until = actor.run, None, None
        run = await load_run(self._store, actor.id, cached, before_large=partial(self._memory.wait_to_load, actor))
        await load_arrivals(self._store, run)
        actor.program = await self._versions.get(run.record.flow, run.record.flow_version)
        actor.run = run
        if run.record.owner != self._state.owner:
            actor.in_flight.clear()  # The run was taken over, so the outcomes of these calls no longer count.

    def _decide_event(self, turn: Turn, pending: PendingEvent) -> None:
        event, program, pending.error = pending.event, turn.program, None
        try:
            if isinstance(event, Resume) and event.newest:
                turn.program = self._versions.successor(program)
            if event is not WOKE:
                decide(turn, event)
        except RielError as error:
            turn.program, pending.error = program, error

    async def _admit(self, actor: RunActor, turn: Turn, intent: Intent, budget: Budget) -> AdmittedCall | None:
        budget.restart_once()  # A call that fails unsent lets the decider go on.
        token = current_budget.set(budget)
        try:
            admission = await self._executor.admit(turn, intent)
        finally:
            current_budget.reset(token)
        if isinstance(admission, QueueEntry):
            actor.queue_entries[intent.id] = admission
            return None
        return admission

    async def _commit(
        self, actor: RunActor, turn: Turn, before: RunRecord, calls: list[AdmittedCall], *, was_queued: bool
    ) -> Commit:
        """Stores the turn and caches the run again. If the turn is not stored, its calls give their permits back."""
        commit = None
        try:
            change, run = _build_change(actor, turn, before, was_queued=was_queued)
            commit = await self._store.commit(change)
        finally:
            if commit is None:
                self._unsent.add(calls)
            if commit is None or not commit.stored:
                for call in calls:
                    await self._executor.cancel(call)
        if commit.stored:
            self._unsent.forget(actor.id)
            actor.run, actor.program = run, turn.program
            if commit.first_in_lane == actor.id:
                run.behind, run.record.wake_at = False, turn.now
            for entry in change.queue_entries or ():
                self._guards.queue(entry.queue).joined(actor.id)
        return commit


def _decide_interrupted_calls(actor: RunActor, turn: Turn, unsent: UnsentCalls) -> None:
    """Finds calls that are stored as in flight, but that this process is not making.

    A crash leaves such calls, and so does a commit that seemed to fail but went through.
    """
    for call_id, progress in list(turn.run.progress.items()):
        call = actor.in_flight.get(call_id)
        if progress.state in IN_FLIGHT and (call is None or call.sent_at != progress.sent_at):
            actor.in_flight.pop(call_id, None)
            if entry := unsent.queue_entry(actor.id, call_id, progress.sent_at):
                decide(turn, Held(call_id, "busy"))
                actor.queue_entries[call_id] = entry
            else:
                decide(turn, Interrupted(call_id))


def _decide_outcome(actor: RunActor, turn: Turn, call: AdmittedCall, event: Event) -> None:
    call_id = call.intent.id
    if actor.in_flight.get(call_id) is call and turn.in_flight(call_id):
        decide(turn, event)
        if isinstance(event, Held) and call.access is not None:
            actor.queue_entries[call_id] = call.access.guard.queue_entry(turn.run.record, call.intent)


def _build_change(actor: RunActor, turn: Turn, before: RunRecord, *, was_queued: bool) -> tuple[Change, Run]:
    """Returns what to store, and the run as it will then stand: a confidential run that has ended is erased."""
    run, record = turn.run, turn.run.record
    if actor.queue_entries:
        held = {call_id for call_id, progress in run.progress.items() if progress.state == "held"}
        actor.queue_entries = {call_id: entry for call_id, entry in actor.queue_entries.items() if call_id in held}
    waits = _wait_changes(turn)
    kept = erased(turn) or run
    letters = [letter for letter in kept.letters.changes.values() if letter] if kept.letters.changes else ()
    # Other commits can move the stored `wake_at` of a run that has no owner, or that waits for an event or a reply.
    keeps_record = record == before and record.owner is not None and waits is None
    record.version += 1
    change = Change(record, kept.take_entry(), turn.now, letters, turn.outbox_events, turn.step_keys)
    change.keeps_record = keeps_record
    change.erases_content, change.waits, change.closes_burst = kept is not run, waits, turn.closes_burst
    if before.version == 0 and run.burst is not None and turn.program.gather is not None:
        change.gathers = turn.program.gather, run.burst.value
    if before.version == 0 and (parent := run.head.parent) is not None:
        change.child_link = ChildLink(parent.run, parent.effect, parent.step, record.id, True, parent.awaited)
    if was_queued or actor.queue_entries:
        change.queue_entries = list({entry.queue: entry for entry in actor.queue_entries.values()}.values())
    if turn.map_items:
        change.map_items = turn.map_items.values()
    if before.order_by is not None:
        _move_in_lane(change, turn, before)
    return change, kept


def _move_in_lane(change: Change, turn: Turn, before: RunRecord) -> None:
    was_in_lane, is_in_lane = before.version > 0 and before.ended_at is None, change.record.ended_at is None
    change.rejoins_at_front = turn.lane_move == "rejoin"
    if turn.lane_move != "leave" and (change.rejoins_at_front or (is_in_lane and not was_in_lane)):
        change.joins_lane = before.order_by
    elif was_in_lane and (turn.lane_move == "leave" or not is_in_lane):
        change.leaves_lane = before.order_by


def _wait_changes(turn: Turn) -> WaitChanges | None:
    waits = turn.run.waits
    if not (waits or waits.changes or (turn.touched_waits is not None and turn.touched_waits.events)):
        return None
    turn.wait_changes.waits = waits.changes.copy()
    return turn.wait_changes
