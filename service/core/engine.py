"""The pure engine, which applies events to a run and says which calls to make.

A turn has three parts: `decide` each event, decide `Admitted` or `Held` for each of `calls_to_admit`, and `conclude`.
`advance` does all three for a caller whose admission needs no I/O. The caller then commits the turn, makes the
admitted calls (a check if the call's state is `checking`), and brings their outcomes to a later turn as events.
"""

import sys
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from riel.ports.blobs import keeping_files
from riel.ports.errors import CallError, Failure, Kind, Refused
from riel.ports.records import UNUSABLE_MESSAGE, DeadLetter, RunStatus
from riel.ports.waits import NEVER
from riel.service.core import calls, children, questions, waits
from riel.service.core.events import (
    Admitted,
    CallEvent,
    Checked,
    Claimed,
    Decided,
    Discard,
    Event,
    Failed,
    Held,
    Obstacle,
    Resume,
    Signal,
    StopHealing,
    Succeeded,
    Watched,
    Woke,
)
from riel.service.core.outcomes import decider_failure
from riel.service.core.preconditions import check_version
from riel.service.core.run import Head, Intent, Run
from riel.service.core.turn import IN_FLIGHT, Turn

WHOLE_RUN = "(run)"
"""The step name of a dead letter that belongs to no single step."""
_UNDER_WAY = ("ready", *IN_FLIGHT)
_NOT_STARTED = Head()
_STARTED = Head(started=True)


def advance(turn: Turn, events: Iterable[Event], admit: Callable[[Turn, Intent], Obstacle | None]) -> None:
    """Takes a whole turn. `admit` returns None to let a ready call start, or the obstacle that holds the call."""
    for event in events:
        decide(turn, event)
    for intent in calls_to_admit(turn):
        obstacle = admit(turn, intent)
        decide(turn, Held(intent.id, obstacle) if obstacle else Admitted(intent.id))
    conclude(turn)


def decide(turn: Turn, event: Event) -> None:
    """Applies one event. A person's request that does not fit the run raises `Refused` and changes nothing."""
    if isinstance(event, CallEvent):
        _decide_call(turn, event)
    elif isinstance(event, Woke):
        _wake(turn)
    elif isinstance(event, Resume):
        _resume(turn, event)
    elif isinstance(event, StopHealing):
        _stop_healing(turn, event.step)
    elif isinstance(event, Discard):
        _discard(turn)
    elif isinstance(event, Signal):
        turn.program.decider.signal(turn, event.name, event.payload)
    elif isinstance(event, Decided):
        _call_decider(turn, turn.program.decider.decided, questions.record_decision(turn, event).step)
    elif isinstance(event, Watched):
        for resume in children.watched(turn, event):
            _resume(turn, resume)
    if turn.run.doubts:
        for call in turn.new_calls:  # The list grows while it is walked, if a doubt ends a call.
            calls.opened(turn, call)
    turn.new_calls.clear()
    turn.healing_step = None


def _decide_call(turn: Turn, event: CallEvent) -> None:
    if (intent := turn.run.intents.get(event.call)) is None:
        return
    progress = turn.run.progress[event.call]
    if isinstance(event, Admitted):
        calls.admitted(turn, intent, progress)
    elif isinstance(event, Succeeded):
        calls.succeeded(turn, intent, progress, event.result)
    elif isinstance(event, Held):
        calls.held(turn, intent, progress, event.obstacle)
    elif isinstance(event, Failed):
        calls.failed(turn, intent, progress, event.failure, event.timed_out)
    elif isinstance(event, Checked):
        calls.checked(turn, intent, progress, event.landing)
    elif isinstance(event, Claimed):
        calls.claimed(turn, intent, progress, event.key)
    else:
        calls.interrupted(turn, intent, progress)


def ready_calls(turn: Turn) -> list[Intent]:
    """Returns the calls that may start. A run that is behind in its lane makes only late notices and twin checks."""
    run = turn.run
    ready = [run.intents[call] for call, progress in run.progress.items() if progress.state == "ready"]
    if run.head.has_children:
        ready = children.in_order(run, ready)
    if run.behind and not run.head.expired:
        return [intent for intent in ready if intent.purpose in ("late", "twin", "cancel")]
    if run.head.warned:
        return [intent for intent in ready if not (intent.purpose == "late" and _notice_gives_way(turn, intent))]
    return ready


