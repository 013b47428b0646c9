"""The processor time and the memory that one turn may use.

A decider asks the budget when to yield, and reads no clock itself. The budget decides only where work is cut into
turns, never what the work gives. Without a budget, as in tests and simulations, a turn is bounded by counts alone.
"""

from collections.abc import Callable
from contextvars import ContextVar

import msgspec

from riel.ports.support.memory import MIB, parsed_size
from riel.ports.values import Json

LONGEST_STEP = 10.0
LONG_TEXT = 1024
_BUILT_PER_TURN = 4 * MIB
_encode = msgspec.json.Encoder().encode


class Retake(BaseException):
    """The turn cannot go on here or now. Its changes are dropped, and it is taken again.

    This is not an `Exception`, so that no decider takes it for a fault of the run.
    """


class OverBudget(Exception):
    """The run has passed a limit, and parks whatever its `on_error` says."""


class Budget:
    __slots__ = (
        "_has_worked",
        "_max_size",
        "_restarted",
        "_slice",
        "_started",
        "built",
        "retake_after",
        "run_size",
        "stopwatch",
    )

    def __init__(
        self, stopwatch: Callable[[], float], time_slice: float, retake_after: float | None, max_size: float
    ) -> None:
        self.stopwatch = stopwatch
        self._started = stopwatch()
        self._slice = time_slice
        self._max_size = max_size
        self._has_worked = self._restarted = False
        self.retake_after = retake_after
        """The seconds after which an expression is interrupted, or None to let it end."""
        self.run_size = 0
        self.built = 0
        """The memory that the values of this turn will take, each counted as a copy of its own."""

    def restart_once(self) -> None:
        """Starts the time again, for the last part of the turn, which cannot be retaken."""
        if not self._restarted:
            self._started, self.retake_after, self._restarted = self.stopwatch(), None, True

    def elapsed(self) -> float:
        return self.stopwatch() - self._started

    def should_yield(self) -> bool:
        """Answers before each step. The first step of a turn always starts, so that every turn makes progress."""
        if self.run_size + self.built > self._max_size:
            raise self._too_large()
        if not self._has_worked:
            self._has_worked = True
            return False
        return self.built > _BUILT_PER_TURN or self.stopwatch() - self._started > self._slice

    def check_time(self) -> None:
        """Is called between the operations of an expression, which cannot yield."""
        elapsed = self.stopwatch() - self._started
        if self.retake_after is not None and elapsed > self.retake_after:
            raise Retake
        if elapsed > LONGEST_STEP:
            raise OverBudget(f"the expressions of one step take longer than the limit of {LONGEST_STEP:g}s together")

    def charge(self, value: Json) -> None:
        """Counts a value before the run keeps it. Every part of the value has been counted, so it can be encoded."""
        try:
            self.built += len(value) if type(value) is str else parsed_size(_encode(value))
        except (ValueError, TypeError):
            return  # Whatever uses the value reports that it is not JSON.
        if self.run_size + self.built > self._max_size:
            raise self._too_large()
        self.check_time()

    def _too_large(self) -> OverBudget:
        return OverBudget(
            f"the run would outgrow the limit of {self._max_size / MIB:g} MiB of memory; "
            "keep less in its steps, or raise `max_run_size`"
        )


current_budget: ContextVar[Budget | None] = ContextVar("budget", default=None)


def should_yield() -> bool:
    budget = current_budget.get()
    return budget is not None and budget.should_yield()


def charged(value: Json) -> Json:
    """Charges a list, an object or a long text to the turn, and returns it."""
    kind = type(value)
    if (len(value) > LONG_TEXT if kind is str else kind is dict or kind is list) and (budget := current_budget.get()):
        budget.charge(value)
    return value
