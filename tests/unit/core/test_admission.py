"""`take_plain_slot` is a shortcut beside the full rules, so it must never let through a call that they would stop."""

from itertools import product

from riel.ports.outbound import Operation
from riel.service.core.admission import Admission, Permit
from riel.service.core.breaker import HALF_OPEN, OPEN, Breaker
from riel.service.core.policy import PortPolicy, RateLimit

NOW, LIMIT = 100.0, RateLimit(10, 60.0)
POLICIES = [PortPolicy(concurrency=1), PortPolicy(rate_limit=LIMIT), PortPolicy(budget={"calls": LIMIT}), PortPolicy()]
BREAKERS = [
    Breaker(),
    Breaker(failures=2, throttled_until=NOW),
    Breaker(throttled_until=NOW + 1),
    Breaker(OPEN, failed_at=NOW),
    Breaker(HALF_OPEN, probing_until=NOW + 1),
]
OPERATIONS = [Operation(), Operation(writes=False), Operation(batch=5)]


def test_the_shortcut_admits_only_what_the_full_rules_admit_and_counts_it_the_same():
    admitted = 0
    for policy, breaker, operation, in_flight in product(POLICIES, BREAKERS, OPERATIONS, (0, 1)):
        quick, full, permit = Admission(policy), Admission(policy), Permit(operation, checking=False)
        for admission in (quick, full) * in_flight:
            admission.take_slot(permit)
        if quick.take_plain_slot(permit, breaker, NOW):
            admitted += 1
            assert full.obstacle(permit, breaker, NOW, probe_pause=60.0, must_queue=False) is None
            assert not (policy.rate_limit or policy.budget), "the shortcut does not count against these"
            full.take_slot(permit)
        assert quick.free_slots(permit) == full.free_slots(permit)
    assert admitted