def _notice_gives_way(turn: Turn, notice: Intent) -> bool:
    """A late notice that had to wait lets the call that meets the SLA go first, since its success drops the notice."""
    run, met_by = turn.run, turn.program.sla.met_by if turn.program.sla else None
    if run.record.met_at is not None:
        return True
    waited = run.progress[notice.id].held_since is not None or run.progress[notice.id].attempts > 0
    return waited and any(
        intent.purpose == "call"
        and (intent.step == met_by if met_by else intent.port == notice.port)
        and run.progress[call].state in _UNDER_WAY
        for call, intent in run.intents.items()
    )


def calls_to_admit(turn: Turn, max_rounds: int = sys.maxsize) -> Iterator[Intent]:
    """Yields each ready call. The caller decides the call's admission before it asks for the next.

    A call that fails without being sent can open others, which are yielded in a further round.
    """
    run = turn.run
    for _ in range(max_rounds):
        all_admitted = True
        for intent in ready_calls(turn):
            # Deciding an earlier call of this round may have closed or replaced this one.
            progress = run.progress.get(intent.id)
            if progress is None or progress.state != "ready" or run.intents[intent.id] is not intent:
                continue
            yield intent
            all_admitted = all_admitted and progress.state in IN_FLIGHT
        if all_admitted:
            return


def conclude(turn: Turn) -> None:
    """Brings the run's record up to date: its status, and when the run must next be woken."""
    run, record = turn.run, turn.run.record
    if run.intents and (record.met_at is not None or run.head.outcome is RunStatus.DISCARDED):
        for intent in [i for i in run.intents.values() if i.purpose == "late" and not turn.in_flight(i.id)]:
            turn.close_call(intent.id)
    if run.head.outcome is not None and run.claims and not run.intents:
        for step, claim in list(run.claims.items()):
            doubted = next((key for key, doubt in run.doubts.items() if doubt.intent.step == step), "")
            turn.release(step, claim.step, claim.key, done=False, effect_key=doubted)
    if turn.has_finished and run.head.watchers and run.head.outcome is not None:
        children.tell_watchers(turn)
    if run.head.has_children:
        children.cancel_children_of_ended_run(turn)
    times = []
    if (warn_at := _warn_at(turn)) is not None:
        times.append(warn_at)
    if (expires_at := _expires_at(turn)) is not None:
        times.append(expires_at)
    has_ready_calls = False
    for progress in run.progress.values():
        if progress.wake_at is not None:
            times.append(progress.wake_at)
        has_ready_calls |= progress.state == "ready"
    if (run.waits or run.head.out_of_lane) and waits.move_in_lane(turn):
        times.append(turn.now)
    blocked = run.behind and run.head.outcome is None and not run.head.expired and not run.head.out_of_lane
    if not blocked:
        if run.timers:
            times += (at for at in run.timers.values() if at < NEVER)
        if not run.head.started and run.head.outcome is None and not _awaits_correction(run):
            times.append(_starts_at(turn))
        if has_ready_calls and ready_calls(turn):
            times.append(turn.now)
    record.wake_at = min(times) if times else None
    record.status = run.head.outcome or (RunStatus.QUEUED if blocked else _status(run))


def erased(turn: Turn) -> Run | None:
    """Marks a confidential run as erased and returns what is left, or returns None while its content is needed."""
    run, record = turn.run, turn.run.record
    if run.intents or not turn.confidential or record.erased_at is not None:
        return None
    if run.head.outcome in (None, RunStatus.FAILED) or record.wake_at is not None:
        return None
    steps = turn.program.decider.steps(run)
    remainder = Run(record)
    summary: dict[str, tuple[str, int]] = {name: (v.status, v.attempts) for name, v in steps.items()}
    remainder.head = Head(
        started=True, outcome=run.head.outcome, erased_steps=summary, watchers=run.head.watchers, ends=run.head.ends
    )
    for name, asked in run.questions.items():
        remainder.questions.put(name, questions.without_content(asked))
    for step, letter in run.letters.items():
        failure = replace(letter.failure, reason=letter.failure.summary, detail=None)
        remainder.letters.put(step, replace(letter, failure=failure))
    record.erased_at, record.order_by = turn.now, None
    return remainder


