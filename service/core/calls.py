"""The states of a call, which are the same in every flow language. Each public function decides one event.

ready -> sending -> (result)
  |  \\-> checking -> (landed) or ready        when its effect key is in doubt
  \\-> held -> ready                           while the port cannot take it
sending or checking -> sleeping -> ready       after a failure, while retries last
"""

import msgspec

from riel.ports.errors import Failure, Kind
from riel.ports.outbound import Landing
from riel.ports.records import StepKey
from riel.ports.values import Json
from riel.service.core.events import Obstacle
from riel.service.core.outcomes import deliver_failure, deliver_landing, deliver_result, mark_if_question
from riel.service.core.policy import PortPolicy
from riel.service.core.retry import select_policy, usual_policy
from riel.service.core.run import Doubt, Intent, Progress
from riel.service.core.turn import Turn

CRASHES_BEFORE_RUNNING_ALONE = 2
CRASHES_BEFORE_PARKING = 5
_CHECK_VALID_FOR = 30.0
"""After a check has found nothing, the write may be sent for this many seconds without another check."""
_MAX_CLAIM_WAIT = 30.0
_INTERNAL = ("claim", "child", "cancel", "items", "api")
"""Riel answers calls with these purposes itself, and each can be repeated safely."""
_ASKED_AGAIN = "again"
"""The counter in `Progress.spent` for the second ask, which spends none of the retries."""
_UNKNOWN_PORT = PortPolicy()
STOPPED = Failure(Kind.IN_DOUBT, "Riel stopped while the call was in flight")
_KEY_HELD = Failure(Kind.TRANSIENT, "the run stopped while another run held the step's key")
_OBSTACLE_FAILURES = {
    "open": Failure(Kind.TRANSIENT, "the port's breaker is open"),
    "throttled": Failure(Kind.THROTTLED, "the service asked Riel to slow down", status=429),
}


def opened(turn: Turn, call: str) -> None:
    """Ends a new call at once if a stored doubt decides it."""
    intent = turn.run.intents.get(call)
    doubt = turn.run.doubts.get(intent.key) if intent else None
    if intent is None or doubt is None:
        return
    if doubt.landed:
        _write_landed(turn, intent, doubt.result)
    elif doubt.resend:
        turn.run.doubts.drop(intent.key)
        if intent.purpose == "settle":
            deliver_landing(turn, intent, Landing(0))
    elif turn.doubt_strategy(intent) == "park":
        deliver_failure(turn, intent, doubt.failure)


def must_check(turn: Turn, intent: Intent) -> bool:
    """Returns whether the call's next request is a check rather than the write itself."""
    if intent.purpose in ("twin", "settle"):
        return True
    if intent.key not in turn.run.doubts or turn.doubt_strategy(intent) != "check":
        return False
    checked_at = turn.run.progress[intent.id].checked_at
    return checked_at is None or turn.now - checked_at > _CHECK_VALID_FOR


def admitted(turn: Turn, intent: Intent, progress: Progress) -> None:
    if must_check(turn, intent):
        progress.state = "checking"
    else:
        progress.state = "sending"
        progress.attempts += 1
        progress.checked_at = None
    progress.sent_at = turn.now
    progress.wake_at = progress.held_since = None
    turn.run.progress.put(intent.id, progress)


def held(turn: Turn, intent: Intent, progress: Progress, obstacle: Obstacle) -> None:
    """Makes a call wait for its port, or fails the call if it may wait no longer."""
    if progress.state == "sending":
        progress.attempts -= 1
    if progress.held_since is None:
        progress.held_since = turn.now
        if obstacle != "busy":
            turn.note("held", intent.step, {"port": intent.port, "obstacle": obstacle})
    policy = usual_policy(_policy(turn, intent).retry, intent.retry)
    since = progress.held_since
    if policy.budget_ends_retries and progress.failing_since is not None:
        since = progress.failing_since
    elif progress.throttled_since is not None:
        since = progress.throttled_since  # Throttling spends none of `retries`, so only the time can end it.
    until = since + policy.budget
    fails_fast = intent.impatient or progress.one_try
    if obstacle == "busy":
        # Waiting in a queue spends no retry budget. The call wakes now and then, in case the port has gone down.
        until = turn.now + max(2.0 if fails_fast else policy.budget, turn.now - progress.held_since)
    elif intent.purpose == "call" and obstacle == "open":
        turn.mark_first_error(intent.step, intent.port, _OBSTACLE_FAILURES[obstacle])
    if progress.abandoned or turn.now >= until or (fails_fast and obstacle == "open"):
        deliver_failure(turn, intent, progress.failure or _OBSTACLE_FAILURES.get(obstacle, STOPPED))
        return
    progress.state, progress.wake_at = "held", until
    turn.run.progress.put(intent.id, progress)


def succeeded(turn: Turn, intent: Intent, progress: Progress, result: Json) -> None:
    _note_attempt(turn, intent, progress, {})
    _write_landed(turn, intent, result)


