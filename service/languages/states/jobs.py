"""Follows the job that a `.sync` Task started on AWS. The pause between two polls is a stored timer."""

import msgspec

from riel.ports.errors import PORT_FAULTS, Failure
from riel.ports.integrations import JOB, POLL, ROLE, START, STOP
from riel.ports.values import Json
from riel.service.core.run import Intent
from riel.service.languages.states.execution_state import Branch
from riel.service.languages.states.interpreter import Interpreter
from riel.service.languages.states.routes import NO_BRANCH

_FIRST_PAUSE, _GROWTH, _LONGEST_PAUSE = 1.0, 1.5, 60.0


class Job(msgspec.Struct):
    """A job that is running. It is stored as the node `job BRANCH`."""

    event: int
    """The id of the history event that scheduled the Task."""
    port: str
    action: str
    key: str
    args: dict[str, Json]
    """What the port needs to find the job again."""
    pause: float = _FIRST_PAUSE


class Jobs:
    def __init__(self, execution: Interpreter) -> None:
        self._execution, self._turn, self._stored = execution, execution.turn, execution.stored
        self._stops: list[Intent] = []

    def of(self, branch: Branch) -> Job | None:
        return self._stored.open(f"job {branch.id}", Job)

    def key_suffix(self, branch: Branch) -> str:
        """A job that follows a failed one has a new effect key. With the old token, AWS would return the failed job."""
        failed = self._stored.nodes.get(f"failed jobs {branch.position}")
        return f"~job{failed['count']}" if failed else ""

    def is_running(self, branch: Branch, intent: Intent, result: Json) -> bool:
        """Takes the result of a Task's call, and plans the next poll if the result says that a job is running."""
        if not (intent.operation.endswith((START, POLL)) and isinstance(result, dict) and result.keys() == {JOB}):
            self._stored.drop(f"job {branch.id}")
            return False
        job = self.of(branch)
        if job is None:
            args = result | {name: value for name, value in intent.args.items() if name == ROLE}
            event, action = int(intent.id.partition(" ")[0]), intent.operation.removesuffix(START)
            job = self._stored.add(f"job {branch.id}", Job(event, intent.port, action, intent.key, args))
        branch.call = None
        self._turn.close_letter(branch.position)
        self._execution.sleep(branch, self._turn.now + job.pause)
        job.pause = min(job.pause * _GROWTH, _LONGEST_PAUSE)
        return True

    def poll(self, branch: Branch, job: Job) -> None:
        intent = self._intent(branch, job, branch.id, POLL)
        branch.phase, branch.call = "calling", intent.id
        self._turn.call(intent)

    def parks(self, branch: Branch, intent: Intent, failure: Failure) -> bool:
        """Parks a Task that cannot see its job, and returns whether it did.

        The job may still be running, so a Retry must not start another. A resume polls the same job.
        """
        if not intent.operation.endswith(POLL):
            return False
        if failure.kind not in PORT_FAULTS:
            self._forget(branch)
            return False
        branch.phase, branch.call = "parked", None
        self._turn.dead_letter(branch.position, failure, intent)
        return True

    def give_up(self, branch: Branch) -> None:
        """Plans to stop the job of a Task that has timed out or is aborted, as Step Functions tries to."""
        if job := self.of(branch):
            self._stops.append(self._intent(branch, job, NO_BRANCH, STOP))
            self._turn.cancel_timer(f"wait {branch.id}")
            self._forget(branch)

    def leave_running(self, branch: Branch) -> None:
        """Stops following a job that has answered with its task token."""
        if self.of(branch):
            self._turn.cancel_timer(f"wait {branch.id}")
            self._stored.drop(f"job {branch.id}")

    def send_stops(self) -> None:
        """Opens the planned calls last in a turn, since an execution that ends drops the calls that are open."""
        while self._stops:
            self._turn.call(self._stops.pop())

    def _forget(self, branch: Branch) -> None:
        name = f"failed jobs {branch.position}"
        self._stored.nodes.put(name, {"count": self._stored.nodes.get(name, {}).get("count", 0) + 1})
        self._stored.drop(f"job {branch.id}")

    def _intent(self, branch: Branch, job: Job, owner: str, part: str) -> Intent:
        return Intent(f"{job.event} {owner}", branch.state, job.port, job.action + part, job.args, job.key + part)
