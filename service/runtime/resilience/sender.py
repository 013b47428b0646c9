"""Sends admitted calls to a port's adapter, and tells the breaker how each request went."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import anyio

from riel.ports.clock import Clock
from riel.ports.dispatch import still_ours
from riel.ports.errors import Failure
from riel.ports.outbound import Adapter, Call
from riel.service.core.admission import Permit
from riel.service.core.healing import PortHealth
from riel.service.core.policy import PortPolicy
from riel.service.runtime.resilience.attempt import Answer, attempt
from riel.service.runtime.resilience.call_timer import CallTimer
from riel.service.runtime.resilience.overdue_calls import OverdueCalls
from riel.service.runtime.resilience.shared_breaker import SharedBreaker


@dataclass(slots=True)
class SendPermit(Permit):
    """A permit with what the worker needs to send its call."""

    timeout: float
    lease: int | None
    """The lease under which the call was admitted."""
    holds_quota: bool = False
    """The call counts against the rate limit, and has not been sent yet."""
    holds_budget: bool = False
    """The call counts against the budget, and has not been sent yet."""


class RequestSender:
    def __init__(
        self,
        shared_breaker: SharedBreaker,
        overdue: OverdueCalls,
        clock: Clock,
        lease: Callable[[], int | None],
        *,
        has_replicas: bool,
    ) -> None:
        self.health = PortHealth()
        self._shared_breaker = shared_breaker
        self._overdue = overdue
        self._clock = clock
        self._lease = lease
        self._has_replicas = has_replicas
        self._request_slots = anyio.CapacityLimiter(1)

    def configure(self, adapter: Adapter, policy: PortPolicy) -> None:
        self.adapter, self._policy = adapter, policy
        self._request_slots.total_tokens = max(policy.concurrency, 1)
        self._has_batches = any(operation.batch > 1 for operation in policy.operations.values())

    async def send(
        self, permit: SendPermit, calls: Sequence[Call], timer: CallTimer | None = None
    ) -> Sequence[Answer] | Failure:
        """Makes one request. Returns an answer for each call, or the failure of the whole request."""
        permit.holds_quota = False
        adapter, counts_requests = self.adapter, self._has_batches
        if counts_requests:
            # Permits count calls. Where calls share requests, the requests have to be counted too.
            await self._request_slots.acquire()
        lease_test = still_ours.set(partial(self._holds_lease, permit.lease)) if self._has_replicas else None
        try:
            answers = await attempt(
                adapter,
                permit.operation,
                calls,
                checking=permit.checking,
                timeout=permit.timeout,
                overdue=self._overdue,
                timer=timer,
            )
        finally:
            if lease_test is not None:
                still_ours.reset(lease_test)
            if counts_requests:
                self._request_slots.release()
        failure, now = _failure_of_request(answers), self._clock()
        self.health.record(failure, now, writes=permit.writes)
        if failure is not None or not self._shared_breaker.breaker.is_clear:
            await self._tell_breaker(permit, failure, now)
        return answers

    def _holds_lease(self, lease: int | None) -> bool:
        return lease == self._lease()

    async def _tell_breaker(self, permit: SendPermit, failure: Failure | None, now: float) -> None:
        probe, permit.probe = permit.probe, False  # Recording the request ends the probe.
        await self._shared_breaker.try_change(
            lambda breaker: breaker.record(failure, self._policy, now, writes=permit.writes, probe=probe)
        )


def _failure_of_request(answers: Sequence[Answer] | Failure) -> Failure | None:
    """A request has failed only if every call in it has."""
    if isinstance(answers, Failure):
        return answers
    first = answers[0]
    return first if isinstance(first, Failure) and all(isinstance(each, Failure) for each in answers) else None