def failed(turn: Turn, intent: Intent, progress: Progress, failure: Failure, timed_out: bool) -> None:
    """Schedules a retry or a check, or tells the decider that retries have ended."""
    _note_attempt(turn, intent, progress, {"error": failure})
    if is_rejected_reply(turn, intent, failure) and not (progress.spent.get(_ASKED_AGAIN) or progress.abandoned):
        progress.spent[_ASKED_AGAIN], progress.failure, progress.crashes = 1, failure, 0
        _sleep(turn, intent, progress, 0.0)
        return
    if intent.purpose == "call" and failure.kind is not Kind.THROTTLED:
        turn.mark_first_error(intent.step, intent.port, failure)
    if failure.kind is Kind.CONFIG:
        turn.report("config_error", intent.step, intent.port, failure.summary)
    was_sending = progress.state == "sending"
    in_doubt = was_sending and failure.kind is Kind.IN_DOUBT
    if was_sending:
        progress.crashes = 0
    if in_doubt:
        _record_doubt(turn, intent, progress, failure, may_land_late=timed_out)
    progress.failure = failure
    if progress.failing_since is None:
        progress.failing_since = turn.now

    strategy = turn.doubt_strategy(intent) if in_doubt else None
    wait = None if strategy == "park" or progress.abandoned else _next_wait(turn, intent, progress, failure)
    if strategy == "check":
        progress.last_check = wait is None
        wait = max(wait or 0.0, _policy(turn, intent).settle)
    if wait is None:
        deliver_failure(turn, intent, failure)
    else:
        _sleep(turn, intent, progress, wait)


def is_rejected_reply(turn: Turn, intent: Intent, failure: Failure | None) -> bool:
    """Returns whether the failure is the one after which the call's adapter wants to ask once more."""
    if failure is None or failure.name is None:
        return False
    operation = _policy(turn, intent).operations.get(intent.operation)
    return operation is not None and not operation.writes and failure.name == operation.ask_again


def repeat_rejected(turn: Turn, intent: Intent, failure: Failure, wait: float) -> None:
    """Opens a call again, to be sent after `wait`, because its decider has rejected its result."""
    turn.mark_first_error(intent.step, intent.port, failure)
    turn.call(intent)
    progress = turn.run.progress[intent.id]
    progress.failure = failure
    _sleep(turn, intent, progress, wait)


def checked(turn: Turn, intent: Intent, progress: Progress, landing: Landing) -> None:
    _note_attempt(turn, intent, progress, {"found": landing.count})
    if landing.count > 1:
        turn.note("twin", intent.step, {"found": landing.count})
        summary = f"a write is there {landing.count} times; keep one with the key {intent.key}"
        turn.report("twin", intent.step, intent.port, summary)
        turn.run.late_writes.drop(intent.key)
    if intent.purpose == "twin":
        turn.close_call(intent.id)
    elif landing.count:
        _write_landed(turn, intent, landing.result, landing.count)
    else:
        _write_not_found(turn, intent, progress)


def claimed(turn: Turn, intent: Intent, progress: Progress, key: StepKey) -> None:
    """Answers a claim, or schedules another try while a different run holds the step key."""
    run = turn.run
    if key.state == "done":
        deliver_result(turn, intent, {"done": True, "result": key.value})
    elif key.holder == f"{run.record.id} {intent.step}":
        run.claims.put(intent.step, key)
        answer: dict[str, Json] = {"done": False}
        if key.value is not None:
            answer["doubted"] = _inherit_doubt(turn, intent.step, msgspec.convert(key.value, Doubt))
        deliver_result(turn, intent, answer)
    elif progress.abandoned or progress.last_check:
        deliver_failure(turn, intent, _KEY_HELD)
    else:
        _sleep(turn, intent, progress, min(0.05 * 1.5 ** min(progress.attempts, 30), _MAX_CLAIM_WAIT))


def interrupted(turn: Turn, intent: Intent, progress: Progress) -> None:
    """Handles a call that a crash cut off. The crash spends no retry, but leaves a write in doubt."""
    _note_attempt(turn, intent, progress, {"interrupted": True})
    policy = _policy(turn, intent)
    operation = policy.operations.get(intent.operation)
    strategy = "retry"
    if intent.purpose not in _INTERNAL:
        progress.crashes += 1
        if progress.state == "sending" and (operation is None or operation.writes):
            _record_doubt(turn, intent, progress, STOPPED, may_land_late=True)
            strategy = turn.doubt_strategy(intent)
    if progress.crashes >= CRASHES_BEFORE_PARKING:
        reason = f"Riel stopped {progress.crashes} times in a row during this call, which may be the cause"
        deliver_failure(turn, intent, Failure(Kind.FATAL, reason))
    elif strategy == "park" or (progress.abandoned and strategy == "retry"):
        deliver_failure(turn, intent, STOPPED)
    else:
        _sleep(turn, intent, progress, policy.settle if strategy == "check" else 0.0)


