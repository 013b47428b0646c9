"""Applies one port's policy to its calls: the breaker, the limits, the budget, batching and the time-out.

A call gets a permit before it is stored as being sent, so a call that only waits is never in doubt after a crash.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup

from riel.ports.clock import Clock
from riel.ports.errors import Failure
from riel.ports.outbound import Adapter, Call, Operation
from riel.ports.records import RunRecord
from riel.ports.store import QueueEntry, Store
from riel.service.core.admission import Admission, Permit
from riel.service.core.breaker import CLOSED, Breaker
from riel.service.core.events import Obstacle
from riel.service.core.policy import PortPolicy
from riel.service.core.rate_window import Capacity
from riel.service.core.run import Intent
from riel.service.runtime.resilience.attempt import Answer
from riel.service.runtime.resilience.batcher import Batcher
from riel.service.runtime.resilience.call_timer import CallTimer
from riel.service.runtime.resilience.overdue_calls import OverdueCalls
from riel.service.runtime.resilience.rate_limiter import RateLimiter
from riel.service.runtime.resilience.sender import RequestSender, SendPermit
from riel.service.runtime.resilience.shared_breaker import SharedBreaker
from riel.service.runtime.resilience.wait_queue import WaitQueue

if TYPE_CHECKING:
    from riel.service.runtime.resilience.shared_budget import SharedBudget

_PROBE_GRACE = 5.0
_LONGEST_SLOT_WAIT = 0.5
_SHORTEST_BATCH_SLEEP = 0.01
_LONGEST_BATCH_SLEEP = 1.0


class PortGuard:
    """Gives out permits by the rules of `Admission`, and passes admitted calls to the sender or the batcher."""

    def __init__(
        self,
        port: str,
        adapter: Adapter,
        policy: PortPolicy,
        store: Store,
        clock: Clock,
        tasks: TaskGroup,
        lease: Callable[[], int | None],
    ) -> None:
        self.port = port
        self.shared_breaker = SharedBreaker(port, store, clock)
        self.queue = WaitQueue(f"port {port}", self._capacity_for_queue, store, clock)
        self.paused = False
        self._store = store
        self._clock = clock
        self._lease = lease
        self._admission = Admission(policy)
        self.budget: SharedBudget | None = None
        self._rate_limiter = RateLimiter(port, store)
        self.overdue = OverdueCalls(tasks, self._apply_policy)
        self._sender = RequestSender(self.shared_breaker, self.overdue, clock, lease, has_replicas=store.shared)
        self._batcher = Batcher(self._sender, self._wait_to_send_batch, tasks)
        self._slot_freed = asyncio.Event()
        self._queue_probe_pause = 0.0
        """The probe pause of the most urgent run in the queue. Whichever run the queue wakes may use it."""
        self.configure(adapter, policy)

    @property
    def breaker(self) -> Breaker:
        return self.shared_breaker.breaker

    @property
    def worked_at(self) -> float:
        """When a request last succeeded in this process. While writes are failing, only a write counts."""
        return self._sender.health.worked_at

    def configure(self, adapter: Adapter, policy: PortPolicy) -> None:
        self.adapter, self.policy = adapter, policy
        self.overdue.concurrency = policy.concurrency
        if not policy.budget:
            self.budget = None
        elif self.budget is None:
            from riel.service.runtime.resilience import shared_budget

            self.budget = shared_budget.SharedBudget(self.port, self._admission, self._store, self._clock)
        self._apply_policy()

    def _apply_policy(self) -> None:
        """Puts the policy in force, less the slots that overdue calls hold."""
        policy = replace(self.policy, concurrency=self.overdue.slots_left)
        self._admission.configure(policy)
        self._sender.configure(self.adapter, policy)
        self._slot_freed.set()
        self.queue.recheck()

    def queue_entry(self, record: RunRecord, intent: Intent) -> QueueEntry:
        return self._admission.queue_entry(self.queue.name, record, intent)

    async def wait_briefly_for_slot(self) -> None:
        """Keeps a new message's sender waiting a moment, which costs far less than queueing its run on disk."""
        if self._admission.at_concurrency_limit and not self.queue.occupied:
            with anyio.move_on_after(_LONGEST_SLOT_WAIT):
                while self._admission.at_concurrency_limit:
                    self._slot_freed.clear()
                    await self._slot_freed.wait()

    def admit_at_once(self, intent: Intent) -> SendPermit | None:
        """Gives a permit if that takes no more than a free slot. Otherwise only `admit` can decide."""
        operation, lease = self.policy.operations.get(intent.operation), self._lease()
        if operation is None or lease is None or self.paused or self.queue.occupied:
            return None
        permit = SendPermit(operation, False, intent.timeout or self.policy.timeout, lease)
        return permit if self._admission.take_plain_slot(permit, self.shared_breaker.breaker, self._clock()) else None

    async def admit(self, record: RunRecord, intent: Intent, *, checking: bool) -> SendPermit | Obstacle:
        operation, timeout = self.policy.operations[intent.operation], intent.timeout or self.policy.timeout
        permit = SendPermit(operation, checking, timeout, self._lease())
        if not self.queue.occupied or self._admission.typical_call is None:
            # A pause, an outage or a lost lease fills the queue too, although no call is refused for lack of room.
            self._admission.typical_call = permit
        if not self._may_send(permit):
            return "busy"
        now, breaker = self._clock(), self.breaker
        pause = self._probe_pause(record, intent, now) if permit.is_stopped_by(breaker) else 0.0
        must_queue = self.queue.has_runs_before(record.id) and intent.purpose != "late"
        return await self._admit(permit, record.id, now, pause, must_queue)

    async def admit_without_run(self, operation: str, *, checking: bool = False) -> SendPermit | Obstacle:
        """Admits a call that belongs to no run, such as a poll. Its caller asks again, as it cannot be queued."""
        permit = SendPermit(self.policy.operations[operation], checking, self.policy.timeout, self._lease())
        if not self._may_send(permit):
            return "busy"
        return await self._admit(permit, "", self._clock(), self.policy.breaker_reset, must_queue=False)

    async def _admit(
        self, permit: SendPermit, run: str, now: float, pause: float, must_queue: bool
    ) -> SendPermit | Obstacle:
        breaker = self.breaker
        must_probe = permit.is_stopped_by(breaker)
        if obstacle := self._admission.obstacle(permit, breaker, now, probe_pause=pause, must_queue=must_queue):
            if self.budget is not None:
                await self.budget.report_if_spent()
            return obstacle

        # The slot is taken before any wait for the store, so that no other call takes it meanwhile.
        self._admission.take_slot(permit)
        if must_probe and not await self._begin_probe(permit, run, now, pause):
            await self.release(permit)
            return "open" if self.breaker.state != CLOSED else "busy"
        if (window := self._admission.rate_window) is not None and not permit.batched:
            permit.holds_quota = await self._rate_limiter.take(window, permit.requests, now)
            if not permit.holds_quota:
                self._admission.typical_call = permit
                await self.release(permit)
                return "busy"
        if self.budget is not None:
            permit.holds_budget = await self.budget.take_call()
            if not permit.holds_budget:
                await self.release(permit)
                return "busy"
        return permit

    async def send(self, permit: SendPermit, call: Call, timer: CallTimer | None = None) -> Answer | Obstacle:
        """Makes the call and releases its permit. An obstacle means that nothing was sent after all."""
        outcome: Answer | Obstacle
        if permit.batched:
            outcome = await self._batcher.submit(permit, call)
        elif obstacle := self._obstacle_to_sending(permit, self._clock()):
            outcome = obstacle
        else:
            answers = await self._sender.send(permit, [call], timer)
            outcome = answers if isinstance(answers, Failure) else answers[0]
        if not isinstance(outcome, str):
            permit.holds_budget = False
        if call.usage is not None and self.budget is not None:
            await self.budget.add_tokens(call.usage.input_tokens + call.usage.output_tokens)
        await self.release(permit)
        return outcome

    async def check_without_run(self, calls: Sequence[Call]) -> Sequence[Answer] | Failure | Obstacle:
        """Checks writes that share a batch key in one request, which takes one permit and one share of the quota."""
        permit = await self.admit_without_run(calls[0].operation, checking=True)
        if not isinstance(permit, SendPermit):
            return permit
        try:
            obstacle = await self._wait_to_send_batch(permit) if permit.batched else None
            if obstacle:
                return obstacle
            permit.holds_budget = False
            return await self._sender.send(permit, calls)
        finally:
            with anyio.CancelScope(shield=True):
                await self.release(permit)

    async def release(self, permit: SendPermit) -> None:
        """Frees the permit's slot, and any quota, budget or probe that its call did not use."""
        self._admission.free_slot(permit)
        self._slot_freed.set()
        if permit.holds_quota and (window := self._admission.rate_window) is not None:
            self._rate_limiter.give_back(window, permit.requests)
        if permit.holds_budget and self.budget is not None:
            await self.budget.give_back_call()
        if permit.probe:
            await self.shared_breaker.try_change(Breaker.end_probe)
        self.queue.recheck()

    def _may_send(self, permit: SendPermit) -> bool:
        # If the lease has changed, the run may be another replica's, which has perhaps made this call already.
        return not self.paused and permit.lease is not None and permit.lease == self._lease()

    def _obstacle_to_sending(self, permit: SendPermit, now: float) -> Obstacle | None:
        return permit.breaker_obstacle(self.breaker, now) if self._may_send(permit) else "busy"

    def _probe_pause(self, record: RunRecord, intent: Intent, now: float) -> float:
        pause = self._admission.probe_pause(self.queue_entry(record, intent), now)
        return min(pause, self._queue_probe_pause or pause) if record.id in self.queue.woken else pause

    async def _begin_probe(self, permit: SendPermit, run: str, now: float, pause: float) -> bool:
        """Returns False if the stored breaker refuses, as it does when another replica is probing."""
        lasts = permit.timeout + _PROBE_GRACE
        permit.probe = await self.shared_breaker.try_change(lambda breaker: breaker.begin_probe(run, now, pause, lasts))
        return permit.probe

    async def _capacity_for_queue(self) -> Capacity:
        now, breaker = self._clock(), self.breaker
        if self.paused or self._lease() is None:
            return Capacity(0)
        if now < breaker.throttled_until:
            return Capacity(0, breaker.throttled_until)
        if self.budget is not None:
            await self.budget.report_if_spent()
        capacity = self._admission.capacity(self._admission.typical_call or Permit(Operation(), checking=False), now)
        if breaker.state == CLOSED:
            return capacity
        most_urgent = await self._store.most_urgent(self.queue.name, now)
        self._queue_probe_pause = self._admission.probe_pause(most_urgent, now)
        probe_at = breaker.next_probe_at(self._queue_probe_pause, now)
        if now < probe_at:
            return Capacity(0, probe_at)
        # The queued runs take turns to probe, so that one poison message cannot hold the breaker open.
        return Capacity(min(capacity.room, 1), capacity.look_again_at, breaker.last_prober)

    async def _wait_to_send_batch(self, permit: SendPermit) -> Obstacle | None:
        while True:
            now, window = self._clock(), self._admission.rate_window
            obstacle = self._obstacle_to_sending(permit, now)
            if obstacle or window is None:
                return obstacle
            send_at = window.next_batch_at(permit.requests, now)
            if send_at <= now and await self._rate_limiter.take(window, permit.requests, now):
                return None
            await anyio.sleep(min(max(send_at - now, _SHORTEST_BATCH_SLEEP), _LONGEST_BATCH_SLEEP))
