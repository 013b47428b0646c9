"""Implements the engine's `Decider` for a state machine."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from msgspec.structs import replace

from riel.ports.drawing import Drawing
from riel.ports.errors import Failure, Refused, RielError
from riel.ports.map_runs import MAP_STATE_HEADER
from riel.ports.outbound import Landing
from riel.ports.values import Json
from riel.ports.waits import Wait
from riel.service.core.engine import decide
from riel.service.core.events import Resume
from riel.service.core.outcomes import DONE_AFTER_DISCARD
from riel.service.core.run import Intent, Run
from riel.service.core.turn import Redo, StepView, Turn, Use
from riel.service.languages.states import redoing
from riel.service.languages.states.checks import describe_fault, read_machine
from riel.service.languages.states.child_executions import is_answered_by_riel
from riel.service.languages.states.distributed_map import update_map_run
from riel.service.languages.states.errors import TIMEOUT, StateError
from riel.service.languages.states.execution import Execution
from riel.service.languages.states.execution_ends import describe_end
from riel.service.languages.states.execution_state import Branch, ExecutionState
from riel.service.languages.states.functions import Functions
from riel.service.languages.states.machine import Machine
from riel.service.languages.states.map_fields import s3_calls
from riel.service.languages.states.routes import NO_BRANCH, Ports, aws_port, carrier
from riel.service.languages.states.settings import FunctionMapping
from riel.service.languages.states.views import draw_machine, step_views, timed_waits, why_not_redrivable


class MachineDecider:
    """Passes each of the engine's events to a new `Execution`. `lifetime` caps the machine's TimeoutSeconds."""

    def __init__(
        self,
        name: str,
        definition: Json,
        functions: Mapping[str, FunctionMapping],
        timezone: str,
        lifetime: float | None,
    ) -> None:
        self._machine, faults = read_machine(definition)
        if errors := [describe_fault(fault) for fault in faults if not fault.warning]:
            raise RielError(f"machine {name}: {'; '.join(errors)}")
        if lifetime is not None:
            self._machine = dataclasses.replace(self._machine, timeout=min(self._machine.timeout or lifetime, lifetime))
        maps = (state.name for state in self._machine.states.values() if state.distributed)
        self._processors = {state: self._machine.inside(state) for state in maps}
        self._name = name
        self._functions = Functions(functions, timezone)

    def uses(self) -> list[Use]:
        tasks = (state for state in self._machine.states.values() if state.resource)
        return [use for task in tasks if (use := self._functions.use(task.name, task.function_names))]

    def carried_uses(self, ports: Ports) -> list[Use]:
        """Returns the calls of the Tasks that ports carry with no mapping, as far as those are known before a run."""
        tasks = (each for each in self._machine.states.values() if not self._functions.use("", each.function_names))
        carried = (task for task in tasks if task.resource and not is_answered_by_riel(task.resource))
        found = ((task.name, task.resource and carrier(ports, task.resource, task.request)) for task in carried)
        uses = [Use(step, *call, {}) for step, call in found if call]
        for state in self._machine.states.values():
            for _, _, call in s3_calls(state.distributed) if state.distributed else ():
                if port := aws_port(ports, call):
                    uses.append(Use(state.name, port, call, {}))
        return uses

    def start(self, turn: Turn) -> None:
        execution = self._execution(turn)
        execution.advance(execution.begin)

    def call_succeeded(self, turn: Turn, intent: Intent, result: Json) -> None:
        execution = self._execution(turn)
        _in_branch(
            execution, intent.id, lambda branch: execution.work_of(branch).call_succeeded(branch, intent, result)
        )

    def call_failed(self, turn: Turn, intent: Intent, failure: Failure) -> None:
        if intent.id.endswith(f" {NO_BRANCH}"):
            turn.report("dropped", intent.step, intent.port, f"its job could not be stopped: {failure.summary}")
            return
        execution = self._execution(turn)
        _in_branch(execution, intent.id, lambda branch: execution.work_of(branch).call_failed(branch, intent, failure))

    def doubt_settled(self, turn: Turn, intent: Intent, landing: Landing) -> None:
        """A machine has no rollback, so it never asks for a doubt to be settled."""

    def timer_fired(self, turn: Turn, name: str) -> None:
        """A timer's stored name starts with its kind.

        `go` continues work that was too much for one turn, and `deadline` is the machine's time-out. `wait`, `timeout`,
        `heartbeat` and `untaken` are followed by the id of their branch.
        """
        execution, kind = self._execution(turn), name.partition(" ")[0]
        if kind == "go":
            execution.advance(lambda: None)
        elif kind == "deadline":
            execution.advance(lambda: execution.halt("TIMED_OUT", StateError(TIMEOUT, None)))
        elif kind == "wait":
            _in_branch(execution, name, execution.wake)
        else:
            _in_branch(execution, name, lambda branch: execution.tasks.timed_out(branch, kind))

    def signal(self, turn: Turn, name: str, payload: Json) -> None:
        """Handles a signal from the Step Functions API, or the end of a child.

        `stop` carries `error` and `cause`. `redrive` carries the client's `token`. `heartbeat` carries a task's
        `token`, and `answer` carries that and either `output`, or `error` and `cause`. `take` carries the `token`
        of an activity's task, and the name of the worker `by` which it is taken. `update_map_run` carries a Map
        Run's `number` and its new limits. The end of a wait for a child is named by the state's position.
        """
        execution = self._execution(turn)
        if isinstance(payload, Wait):
            branch_id = name[: name.rfind("/") + 1]
            _in_branch(
                execution, f" {branch_id}", lambda branch: execution.work_of(branch).child_ended(branch, name, payload)
            )
        elif name == "update_map_run":
            execution.advance(lambda: update_map_run(execution, payload))
        elif name == "stop":
            if turn.run.head.outcome is None:
                error = StateError(payload.get("error"), payload.get("cause"))
                execution.advance(lambda: execution.halt("ABORTED", error))
        elif name == "redrive":
            if payload["token"] is None or payload["token"] != execution.stored.summary.redrive_token:
                self._redrive(turn, payload["token"])
        elif name == "heartbeat":
            execution.tasks.heartbeat(execution.tasks.branch_waiting_for(payload["token"]))
        elif name == "take":
            holder, activities = execution.tasks.branch_waiting_for(payload["token"]), execution.tasks.activities
            activities.check_untaken(holder)
            execution.advance(lambda: activities.take(holder, payload["by"]))
        elif name == "answer":
            holder = execution.tasks.branch_waiting_for(payload["token"])
            execution.advance(
                lambda: execution.errors.guard(holder, lambda branch: execution.tasks.answered(branch, payload))
            )
        else:
            raise Refused(f"a state machine takes no signal named {name!r}")

    def resume(self, turn: Turn, step: str) -> None:
        """Attempts the Task that is parked at `step` again, or else redrives the whole execution."""
        execution = self._execution(turn)
        summary = execution.stored.summary

        def restart() -> None:
            root = execution.root()
            for branch in execution.stored.unfinished(root):
                if branch.phase == "parked" and not branch.stopped and branch.position == step:
                    branch.phase = "attempt"
                    execution.schedule(branch)
                    return
            if summary.status == "RUNNING":
                # A fault of Riel's own stopped the run, perhaps halfway through a state.
                execution.stop(root)
            _record_redrive(execution)
            execution.begin()

        execution.advance(restart)

    def plan_redo(self, turn: Turn, event: Resume) -> Redo:
        again, kept, go_back = redoing.plan(turn, self._machine_of(turn.run), event)

        def resume(turn: Turn) -> None:
            if go_back is None:
                return self.resume(turn, event.step)
            execution = self._execution(turn)

            def restart() -> None:
                go_back(execution)
                _record_redrive(execution)
                execution.begin()

            return execution.advance(restart)

        return Redo(again, kept, resume)

    def expire(self, turn: Turn) -> None:
        execution = self._execution(turn)
        error = StateError(TIMEOUT, "The execution ran out of time (expires_after).")
        execution.advance(lambda: execution.halt("TIMED_OUT", error))

    def discard(self, turn: Turn) -> None:
        execution = self._execution(turn)
        if execution.stored.summary.status == "RUNNING":
            execution.advance(lambda: execution.halt("ABORTED", StateError(None, None)))

    def succeeded_after_discard(self, turn: Turn, intent: Intent, result: Json) -> None:
        stored = ExecutionState(turn.run)
        step = stored.step(intent.step)
        step.status, step.error, step.result, step.remark = "ok", None, result, DONE_AFTER_DISCARD
        stored.save()

    def decided(self, turn: Turn, step: str) -> None:
        """A machine asks no questions."""

    def result(self, run: Run) -> Json:
        return ExecutionState(run).summary.output

    def describe_end(self, turn: Turn) -> Json:
        return describe_end(self._machine, turn)

    def timed_waits(self, run: Run) -> Iterable[tuple[Literal["timer", "event", "retry"], str, float]]:
        return timed_waits(self._machine, run)

    def steps(self, run: Run) -> dict[str, StepView]:
        return step_views(self._machine_of(run), run)

    def drawing(self) -> Drawing:
        return draw_machine(self._name, self._machine)

    def _execution(self, turn: Turn) -> Execution:
        return Execution(self._machine_of(turn.run), self._functions, turn)

    def _machine_of(self, run: Run) -> Machine:
        """A child of a Distributed Map runs only the Map's processor."""
        state = run.input.headers.get(MAP_STATE_HEADER)
        return self._machine if state is None else self._processors.get(state) or self._machine.inside(state)

    def _redrive(self, turn: Turn, token: str | None) -> None:
        """Resumes the dead letter if there is one. An aborted execution has none, and is opened again here."""
        run = turn.run
        if reason := why_not_redrivable(run):
            raise Refused(reason)
        if letter := next((each for each in run.letters.values() if each.status == "open"), None):
            # As for a Retry: a call that was answered with an error may be made again.
            doubt = run.doubts.get(letter.effect_key or "")
            answered = doubt is not None and letter.doubt == "unknown" and doubt.failure.status is not None
            decide(turn, Resume(letter.step, "resend" if answered else None))
        else:
            run.head = replace(run.head, started=True, outcome=None)
            run.record.ended_at, run.behind = None, run.record.order_by is not None
            self.resume(turn, "")
        run.nodes.put("summary", run.nodes["summary"] | {"redrive_token": token})


def _record_redrive(execution: Execution) -> None:
    summary = execution.stored.summary
    summary.status, summary.error, summary.cause, summary.stopped_at = "RUNNING", None, None, None
    summary.redrives, summary.redriven_at = summary.redrives + 1, execution.turn.now
    execution.history.add("ExecutionRedriven", redriveCount=summary.redrives)


def _in_branch(execution: Execution, name: str, action: Callable[[Branch], None]) -> None:
    """Runs `action` on the branch of a call or a timer, whose `name` ends in the branch's id."""
    branch = execution.stored.branch(name.partition(" ")[2])
    if branch is not None and not branch.stopped:
        execution.advance(lambda: execution.errors.guard(branch, action))
