"""The contract between the engine and a flow language.

A `Program` is a compiled flow, its `Decider` holds the language's rules, and a `Turn` is all that the decider may read
and ask for. The three name each other, so they share this module.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, Protocol, TypeAlias

import msgspec
from msgspec.structs import replace

from riel.ports.drawing import Drawing
from riel.ports.errors import PORT_FAULTS, Failure
from riel.ports.intake import Response
from riel.ports.links import ask_link
from riel.ports.map_runs import MapItem
from riel.ports.outbound import Landing
from riel.ports.records import DeadLetter, OutboxEvent, RunStatus, StepKey, Write
from riel.ports.values import Json
from riel.ports.waits import Gather, StoredEvent, Wait, WaitChanges, reply_lane_of
from riel.service.core.events import Resume
from riel.service.core.policy import PortPolicy
from riel.service.core.run import Intent, Note, Progress, Run

IN_FLIGHT = ("sending", "checking")
STOP_CALL = "$stop "
"""The id of a call that cancels the children of one step begins so. Such a call outlives the run's end."""
REDONE_NODE = "$redone"
"""Holds how many `times` the run has gone back, and by path the last of those times at which `steps` were redone."""
PATH_ENDS = re.compile(r"[.\[:]|$")
"""Finds where each enclosing step's path ends, in the name of a step or of a call on its behalf."""


