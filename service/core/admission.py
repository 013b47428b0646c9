"""The rules that say whether a call may go to its port now. The worker and the simulator both follow them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from riel.ports.outbound import Operation
from riel.ports.records import RunRecord
from riel.ports.store import QueueEntry
from riel.service.core.breaker import CLOSED, Breaker
from riel.service.core.events import Obstacle
from riel.service.core.policy import PortPolicy
from riel.service.core.rate_window import Capacity, RateWindow
from riel.service.core.retry import usual_policy
from riel.service.core.run import Intent

if TYPE_CHECKING:
    from riel.service.core.port_budget import PortBudget

_BATCHES_ADMITTED = 2
"""One batch is in flight while the next one fills."""


@dataclass(slots=True)
class Permit:
    """One call's place at a port, from its admission until its outcome is known."""

    operation: Operation
    checking: bool
    """The call only checks whether an earlier write landed."""
    probe: bool = field(default=False, kw_only=True)
    """The call tests whether an open breaker may close."""

    @property
    def batched(self) -> bool:
        return self.operation.batch > 1

    @property
    def writes(self) -> bool:
        return self.operation.writes and not self.checking

    @property
    def requests(self) -> Sequence[str]:
        return self.operation.check_requests if self.checking else self.operation.requests

    def is_stopped_by(self, breaker: Breaker) -> bool:
        return breaker.state != CLOSED and breaker.stops(writes=self.writes) and not self.probe

    def breaker_obstacle(self, breaker: Breaker, now: float) -> Obstacle | None:
        if now < breaker.throttled_until:
            return "throttled"
        return "open" if self.is_stopped_by(breaker) else None


class Admission:
    """Counts the permits that one port has given out, and decides whether it can give another."""

    def __init__(self, policy: PortPolicy) -> None:
        self.rate_window: RateWindow | None = None
        self.budget: PortBudget | None = None
        self.typical_call: Permit | None = None
        """The call that began the wait queue, or that last found no room. The queue wakes as many such calls as fit."""
        self._singles = self._batched = 0
        self.configure(policy)

    def configure(self, policy: PortPolicy) -> None:
        """Takes on a new policy. The rate window keeps its counts unless the limit has changed."""
        self._policy = policy
        if policy.budget:
            from riel.service.core import port_budget

            self.budget = port_budget.PortBudget(policy.budget, self.budget.usage if self.budget else None)
        else:
            self.budget = None
        if policy.rate_limit != (self.rate_window and self.rate_window.limit):
            self.rate_window = RateWindow(policy.rate_limit) if policy.rate_limit else None

    @property
    def at_concurrency_limit(self) -> bool:
        return self._singles >= self._policy.concurrency

    def obstacle(
        self, permit: Permit, breaker: Breaker, now: float, *, probe_pause: float, must_queue: bool
    ) -> Obstacle | None:
        """Returns why the call has to wait. None means that it may go now, as a probe if the breaker is open.

        `must_queue` says that other runs wait ahead of this one. A probe may pass them.
        """
        obstacle = permit.breaker_obstacle(breaker, now)
        if obstacle == "throttled" or (obstacle == "open" and now < breaker.next_probe_at(probe_pause, now)):
            return obstacle
        if obstacle is None and must_queue:
            return "busy"
        if not self.capacity(permit, now).room:
            self.typical_call = permit
            return "busy"
        return None

    def take_plain_slot(self, permit: Permit, breaker: Breaker, now: float) -> bool:
        """Takes a slot if there is one, and if no batch, rate limit, budget or breaker has a say in the call."""
        if permit.batched or self.rate_window is not None or self.budget is not None:
            return False
        if breaker.state != CLOSED or now < breaker.throttled_until or self._singles >= self._policy.concurrency:
            return False
        self._singles += 1
        self.typical_call = permit
        return True

    def free_slots(self, permit: Permit) -> int:
        if permit.batched:
            return max(_BATCHES_ADMITTED * permit.operation.batch - self._batched, 0)
        return max(self._policy.concurrency - self._singles, 0)

    def capacity(self, permit: Permit, now: float) -> Capacity:
        """Returns how many calls like this one fit. A batched call meets the rate limit only when its batch goes."""
        slots = self.free_slots(permit)
        if self.budget is not None:
            if not (left := self.budget.capacity(now)).room:
                return left
            slots = min(slots, left.room)
        if self.rate_window is None or permit.batched:
            return Capacity(slots)
        allowed = self.rate_window.capacity(permit.requests, now)
        return Capacity(min(slots, allowed.room), allowed.look_again_at)

    def take_slot(self, permit: Permit) -> None:
        if permit.batched:
            self._batched += 1
        else:
            self._singles += 1

    def free_slot(self, permit: Permit) -> None:
        if permit.batched:
            self._batched -= 1
        else:
            self._singles -= 1

    def queue_entry(self, queue: str, record: RunRecord, intent: Intent) -> QueueEntry:
        deadline = record.deadline if record.met_at is None else None
        return QueueEntry(queue, deadline, usual_policy(self._policy.retry, intent.retry).max_interval)

    def probe_pause(self, entry: QueueEntry | None, now: float) -> float:
        """Returns how long an open breaker rests before the run of `entry` may probe.

        A run that can still meet its SLA probes sooner, because a 5-minute reset would spend a 5-minute deadline.
        """
        if entry is not None and entry.deadline is not None and now < entry.deadline:
            return min(entry.probe_every, self._policy.breaker_reset)
        return self._policy.breaker_reset