def _inherit_doubt(turn: Turn, step: str, doubt: Doubt) -> str:
    """Takes over the doubt that a step key's last holder left, and returns the doubt's effect key."""
    doubt.intent = msgspec.structs.replace(doubt.intent, step=step)
    # The doubt's own run may be back with a person's verdict, which must stand.
    known = turn.run.doubts.get(doubt.intent.key)
    if known is None or known.since != doubt.since:
        turn.run.doubts.put(doubt.intent.key, doubt)
        if doubt.failure.status is None:
            _expect_late_landing(turn, doubt.intent)
    return doubt.intent.key


def _write_landed(turn: Turn, intent: Intent, result: Json, count: int = 1) -> None:
    run = turn.run
    mark_if_question(turn, intent, run.progress[intent.id].sent_at or turn.now)
    if run.doubts or run.late_writes:
        run.doubts.drop(intent.key)
        _schedule_twin_check(turn, intent)
    if intent.purpose == "settle":
        deliver_landing(turn, intent, Landing(count, result))
    else:
        deliver_result(turn, intent, result)


def _write_not_found(turn: Turn, intent: Intent, progress: Progress) -> None:
    """Goes on after a check found nothing. The doubt stays for as long as the write could still land."""
    run = turn.run
    still_possible_for = run.late_writes.get(intent.key, 0.0) - turn.now
    if still_possible_for <= 0:
        run.doubts.drop(intent.key)
        run.late_writes.drop(intent.key)
    if intent.purpose == "settle":
        if still_possible_for > 0:
            _sleep(turn, intent, progress, still_possible_for)
        else:
            deliver_landing(turn, intent, Landing(0))
    elif progress.last_check or progress.abandoned:
        failure = progress.failure or STOPPED
        if failure.kind is Kind.IN_DOUBT and still_possible_for <= 0:
            failure = msgspec.structs.replace(failure, kind=Kind.TRANSIENT)
        deliver_failure(turn, intent, failure)
    else:
        progress.checked_at = turn.now
        _sleep(turn, intent, progress, 0.0)


def _record_doubt(turn: Turn, intent: Intent, progress: Progress, failure: Failure, *, may_land_late: bool) -> None:
    earlier = turn.run.doubts.get(intent.key)
    since = earlier.since if earlier else progress.sent_at or turn.now
    turn.run.doubts.put(intent.key, Doubt(intent, since, failure))
    if may_land_late:
        _expect_late_landing(turn, intent)


def _expect_late_landing(turn: Turn, intent: Intent) -> None:
    operation = _policy(turn, intent).operations.get(intent.operation)
    if operation is not None and operation.lands_within:
        turn.run.late_writes.put(intent.key, turn.now + operation.lands_within)


def _schedule_twin_check(turn: Turn, intent: Intent) -> None:
    """Plans a check for a twin, if an earlier attempt of this write could still land."""
    check_at = turn.run.late_writes.get(intent.key)
    if check_at is not None:
        turn.run.late_writes.drop(intent.key)
        check = Intent(f"$twin {intent.key}", intent.step, intent.port, intent.operation, intent.args, intent.key)
        turn.run.intents.put(check.id, msgspec.structs.replace(check, purpose="twin"))
        turn.run.progress.put(check.id, Progress(state="sleeping", wake_at=check_at))


def _next_wait(turn: Turn, intent: Intent, progress: Progress, failure: Failure) -> float | None:
    """Spends one retry and returns the wait before it, or None if retries have ended."""
    port_rules = _policy(turn, intent).retry
    named = any(rule.on and rule.selects(failure) for rule in (*port_rules, *intent.retry))
    if failure.kind is Kind.THROTTLED and not named:
        if progress.throttled_since is None:
            progress.throttled_since = turn.now
        return 0.0  # The port guard holds the call for as long as the service asked.
    progress.throttled_since = None
    selected = select_policy(failure, port_rules, intent.retry)
    if selected is None or progress.one_try:
        return None
    counter, policy = selected
    spent = progress.spent.get(counter, 0)
    progress.spent[counter] = spent + 1
    elapsed = 0.0 if progress.failing_since is None else turn.now - progress.failing_since
    wait = policy.next_wait(spent, elapsed, turn.random.random())
    return None if wait is None else max(wait, min(failure.retry_after or 0.0, policy.budget))


def _sleep(turn: Turn, intent: Intent, progress: Progress, wait: float) -> None:
    progress.state, progress.wake_at = ("sleeping", turn.now + wait) if wait > 0 else ("ready", None)
    turn.run.progress.put(intent.id, progress)
    if wait > 0 and intent.purpose != "claim":
        turn.note("backoff", intent.step, {"until": progress.wake_at})


def _note_attempt(turn: Turn, intent: Intent, progress: Progress, data: dict[str, Json]) -> None:
    if intent.purpose not in _INTERNAL:
        data["began"] = progress.sent_at
        if intent.purpose != "call":
            data["purpose"] = intent.purpose
        turn.note("check" if progress.state == "checking" else "attempt", intent.step, data)


def _policy(turn: Turn, intent: Intent) -> PortPolicy:
    return turn.ports.get(intent.port, _UNKNOWN_PORT)
