"""Reads from a run's journal what the run was given from outside: its message, outcomes, arrivals and signals.

A journal stores state, not events, so each of these is worked out from what a turn changed. A call's outcome is the
one that its decider heard, after all retries and checks.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from riel.ports.errors import Failure, Kind
from riel.ports.integrations import START
from riel.ports.records import RunRecord
from riel.ports.values import Json
from riel.ports.waits import Wait
from riel.service.core.calls import STOPPED
from riel.service.core.run import Asked, Doubt, Entry, Head, Input, Intent, Node, Note, Progress
from riel.service.core.turn import IN_FLIGHT
from riel.service.languages.states.routes import INVOKE, NO_BRANCH

_decode = msgspec.json.Decoder(Entry).decode
_TASK_EVENTS = ("LambdaFunction", "Task")
_INVOKE_RESULT = {"ExecutedVersion", "Payload", "SdkHttpMetadata", "SdkResponseMetadata", "StatusCode"}

Outcome = Literal["succeeded", "failed", "unknown"]
"""`unknown` means that the call is still open, was abandoned, or has a result that the journal left out."""


@dataclass(slots=True, eq=False)
class RecordedCall:
    """One call from its opening to its end. A resume, or a machine's Retry, opens another call in the same slot."""

    slot: str
    """See `slot_of`."""
    step: str
    intent: Intent | None
    """None if the call ended in the turn that opened it, unsent, as it does when the port's breaker is open."""
    opened_at: float
    ended_at: float | None = None
    outcome: Outcome = "unknown"
    result: Json = None
    failure: Failure | None = None
    failures: list[Failure] = field(default_factory=list)
    """The errors of the attempts, in order."""
    doubt: Doubt | None = None
    """The doubt that the call left."""
    progress: Progress = field(default_factory=Progress)
    """How far the call had come before the turn that ended it."""
    by_token: bool = False
    """The call gave out a task token, whose answer is a `RecordedSignal`."""

    @property
    def was_in_flight(self) -> bool:
        return self.progress.state in IN_FLIGHT


@dataclass(slots=True, eq=False)
class RecordedWait:
    """A step's wait for an event, a reply or the like. `node` is the step's node once the wait has ended."""

    step: str
    wait: Wait
    began_at: float
    ended_at: float | None = None
    node: Node = field(default_factory=dict)

    @property
    def arrived(self) -> bool:
        return self.node.get("is") == "ok" or "got" in self.node

    @property
    def result(self) -> Json:
        return _result_in(self.node)


class RecordedSignal(msgspec.Struct, frozen=True):
    """What a person, healing or the Step Functions API did to the run."""

    kind: Literal["resume", "decide", "discard", "stop", "redrive", "answer", "heartbeat", "take"]
    step: str = ""
    """The step for a resume or a decision, and the branch for `answer`, `heartbeat` and `take`."""
    data: Json = None
    """A resume has `verdict`, `result`, `message` and perhaps `from`, and a decision has `choice`, `fields` and `by`.

    The others have the payload of their signal.
    """


@dataclass(slots=True)
class RecordedTurn:
    at: float
    started: bool
    """Whether the run had started by the end of this turn."""
    timers: dict[str, float | None]
    """The timers that the turn set or ended."""
    events: list[RecordedCall | RecordedWait | RecordedSignal] = field(default_factory=list)
    """The calls and waits that ended in this turn, and the signals that came."""


@dataclass(slots=True)
class Recording:
    """One stored run. An erased run has only its `record`."""

    record: RunRecord
    input: Input | None = None
    """What the run started with, before any correction."""
    head: Head = field(default_factory=Head)
    turns: list[RecordedTurn] = field(default_factory=list)
    calls: list[RecordedCall] = field(default_factory=list)
    waits: list[RecordedWait] = field(default_factory=list)
    nodes: dict[str, Node] = field(default_factory=dict)
    timers: dict[str, float] = field(default_factory=dict)
    """`head`, `nodes` and `timers` are those of the run's last turn."""
    notes: list[Note] = field(default_factory=list)
    questions: dict[str, Asked] = field(default_factory=dict)

    @property
    def results(self) -> list[tuple[Intent, Json]]:
        """The steps' own calls that succeeded, each with its result."""
        found, sent = [], dict[str, Intent]()
        for call in self.calls:
            # A write that a person says has landed ends in a call that is never sent.
            if (intent := call.intent or sent.get(call.slot)) is not None:
                sent[call.slot] = intent
                if call.outcome == "succeeded" and intent.purpose == "call":
                    found.append((intent, call.result))
        return found