class Turn:
    """One decision about one run. Nothing asked for here happens until the turn's changes are on disk."""

    __slots__ = (
        "closes_burst",
        "has_finished",
        "healing_step",
        "lane_move",
        "link_maker",
        "map_items",
        "new_calls",
        "now",
        "outbox_events",
        "ports",
        "program",
        "random",
        "run",
        "step_keys",
        "touched_waits",
    )

    def __init__(
        self, program: "Program", run: Run, now: float, random: Random, ports: Mapping[str, PortPolicy]
    ) -> None:
        self.program = program
        self.run = run
        self.now = now
        self.random = random
        self.ports = ports
        self.outbox_events: list[OutboxEvent] = []
        self.step_keys: list[StepKey] = []
        """The step keys that this turn releases."""
        self.new_calls: list[str] = []
        """The calls that the decider has just asked for, which the engine has yet to compare with stored doubts."""
        self.healing_step: str | None = None
        """The step that healing is resuming. Its call gets one try."""
        self.touched_waits: WaitChanges | None = None
        """This is None until `wait_changes` is first used, which most turns never do."""
        self.map_items: dict[tuple[int, int], MapItem] = {}
        self.lane_move: Literal["leave", "rejoin"] | None = None
        """Whether the run gives up its place in its lane for a wait, or comes back after the wait."""
        self.closes_burst = False
        self.has_finished = False
        self.link_maker: Callable[[str], str] | None = None
        """A worker makes links for a run's id with real secrets. Other callers get links that lead nowhere."""

    @property
    def wait_changes(self) -> WaitChanges:
        if self.touched_waits is None:
            self.touched_waits = WaitChanges()
        return self.touched_waits

    @property
    def confidential(self) -> bool:
        """A child of a confidential run is confidential too, because its message is the parent's content."""
        parent = self.run.head.parent
        return self.program.confidential or (parent is not None and parent.confidential)

    @property
    def keeps_asked_at(self) -> bool:
        """Whether a reply wait, in this run or in a parent, may need the time of the run's last write."""
        return self.program.awaits_replies or self.run.head.parent is not None

    def new_link(self) -> str:
        run = self.run.record.id
        if self.link_maker is None:
            return ask_link("https://riel.invalid", run, self.random.getrandbits(128))
        return self.link_maker(run)

    # Calls

    def effect_key(self, path: str) -> str:
        """`path` names the step with its item or visit, and ends in `:undo` or the like for a call on its behalf."""
        key = f"{self.run.record.key}:{self.run.record.flow}:{path}"
        if (redone := self.run.nodes.get(REDONE_NODE)) is None:
            return key
        time = max(redone["steps"].get(path[: end.start()], 0) for end in PATH_ENDS.finditer(path))
        return f"{key}@{time}" if time else key

    def writes(self, intent: Intent) -> bool:
        """Returns whether a port's call writes. An operation that is not configured is taken to write."""
        policy = self.ports.get(intent.port)
        operation = policy.operations.get(intent.operation) if policy else None
        return operation is None or operation.writes

    def call(self, intent: Intent) -> None:
        """Opens a call, which ends in a later `call_succeeded` or `call_failed`.

        If an earlier call with this effect key left a doubt, the doubt is settled first.
        """
        self.run.intents.put(intent.id, intent)
        self.run.progress.put(intent.id, Progress(one_try=intent.step == self.healing_step))
        self.new_calls.append(intent.id)

    def settle(self, call_id: str, effect_key: str) -> None:
        """Finds out whether a write in `run.doubts` landed, and never sends it.

        Ends in `doubt_settled`, or in `call_failed` if it cannot be checked.
        """
        doubted = self.run.doubts[effect_key].intent
        self.call(replace(doubted, id=call_id, purpose="settle", retry=(), impatient=False))

    def abandon(self, call_id: str) -> None:
        """Keeps this call's outcome from the decider. A call in flight still ends, and its doubt is kept."""
        run = self.run
        progress = run.progress.get(call_id)
        if progress is None:
            return
        if progress.state in IN_FLIGHT:
            progress.abandoned = True
            run.progress.put(call_id, progress)
        else:
            self.close_call(call_id)

    def wind_down(self, call_id: str) -> bool:
        """Lets no new attempt of this call begin. Returns True if the call thereby ends, with no callback.

        A call in flight, or in a doubt that can be checked, still ends in a callback, so no write goes unrecorded.
        """
        run = self.run
        intent, progress = run.intents[call_id], run.progress[call_id]
        checkable = intent.key in run.doubts and self.doubt_strategy(intent) == "check"
        if not (checkable or progress.state in IN_FLIGHT):
            self.abandon(call_id)
            return True
        progress.one_try = progress.last_check = True
        progress.checked_at = None
        run.progress.put(call_id, progress)
        return False

    def in_flight(self, call_id: str) -> bool:
        progress = self.run.progress.get(call_id)
        return progress is not None and progress.state in IN_FLIGHT

    def close_call(self, call_id: str) -> None:
        """Removes an open call, and adds its attempts to those of its step."""
        run = self.run
        intent, attempts = run.intents[call_id], run.progress[call_id].attempts
        if attempts and intent.purpose == "call":
            run.attempts.put(intent.step, run.attempts.get(intent.step, 0) + attempts)
        run.intents.drop(call_id)
        run.progress.drop(call_id)

    def doubt_strategy(self, intent: Intent) -> Literal["check", "park", "retry"]:
        """Returns what to do when this call's write may have landed."""
        policy = self.ports.get(intent.port)
        operation = policy.operations.get(intent.operation) if policy else None
        if policy is None or operation is None:
            return "park"
        if operation.in_doubt == "check":
            return "check"
        if intent.purpose == "settle":
            return "park"
        doubt = self.run.doubts.get(intent.key)
        if doubt is not None and doubt.failure.was_processed:
            return "park"
        return intent.in_doubt or policy.in_doubt or operation.in_doubt

    # Step keys

    def claim(self, call_id: str, step: str, name: str, key: str) -> None:
        """Takes the hashed `key` of the step called `name`, waiting while another run holds it.

        Ends in `call_succeeded` with `{"done": true, "result": ...}` if the step has already happened, else
        `{"done": false}`; then `release` must follow. A doubt that the last holder left is now in `run.doubts`,
        and `doubted` is its effect key, which the step's call must take over.
        """
        self.call(Intent(call_id, step, "", "claim", {"name": name, "key": key}, key, purpose="claim"))

    def release(self, step: str, name: str, key: str, *, done: bool, result: Json = None, effect_key: str = "") -> None:
        """Records a claimed key as done, or frees it, passing on any doubt about `effect_key`."""
        doubt = self.run.doubts.get(effect_key)
        state: Literal["done", "free", "in_doubt"] = "done" if done else "in_doubt" if doubt else "free"
        record = self.run.record
        self.run.claims.drop(step)
        self.step_keys.append(StepKey(record.flow, key, name, state, f"{record.id} {step}", result if done else doubt))

    # Timers

    def set_timer(self, name: str, at: float) -> None:
        """Asks for `timer_fired`. A time that has passed fires after this commit, which lets other runs go on."""
        self.run.timers.put(name, at)

    def cancel_timer(self, name: str) -> None:
        """Also ends the wait of that name, if there is one."""
        self.run.timers.drop(name)
        if (wait := self.run.waits.get(name)) is not None:
            self.run.waits.drop(name)
            self._touch_lane(wait)

    # Waits and events

    def wait(self, step: str, wait: Wait) -> None:
        """Begins a wait, which ends in `Decider.signal` with the step and the wait, whether or not it has `arrived`."""
        self.run.waits.put(step, wait)
        self.set_timer(step, wait.until)
        self._touch_lane(wait)

    def emit(self, event: StoredEvent) -> None:
        """Stores an event with this turn, unless an event with its name and key is stored already."""
        self.wait_changes.events.append(event)

    def store_map_item(self, item: MapItem) -> None:
        """Stores a row of a Distributed Map with this turn."""
        self.map_items[item.map_run, item.number] = item

    def mark_question(self, at: float) -> None:
        """Records that a write may have reached the sender at this time, so no earlier message can be a reply."""
        if self.keeps_asked_at and at > (self.run.head.asked_at or 0.0):
            self.run.head = replace(self.run.head, asked_at=at)

    def _touch_lane(self, wait: Wait) -> None:
        if wait.kind == "reply":
            self.wait_changes.reply_lanes.add(reply_lane_of(wait))

    # What the run tells the outside

    def respond(self, response: Response) -> None:
        """Sets the answer to the webhook's caller, unless the run has answered already."""
        if self.run.head.response is None:
            self.run.head = replace(self.run.head, response=response)

    def note(self, kind: str, step: str | None = None, data: Json = None) -> None:
        """Adds a line to the run's timeline."""
        self.run.new_notes.append(Note(self.now, kind, step, data))

    def report(
        self, kind: str, step: str | None = None, port: str | None = None, summary: str = "", letter: str = ""
    ) -> None:
        """Adds an outbox event, from which alerts are made."""
        record = self.run.record
        self.outbox_events.append(
            OutboxEvent(kind, self.now, record.flow, record.id, step, port, summary, letter or None)
        )

    def mark_first_error(self, step: str, port: str | None, failure: Failure) -> None:
        """Records and reports the run's first error. The engine does this itself for a failed call."""
        if self.run.record.first_error_at is None:
            self.run.record.first_error_at = self.now
            self.report("first_error", step, port, failure.summary)
            self.outbox_events[-1] = replace(self.outbox_events[-1], error_kind=failure.kind)

    # Dead letters

    def dead_letter(self, step: str, failure: Failure, intent: Intent | None = None, *, parked: bool = True) -> None:
        """Opens a dead letter, whose `step` goes back to `Decider.resume`. Only a `parked` dead letter can heal."""
        port = (intent.port or None) if intent else None
        earlier = self.run.letters.get(step)
        if earlier is not None and earlier.status not in ("open", "retrying"):
            earlier = None
        doubt = self._doubt_of(intent)
        heals = parked and self._port_heals(port) and failure.kind in PORT_FAULTS and doubt != "unknown"
        record = self.run.record
        letter = DeadLetter(
            id=f"{record.id}-{hashlib.sha256(step.encode()).hexdigest()[:10]}",
            run=record.id,
            flow=record.flow,
            step=step,
            failure=failure,
            created_at=earlier.created_at if earlier else self.now,
            updated_at=self.now,
            port=port,
            doubt=doubt,
            heals=heals and not (earlier and earlier.last_try),
            resumes=earlier.resumes if earlier else 0,
            effect_key=intent.key if intent else None,
            parked=parked,
            relapses=earlier.relapses if earlier else 0,
        )
        self.run.letters.put(step, letter)
        self.mark_first_error(step, port, failure)
        kind = "parked" if parked else "failed"
        self.note(kind, step, failure)
        still_healing = earlier is not None and earlier.heals and letter.heals
        if not still_healing:
            self.report(kind, step, port, failure.summary, letter.id)

    def close_letter(self, step: str, status: Literal["resolved", "discarded"] = "resolved") -> None:
        letter = self.run.letters.get(step)
        if letter is not None and letter.status in ("open", "retrying"):
            self.run.letters.put(step, replace(letter, status=status, updated_at=self.now))

    def _port_heals(self, port: str | None) -> bool:
        return port is not None and (port not in self.ports or self.ports[port].heal)

    def _doubt_of(self, intent: Intent | None) -> Literal["checkable", "unknown"] | None:
        if intent is None or intent.key not in self.run.doubts:
            return None
        return "checkable" if self.doubt_strategy(intent) != "park" else "unknown"

    # The SLA, and the end of the run

    def step_succeeded(self, step: str) -> None:
        """Closes the step's dead letter, and stops the SLA's clock if this is `met_by`."""
        record, sla = self.run.record, self.program.sla
        if sla is not None and sla.met_by == step and record.met_at is None:
            record.met_at = self.now
        if self.run.letters:
            self.close_letter(step)

    def exclude_from_sla(self, step: str) -> None:
        """Leaves the run out of the SLA if `met_by` is this step, which a condition has skipped."""
        if self.program.sla is not None and self.program.sla.met_by == step:
            self.run.record.deadline = None

    def finish(self, outcome: RunStatus) -> None:
        """Ends the run and drops its calls and timers. A `failed` run should have a dead letter."""
        run = self.run
        self.abandon_calls_and_timers(
            lambda intent: intent.purpose not in ("late", "twin") and not intent.id.startswith(STOP_CALL)
        )
        run.head = replace(run.head, outcome=outcome)
        run.record.ended_at, self.has_finished = self.now, True
        sla = self.program.sla
        if sla is not None and sla.met_by is None and outcome is RunStatus.SUCCEEDED:
            run.record.met_at = self.now
        for step, letter in list(run.letters.items()):
            if outcome is not RunStatus.FAILED or letter.status == "retrying":
                self.close_letter(step, "discarded" if outcome is RunStatus.DISCARDED else "resolved")
            elif letter.heals and letter.status == "open":
                run.letters.put(step, replace(letter, heals=False, updated_at=self.now))
        if outcome is not RunStatus.FAILED:
            for doubt in run.doubts.values():
                self.report("doubt_left", doubt.intent.step, doubt.intent.port, doubt.failure.summary)

    def abandon_calls_and_timers(self, selected: Callable[[Intent], bool]) -> None:
        for intent in list(self.run.intents.values()):
            if selected(intent):
                self.abandon(intent.id)
        for name in list(self.run.timers):
            self.cancel_timer(name)