def _status(run: Run) -> RunStatus:
    if not run.head.started:
        return RunStatus.PARKED if _awaits_correction(run) else RunStatus.QUEUED
    for call, progress in run.progress.items():
        if progress.state in _UNDER_WAY and run.intents[call].purpose not in ("late", "twin"):
            return RunStatus.RUNNING
    if any(letter.status == "open" for letter in run.letters.values()):
        return RunStatus.PARKED
    return RunStatus.WAITING


def _awaits_correction(run: Run) -> bool:
    return run.head.unusable is not None and UNUSABLE_MESSAGE in run.letters


def _starts_at(turn: Turn) -> float:
    return turn.now if turn.run.burst is None else max(turn.now, turn.run.burst.closes_at)


def _close_burst(turn: Turn) -> None:
    """Makes the messages that the run has gathered its own, as the run starts or ends."""
    run = turn.run
    if run.burst is not None:
        run.input = replace(run.input, later=tuple(run.burst.later))
        run.head = replace(run.head, gathering=False)
        run.burst, turn.closes_burst = None, run.record.version > 0


def _warn_at(turn: Turn) -> float | None:
    record, head, sla = turn.run.record, turn.run.head, turn.program.sla
    if sla is None or record.deadline is None or record.met_at is not None:
        return None
    if head.warned or head.outcome is RunStatus.DISCARDED or record.erased_at is not None:
        return None
    return record.received_at + sla.warn_after


def _expires_at(turn: Turn) -> float | None:
    head, lifetime = turn.run.head, turn.program.expires_after
    if lifetime is None or head.expired or head.outcome is not None or head.unusable is not None:
        return None
    return turn.run.record.received_at + lifetime


def _wake(turn: Turn) -> None:
    """Does whatever is due: expiry, arrivals, the start, timers, held and sleeping calls, and the SLA's warning."""
    run, decider = turn.run, turn.program.decider
    if run.head.unusable is not None:
        if UNUSABLE_MESSAGE not in run.letters and run.head.outcome is None:
            turn.dead_letter(UNUSABLE_MESSAGE, Failure(Kind.DATA, run.head.unusable))
        return
    if run.record.version == 0 and _starts_at(turn) > turn.now:
        return  # Only the commit can tell whether this message is a run, or joins the burst of another run.
    if (expires_at := _expires_at(turn)) is not None and expires_at <= turn.now:
        _close_burst(turn)
        turn.note("expired")
        run.head = replace(run.head, started=True, expired=True)
        _call_decider(turn, decider.expire)
    if run.arrived_events or run.offers:
        waits.receive(turn)
    if not run.behind or run.head.expired:
        if not run.head.started and run.head.outcome is None and _starts_at(turn) <= turn.now:
            _close_burst(turn)
            run.head = _STARTED if run.head == _NOT_STARTED else replace(run.head, started=True)
            _call_decider(turn, decider.start)
        if run.timers:
            _fire_timers(turn)
    for call, progress in run.progress.items():
        if progress.state == "held" or (progress.state == "sleeping" and (progress.wake_at or 0) <= turn.now):
            progress.state, progress.wake_at = "ready", None
            run.progress.put(call, progress)
    if (warn_at := _warn_at(turn)) is not None and warn_at <= turn.now:
        _report_late(turn)


def _fire_timers(turn: Turn) -> None:
    timers = turn.run.timers
    for at, name in sorted((at, name) for name, at in timers.items() if at <= turn.now):
        if timers.get(name) != at:
            continue
        if name in turn.run.waits:
            _call_decider(turn, waits.end_wait, name)
        else:
            timers.drop(name)
            _call_decider(turn, turn.program.decider.timer_fired, name)


def _report_late(turn: Turn) -> None:
    turn.run.head = replace(turn.run.head, warned=True)
    turn.note("late")
    turn.report("late")
    sla = turn.program.sla
    if sla is not None and sla.on_late is not None:
        try:
            turn.call(sla.on_late(turn))
        except CallError as error:
            turn.note("attempt", "on_late", {"began": turn.now, "purpose": "late", "error": error.failure})
            turn.report("late_notice_failed", summary=error.failure.summary)


