"""Admits a run's ready calls, makes them once their turn is stored, and turns each outcome into an event."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

import msgspec
from msgspec.structs import replace

from riel.ports.errors import Failure, Kind, Unavailable
from riel.ports.outbound import Call, Landing
from riel.ports.records import RunRecord, StepKey
from riel.ports.store import QueueEntry, Store
from riel.ports.telemetry import Observer
from riel.service.core.calls import CRASHES_BEFORE_RUNNING_ALONE, is_rejected_reply, must_check
from riel.service.core.engine import decide
from riel.service.core.events import Admitted, Checked, Claimed, Event, Failed, Held, Interrupted, Succeeded
from riel.service.core.run import Intent
from riel.service.core.turn import Turn
from riel.service.runtime.resilience.attempt import Result
from riel.service.runtime.resilience.call_timer import CallTimer
from riel.service.runtime.resilience.port_guard import PortGuard
from riel.service.runtime.resilience.port_guards import PortGuards
from riel.service.runtime.resilience.sender import SendPermit

InternalCall: TypeAlias = Callable[[RunRecord, Intent], Awaitable[Event]]
"""A call that Riel answers itself. It uses no port, so it needs no permit."""


class PortAccess(msgspec.Struct, frozen=True):
    guard: PortGuard
    permit: SendPermit
    isolated: bool
    """The call was in flight during several crashes, so no other such call may run beside it."""


class AdmittedCall(msgspec.Struct):
    record: RunRecord
    intent: Intent
    call: Call
    sent_at: float
    attempt_number: int
    access: PortAccess | None
    """None for an internal call."""


class CallExecutor:
    def __init__(self, guards: PortGuards, store: Store, observer: Observer) -> None:
        self._observer = observer
        self._guards = guards
        self._store = store
        self._internal_calls: dict[str, InternalCall] = {"claim": self._claim}
        """The handler of each internal call, by the purpose of its intent."""

    def add_internal_call(self, purpose: str, handler: InternalCall) -> None:
        self._internal_calls[purpose] = handler

    def admit_at_once(self, turn: Turn, intent: Intent) -> AdmittedCall | None:
        """Admits the usual call: a step's own, with no doubt or crash behind it, to a port that has room.

        None means that nothing was decided, and that `admit` has to look closer.
        """
        guards, run = self._guards, turn.run
        if intent.purpose != "call" or run.doubts or run.progress[intent.id].crashes:
            return None
        if run.record.flow in guards.paused_flows or intent.port not in guards.policies:
            return None
        guard = guards.ports[intent.port]
        permit = guard.admit_at_once(intent)
        return None if permit is None else _begin(turn, intent, PortAccess(guard, permit, False))

    async def admit(self, turn: Turn, intent: Intent) -> AdmittedCall | QueueEntry | None:
        """Decides a ready call. Returns the call to make after the commit, its queue entry, or None if it failed."""
        record = turn.run.record
        if record.flow in self._guards.paused_flows and intent.purpose not in ("late", "cancel"):
            decide(turn, Held(intent.id, "busy"))
            return QueueEntry(f"flow {record.flow}", None, 0.0)
        if intent.purpose in self._internal_calls:
            return _begin(turn, intent, None)
        answer = await self._request_access(turn, intent)
        return _begin(turn, intent, answer) if isinstance(answer, PortAccess) else answer

    async def cancel(self, admitted: AdmittedCall) -> None:
        """Releases the permit of a call whose turn was not stored."""
        if (access := admitted.access) is not None:
            self._end_isolation(access)
            await access.guard.release(access.permit)

    async def execute(self, admitted: AdmittedCall, timer: CallTimer) -> Event:
        record, intent, access = admitted.record, admitted.intent, admitted.access
        if access is None:
            return await self._internal_calls[intent.purpose](record, intent)
        purpose = "check" if access.permit.checking else intent.purpose
        attempt = self._observer.attempt(
            record, intent.step, intent.port, intent.operation, purpose, admitted.attempt_number
        )
        admitted.call.traceparent, admitted.call.tracestate = attempt.traceparent, attempt.tracestate
        answer = await access.guard.send(access.permit, admitted.call, timer)
        attempt.usage = admitted.call.usage
        outcome: Event
        if isinstance(answer, Result):
            outcome = Succeeded(intent.id, answer.value)
            attempt.end("ok")
        elif isinstance(answer, Landing):
            outcome = Checked(intent.id, answer)
            attempt.end("found" if answer.count else "missing")
        elif isinstance(answer, Failure):
            # With no reply, the other side may still be working on the request.
            outcome = Failed(intent.id, answer, timed_out=answer.status is None)
            attempt.end(answer.kind.value, answer)
        else:
            outcome = Held(intent.id, answer)
        self._end_isolation(access)
        return outcome

    async def _request_access(self, turn: Turn, intent: Intent) -> PortAccess | QueueEntry | None:
        """Asks the port's guard for a permit. A call that gets none is decided here, as held or as failed."""
        guards, run, record = self._guards, turn.run, turn.run.record
        policy = guards.policies.get(intent.port)
        if policy is None or intent.operation not in policy.operations:
            reason = f"riel.yaml no longer has a port {intent.port} with the call {intent.operation}"
            decide(turn, Failed(intent.id, Failure(Kind.CONFIG, reason)))
            return None
        crash_prone = run.progress[intent.id].crashes >= CRASHES_BEFORE_RUNNING_ALONE
        if crash_prone and guards.isolated_call_running:
            decide(turn, Held(intent.id, "busy"))
            return QueueEntry(guards.isolation_queue.name, None, 0.0)
        guard, checking = guards.ports[intent.port], must_check(turn, intent)
        if record.version == 0 and len(run.progress) == 1:
            await guard.wait_briefly_for_slot()
        permit = await guard.admit(record, intent, checking=checking)
        if not isinstance(permit, SendPermit):
            decide(turn, Held(intent.id, permit))
            return guard.queue_entry(record, intent)
        guards.isolated_call_running |= crash_prone
        return PortAccess(guard, permit, crash_prone)

    async def _claim(self, record: RunRecord, intent: Intent) -> Event:
        """Claims a step's `key` in the store, so that only one run does the step."""
        holder = f"{record.id} {intent.step}"
        try:
            key = await self._store.claim(
                StepKey(record.flow, intent.args["key"], intent.args["name"], "claimed", holder)
            )
        except Unavailable:
            return Interrupted(intent.id)
        return Claimed(intent.id, key)

    def _end_isolation(self, access: PortAccess) -> None:
        if access.isolated:
            self._guards.isolated_call_running = False
            self._guards.isolation_queue.recheck()


def _begin(turn: Turn, intent: Intent, access: PortAccess | None) -> AdmittedCall:
    record, progress = turn.run.record, turn.run.progress[intent.id]
    decide(turn, Admitted(intent.id))
    if intent.purpose == "api" and progress.attempts > 1:
        intent = replace(intent, args=intent.args | {"repeated": True})
    doubt = turn.run.doubts.get(intent.key)
    # A check looks for what was sent, which a corrected message may since have changed.
    args = doubt.intent.args if doubt and progress.state == "checking" else intent.args
    call = Call(intent.operation, args, intent.key, record.id, record.received_at, doubt.since if doubt else turn.now)
    if progress.failure is not None and is_rejected_reply(turn, intent, progress.failure):
        call.rejected = progress.failure
    return AdmittedCall(record, intent, call, turn.now, progress.attempts, access)