StepStatus: TypeAlias = Literal[
    "pending", "running", "waiting", "ok", "parked", "failed", "skipped", "ignored", "substituted", "undone"
]


@dataclass(slots=True)
class StepView:
    """A step as the API, the console and the command line show it."""

    status: StepStatus
    attempts: int = 0
    error: Failure | None = None
    args: Json = None
    result: Json = None
    remark: str | None = None
    """A remark says, for example, why the step was skipped, or that a rollback had no undo for it."""


class Redo(msgspec.Struct, frozen=True):
    """How a resume goes back over finished steps: the writes that it makes `again`, and those that are `kept`."""

    again: list[Write]
    kept: list[Write]
    resume: Callable[[Turn], None]
    """Takes the place of `Decider.resume`."""


class Decider(Protocol):
    """The rules of one flow version. It keeps no state of its own, does no I/O, and acts only through the turn.

    Retries, breakers and doubt are dealt with before the decider hears of a call.
    """

    def start(self, turn: Turn) -> None: ...

    def call_succeeded(self, turn: Turn, intent: Intent, result: Json) -> None: ...

    def call_failed(self, turn: Turn, intent: Intent, failure: Failure) -> None:
        """Retries have ended. `intent.key in turn.run.doubts` says whether the write may have landed."""

    def doubt_settled(self, turn: Turn, intent: Intent, landing: Landing) -> None:
        """Receives the answer to `Turn.settle`."""

    def timer_fired(self, turn: Turn, name: str) -> None: ...

    def signal(self, turn: Turn, name: str, payload: Json) -> None:
        """Receives a `Signal`, or the end of a `Turn.wait`.

        Raises `Refused`, before any change, if the run does not wait for the signal or a message is not its reply.
        """

    def resume(self, turn: Turn, step: str) -> None:
        """Tries a dead letter's step again, rendering it anew: the message or the flow version may have changed."""

    def plan_redo(self, turn: Turn, event: Resume) -> Redo:
        """Plans a resume that has `start_at` or a corrected message, while the run still has its old message.

        Changes nothing, and raises `Refused` if the run cannot go back.
        """

    def expire(self, turn: Turn) -> None:
        """`expires_after` has passed, perhaps before `start`. The run must end `failed`, with a dead letter."""

    def discard(self, turn: Turn) -> None:
        """A person ended the run. Its calls and timers are already dropped; only mark the steps."""

    def succeeded_after_discard(self, turn: Turn, intent: Intent, result: Json) -> None:
        """A call that was in flight when a person ended the run has succeeded. Only mark its step."""

    def decided(self, turn: Turn, step: str) -> None:
        """A person has answered the step's question, and the decision is in `run.questions`."""

    def result(self, run: Run) -> Json:
        """Returns what a run that has ended well gives to its parent."""

    def timed_waits(self, run: Run) -> Iterable[tuple[Literal["timer", "event", "retry"], str, float]]:
        """Returns the kind, step and end of each wait that is only a timer."""

    def steps(self, run: Run) -> dict[str, StepView]:
        """Returns every step by name, in the flow's order."""

    def drawing(self) -> Drawing: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Sla:
    """A flow's deadline. `within` and `warn_after` are seconds from the message's arrival."""

    within: float
    target: float = 0.95
    met_by: str | None = None
    """The step that meets the SLA. With None, the run's success meets it."""
    warn_after: float
    on_late: Callable[[Turn], Intent] | None = None
    """Renders the late notice, with purpose `late`. Raises `CallError` if a template fails."""


@dataclass(frozen=True, slots=True)
class Use:
    """A call that a flow can make. An argument that is only known at run time is None."""

    step: str
    port: str
    operation: str
    args: dict[str, Json]


@dataclass(frozen=True, slots=True, kw_only=True)
class Program:
    """One version of a flow, compiled: its decider, and the settings that flows of every language share."""

    name: str
    version: str
    """A hash of the source."""
    source: Json
    """All that is needed to compile the flow again. The source is stored, so it omits the trigger and its secrets."""
    decider: Decider
    sla: Sla | None = None
    expires_after: float | None = None
    confidential: bool = False
    responds: bool = False
    uses: Sequence[Use] = ()
    awaits_replies: bool = False
    returns: bool = True
    """False if every run of the flow gives null to its parent."""
    describe_end: Callable[[Turn], Json] | None = None
    """Adds to what a run that has ended tells its parent."""
    cancels_started_children: bool = True
    """False if cancelling a run leaves the children that it does not wait for."""
    gather: Gather | None = None
    gather_by: Callable[[Mapping[str, Json]], Json] | None = None
    """Works out `gather.by` from `message` and `headers`."""