def _resume(turn: Turn, event: Resume) -> None:
    run = turn.run
    letter = run.letters.get(event.step)
    if letter is None or letter.status != "open":
        raise Refused(f"step {event.step} of run {run.record.id} is not waiting to be resumed")
    if event.letter_version is not None:
        check_version(letter, event.letter_version)
    if event.healing and not letter.heals:
        raise Refused(f"dead letter {letter.id} waits for a person")
    if run.head.unusable is not None and event.message is None:
        raise Refused(f"the message of dead letter {letter.id} cannot be used as it is; give a corrected message")
    redo = None
    if event.start_at is not None or (event.message is not None and run.head.unusable is None):
        redo = turn.program.decider.plan_redo(turn, event)
    _apply_verdict(run, letter, event)
    if event.message is not None:
        run.input = replace(run.input, message=keeping_files(run.input.message, event.message))
    if run.record.flow_version != turn.program.version and run.head.asked_at is None and run.attempts:
        turn.mark_question(turn.now)  # The older version did not keep the times of its writes.
    run.record.flow_version = turn.program.version
    relapses = letter.relapses + event.port_worked if event.healing else 0
    letter = replace(letter, resumes=letter.resumes + 1, relapses=relapses, last_try=event.last_try)
    run.letters.put(event.step, replace(letter, status="retrying", updated_at=turn.now))
    if run.head.outcome is not None:
        run.head = replace(run.head, outcome=None, reopened=True)
        run.record.ended_at = None
        run.behind = run.record.order_by is not None  # The run joins the end of its lane again.
    details = {"from": event.start_at, "again": redo.again, "kept": redo.kept} if redo else {}
    turn.note("resumed", event.step, {"healing": event.healing, "verdict": event.verdict, **details})
    turn.healing_step = event.step if event.healing else None
    if redo is not None:
        _call_decider(turn, redo.resume)
    elif run.head.unusable is None:
        _call_decider(turn, turn.program.decider.resume, event.step)
    else:
        run.head = replace(run.head, unusable=None)
        turn.close_letter(event.step)


def _stop_healing(turn: Turn, step: str) -> None:
    letter = turn.run.letters.get(step)
    if letter is None or letter.status != "open" or not letter.heals:
        raise Refused(f"step {step} of run {turn.run.record.id} is not waiting to heal")
    failure = letter.failure
    if letter.port not in turn.ports:
        remedy = f"riel.yaml no longer has the port {letter.port}: restore it, or resume with --newest"
        failure = replace(failure, reason=f"{failure.reason} ({remedy})")
    turn.run.letters.put(step, replace(letter, heals=False, failure=failure, updated_at=turn.now))
    turn.report("parked", step, letter.port, failure.summary, letter.id)


def _apply_verdict(run: Run, letter: DeadLetter, event: Resume) -> None:
    """Stores a person's verdict on the dead letter's doubt. Raises `Refused` if one is missing or not wanted."""
    doubt = run.doubts.get(letter.effect_key or "")
    if event.verdict is not None and doubt is None:
        raise Refused(f"dead letter {letter.id} has no write in doubt; resume it without a verdict")
    if doubt is not None:
        if event.verdict == "landed":
            run.doubts.put(doubt.intent.key, replace(doubt, landed=True, result=event.result))
        elif event.verdict == "resend":
            run.doubts.put(doubt.intent.key, replace(doubt, resend=True))
        elif not (doubt.landed or doubt.resend) and letter.doubt == "unknown":
            raise Refused(
                f"the write of step {event.step} may have landed, and Riel cannot check: "
                "look at the other side, then resume with the verdict `landed` or `resend`"
            )


def _discard(turn: Turn) -> None:
    run = turn.run
    if run.head.outcome not in (None, RunStatus.FAILED):
        raise Refused(f"run {run.record.id} has already ended: it is {run.head.outcome}")
    _close_burst(turn)
    turn.note("discarded")
    turn.abandon_calls_and_timers(lambda intent: intent.purpose != "twin")
    _call_decider(turn, turn.program.decider.discard)
    # A machine ends its own run, and then opens the calls that stop its jobs. A second end would drop those calls.
    if turn.run.head.outcome is not RunStatus.DISCARDED:
        turn.finish(RunStatus.DISCARDED)


def _call_decider(turn: Turn, callback: Callable[..., None], *args: str) -> None:
    """Turns a fault in the decider into a dead letter, so that the fault stops one run and not the worker."""
    try:
        callback(turn, *args)
    except Exception as error:
        turn.dead_letter(WHOLE_RUN, decider_failure(error))