def slot_of(call_id: str, step: str) -> str:
    """Names a call's place in a run, in a way that does not depend on what else the run has done.

    A native call's id is its step's path and role. A machine's is the number of an event, and then its branch.
    """
    number, space, branch = call_id.partition(" ")
    return branch + step if space and number.isdecimal() else call_id


def read_recording(record: RunRecord, journal: Iterable[str]) -> Recording:
    recording = Recording(record)
    if record.erased_at is None:
        reader = _Reader(recording)
        for text in journal:
            reader.read(_decode(text))
        if recording.turns and record.ended_at is not None:
            recording.turns[-1].at = max(recording.turns[-1].at, record.ended_at)
    return recording


class _Reader:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._now = recording.record.received_at
        self._open: dict[str, RecordedCall] = {}
        self._waits: dict[str, RecordedWait] = {}
        self._doubts: dict[str, Doubt] = {}
        self._events: dict[int, Json] = {}
        self._tasks: dict[int, tuple[str, RecordedCall]] = {}
        """The branch and the call that each Task event of a machine's history belongs to, by the event's id."""
        self._activities: dict[int, str] = {}
        """The branch of each event of an activity's task, by the event's id."""

    def read(self, entry: Entry) -> None:
        recording, had_started = self._recording, self._recording.head.started
        self._now = self._time_of(entry)
        recording.head = entry.head or recording.head
        recording.notes += entry.notes
        turn = RecordedTurn(self._now, recording.head.started, entry.timers)
        recording.turns.append(turn)
        if entry.input is not None and not had_started:
            recording.input = entry.input
        _apply(recording.nodes, entry.nodes)
        _apply(recording.timers, entry.timers)
        _apply(self._doubts, entry.doubts)
        _apply(recording.questions, entry.questions)

        self._read_attempts(entry)
        ended, opened = self._read_calls(entry)
        if "tally" in recording.nodes:
            self._read_history(entry, opened, turn)
        else:
            for call in ended:
                self._read_native_outcome(entry, call)
            order = {note.step: place for place, note in enumerate(entry.notes) if note.kind in ("attempt", "check")}
            ended.sort(key=lambda call: (call.outcome == "unknown", order.get(call.step, len(entry.notes))))
        turn.events += [call for call in ended if call not in turn.events]
        self._read_waits(entry, turn)
        self._read_requests(entry, turn, ended)
        for call_id, progress in entry.progress.items():
            if progress is not None and call_id in self._open:
                self._open[call_id].progress = progress

    def _time_of(self, entry: Entry) -> float:
        """An entry has no time of its own, but nearly every entry holds the time of its turn somewhere."""
        if entry.notes:
            return entry.notes[0].at
        timers = self._recording.timers
        times = [each.sent_at or each.held_since or 0.0 for each in entry.progress.values() if each]
        times += [timers[name] for name in entry.timers if name in timers and name not in self._waits and _fires(name)]
        times += [at for name, at in entry.timers.items() if at and (name == "go" or name.endswith(":more"))]
        return max([self._now, *times])

    def _read_attempts(self, entry: Entry) -> None:
        errors = [note for note in entry.notes if note.kind == "attempt" and "error" in note.data]
        for call_id in entry.progress if errors else ():
            call = self._open.get(call_id)
            began = (call.step, call.progress.sent_at) if call and call.was_in_flight else None
            note = next((each for each in errors if (each.step, each.data.get("began")) == began), None)
            if call and note:
                errors.remove(note)
                call.failures.append(msgspec.convert(note.data["error"], Failure))

    def _read_calls(self, entry: Entry) -> tuple[list[RecordedCall], dict[str, RecordedCall]]:
        """Returns the calls that the entry ends, and by id those that it opens."""
        ended, opened = [], {}
        for call_id, intent in entry.intents.items():
            if call_id.startswith("$twin") or self._follows_a_job(call_id, intent):
                continue
            call = self._open.pop(call_id, None)
            if intent is not None or call is None:
                step = intent.step if intent else call_id
                new = opened[call_id] = RecordedCall(slot_of(call_id, step), step, intent, self._now)
                self._recording.calls.append(new)
                if intent is None:
                    call = new
                else:
                    self._open[call_id] = new
            if call is not None:
                call.ended_at = self._now
                call.doubt = self._doubts.get(call.intent.key) if call.intent else None
                ended.append(call)
        return ended, opened

    def _follows_a_job(self, call_id: str, intent: Intent | None) -> bool:
        """A `.sync` Task's job is recorded as one call, from its start to its end, whatever polls lie between."""
        branch = call_id.partition(" ")[2]
        job = self._recording.nodes.get(f"job {branch}")
        is_polled = job is not None and call_id == f"{job['event']} {branch}" and call_id in self._open
        return is_polled or branch == NO_BRANCH

    def _read_native_outcome(self, entry: Entry, call: RecordedCall) -> None:
        path, _, role = call.slot.partition(":")
        node = self._recording.nodes.get(path, {})
        notes = [note for note in entry.notes if note.step == call.step]
        if role == "key":
            repeated = any(note.kind == "repeated" for note in notes)
            if repeated or path in entry.claims:
                call.outcome, call.result = "succeeded", {"done": repeated, "result": _result_in(node)}
        elif call.intent is not None and call.intent.purpose == "cancel":
            call.outcome = "succeeded"
        elif child := next((note.data["run"] for note in notes if note.kind == "child"), None):
            created = (wait := entry.waits.get(path)) is None or wait.kind == "child"
            call.outcome, call.result = "succeeded", {"run": child, "end": 1, "created": created}
        elif role == "settle":
            if (found := next((note.data["found"] for note in notes if "found" in _data(note)), None)) is not None:
                call.outcome, call.result = "succeeded", {"found": found, "result": node.get("got")}
        elif any(map(_shows_success, notes)) or (call.intent is None and _landed_by_verdict(entry, call.slot)):
            call.outcome = "succeeded"
            call.result = node.get("handed") if role else _result_in(node)
        if call.outcome == "unknown" and not call.progress.abandoned:
            if not role and "error" in node and path in entry.nodes:
                call.failure = msgspec.convert(node["error"], Failure)
            elif call.failures:
                call.failure = call.failures[-1]
            elif (letter := entry.letters.get(path)) is not None and letter.status == "open":
                call.failure = letter.failure
            call.outcome = "failed" if call.failure else "unknown"

    def _read_history(self, entry: Entry, opened: dict[str, RecordedCall], turn: RecordedTurn) -> None:
        """Finds a machine's outcomes in its history, where each event names the one before it in its branch."""
        for call_id, call in opened.items():
            number, _, branch = call_id.partition(" ")
            if number.isdecimal():
                self._tasks[int(number)] = branch, call
                call.by_token = bool(self._recording.nodes.get(f"branch {branch}", {}).get("token"))
        for name, node in entry.nodes.items():
            if node is not None and name.startswith("activity "):
                self._activities[node["event"]] = name.partition(" ")[2]
        for note in entry.notes:
            if not note.kind[0].isupper():
                continue
            event = self._events[note.data["id"]] = dict(note.data)
            for name, (earlier, earlier_name) in event.get("same", {}).items():
                event[name] = self._events[earlier][earlier_name]
            if note.kind.startswith("Activity") and event["previous"] in self._activities:
                self._read_activity_event(note.kind, event, turn)
            if not note.kind.startswith(_TASK_EVENTS) or "State" in note.kind:
                continue
            is_first = note.kind.endswith("Scheduled")
            if task := self._tasks.get(event["id"] if is_first else event["previous"]):
                branch, call = self._tasks[event["id"]] = task
                if is_first:
                    call.step, call.slot = note.step or "", branch + (note.step or "")
                else:
                    self._read_task_event(note.kind, event, branch, call, turn)
        for name, at in entry.timers.items():
            if at is not None and name.startswith("heartbeat "):
                turn.events.append(RecordedSignal("heartbeat", name.partition(" ")[2]))
        for call in self._recording.calls[::-1] if "$late" in entry.intents else ():
            if call.slot == "$late" and call.ended_at is not None:
                self._read_native_outcome(entry, call)
                break

    def _read_activity_event(self, kind: str, event: Json, turn: RecordedTurn) -> None:
        branch = self._activities.pop(event["previous"])
        if kind == "ActivityStarted":
            self._activities[event["id"]] = branch
            turn.events.append(RecordedSignal("take", branch, {"by": event.get("workerName")}))
        elif kind in ("ActivitySucceeded", "ActivityFailed"):
            fields = ("output",) if kind == "ActivitySucceeded" else ("error", "cause")
            turn.events.append(RecordedSignal("answer", branch, {name: event.get(name) for name in fields}))

    def _read_task_event(self, kind: str, event: Json, branch: str, call: RecordedCall, turn: RecordedTurn) -> None:
        operation = call.intent.operation if call.intent else ""
        if kind.endswith("Submitted") and operation.endswith(START):
            return
        if kind.endswith("Succeeded") and call.by_token:
            turn.events.append(RecordedSignal("answer", branch, {"output": event.get("output")}))
        elif kind.endswith(("Succeeded", "Submitted")):
            result = event.get("output")
            if operation == INVOKE:
                call.result = {"Payload": result} if kind.startswith("LambdaFunction") else result
            else:
                is_wrapped = isinstance(result, dict) and result.keys() == _INVOKE_RESULT
                call.result = result["Payload"] if is_wrapped else result
            call.outcome = "unknown" if "left_out" in event else "succeeded"
            turn.events.append(call)
        elif kind.endswith(("Failed", "TimedOut")):
            error, cause = event.get("error"), event.get("cause")
            if call.outcome == "unknown" and (call.failures or call.doubt or not call.by_token):
                last = call.failures[-1] if call.failures else Failure(Kind.FATAL, cause or "")
                named = msgspec.structs.replace(last, name=error, detail=cause)
                # The decider recognizes an interrupted call by its exact failure.
                interrupted = call.doubt is not None and call.doubt.failure == STOPPED and cause == STOPPED.reason
                call.outcome, call.failure = "failed", STOPPED if interrupted else named
                turn.events.append(call)
            elif kind.endswith("Failed"):
                turn.events.append(RecordedSignal("answer", branch, {"error": error, "cause": cause}))

    def _read_waits(self, entry: Entry, turn: RecordedTurn) -> None:
        for step, wait in entry.waits.items():
            known = self._waits.get(step)
            if known is not None and wait is not None and wait.arrived:
                continue
            if known is not None:
                known.ended_at, known.node = self._now, self._recording.nodes.get(step, {})
                turn.events.append(self._waits.pop(step))
            if wait is not None:
                self._waits[step] = RecordedWait(step, wait, self._now)
                self._recording.waits.append(self._waits[step])

    def _read_requests(self, entry: Entry, turn: RecordedTurn, ended: list[RecordedCall]) -> None:
        """Adds what people did. A request goes after the outcomes of calls in flight, as it does in a worker."""
        kinds, requests = {note.kind for note in entry.notes}, []
        for note in entry.notes:
            if note.kind == "resumed":
                landed = [call.result for call in ended if call.intent is None and call.outcome == "succeeded"]
                result = landed[0] if landed else _result_in(self._recording.nodes.get(note.step or "", {}))
                data = {"message": entry.input.message if entry.input else None, "result": result, **note.data}
                requests.append(RecordedSignal("resume", note.step or "", data))
            elif note.kind == "decided":
                asked = next(
                    each for each in entry.questions.values() if each and each.step == note.step and each.decision
                )
                requests.append(RecordedSignal("decide", asked.step, msgspec.to_builtins(asked.decision)))
            elif note.kind == "discarded":
                requests.append(RecordedSignal("discard"))
            elif note.kind == "ExecutionAborted" and "discarded" not in kinds:
                requests.append(RecordedSignal("stop", data=note.data))
            elif note.kind == "ExecutionRedriven" and "resumed" not in kinds:
                requests.append(RecordedSignal("redrive", data={"token": None}))
        turn.events += requests


def _apply(state: dict[str, Json], changes: dict[str, Json]) -> None:
    for name, value in changes.items():
        if value is None:
            state.pop(name, None)
        else:
            state[name] = value


def _fires(timer: str) -> bool:
    """A Task's time-outs are moved or cancelled without a note, whereas any other timer that ends so has fired."""
    return not timer.startswith(("heartbeat ", "timeout "))


def _data(note: Note) -> dict[str, Json]:
    return note.data if isinstance(note.data, dict) else {}


def _shows_success(note: Note) -> bool:
    data = _data(note)
    if data.get("purpose") == "twin" or "error" in data or "interrupted" in data:
        return False
    return note.kind == "attempt" or (note.kind == "check" and bool(data.get("found")))


def _landed_by_verdict(entry: Entry, slot: str) -> bool:
    """A step with a `key` takes the verdict a turn after the resume, once it has claimed the key again."""
    if (entry.nodes.get(slot) or {}).get("is") == "ok":
        return True
    return any(note.kind == "resumed" and note.data["verdict"] == "landed" for note in entry.notes)


def _result_in(node: Node) -> Json:
    return node["got"] if "got" in node and node.get("is") != "ok" else node.get("value")
