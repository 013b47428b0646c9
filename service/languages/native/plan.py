"""The graph of one `steps` block: what each step waits for, and what it may therefore read."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import msgspec

from riel.service.core.faults import Fault
from riel.service.languages.native.schema import Handler, StepSpec

Path = tuple[str | int, ...]
_MAX_HINTS = 20
"""Each "did you mean" hint costs a pass over every name, so only this many faults get a hint."""


class Links(msgspec.Struct, frozen=True):
    """The steps of the same block that one step waits for."""

    needs: tuple[str, ...] = ()
    needs_any: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()
    """If no needs are written, this is the step above, then the steps reached by passing over it, nearest first."""

    @property
    def awaited(self) -> tuple[str, ...]:
        """The steps that have always ended before this one starts."""
        return self.needs + self.needs_any + self.follows[:1]

    @property
    def watched(self) -> tuple[str, ...]:
        """The steps whose end can let this one start."""
        return self.needs + self.needs_any + self.follows


class Plan:
    """The graph of one block. `path` leads to the block in the file; `outer` is the enclosing plan and step."""

    def __init__(
        self, steps: Mapping[str, StepSpec], path: Path = ("steps",), outer: "tuple[Plan, str] | None" = None
    ) -> None:
        self.steps = steps
        self.path = path
        self.outer = outer
        self.prefix: str = f"{outer[0].prefix}{outer[1]}." if outer else ""
        """The prefix and a step's name make the name that runs report."""
        self.faults: list[Fault] = []
        """This block's unknown needs and its first cycle."""
        self._names = list(steps)
        self._positions = {name: position for position, name in enumerate(steps)}
        self.links = {name: self._link(name) for name in steps}
        self.order = self._sort()
        """Each step comes after the steps that it waits for. With a cycle, this is the written order."""
        self.nested = {
            name: Plan(step.steps, (*path, name, "steps"), (self, name)) for name, step in steps.items() if step.steps
        }

    def walk(self) -> Iterator["Plan"]:
        """Yields this plan and every plan nested in it."""
        yield self
        for plan in self.nested.values():
            yield from plan.walk()

    def ancestors(self, name: str) -> list[str]:
        """Returns the steps of this block that have ended before `name` starts."""
        return [other for other in self.steps if self._precedes(other, name)]

    def can_read(self, name: str, other: str) -> bool:
        """Returns whether `steps.OTHER`, written in the step `name`, means a step that has ended by then."""
        if other in self.steps:
            return self._precedes(other, name)
        return self.outer is not None and self.outer[0].can_read(self.outer[1], other)

    def _precedes(self, earlier: str, later: str) -> bool:
        return bool(self._ancestor_bits[later] >> self._positions[earlier] & 1)

    @cached_property
    def _ancestor_bits(self) -> dict[str, int]:
        """Holds each step's ancestors as one bit for each position, which keeps a long flow's table small."""
        bits = dict.fromkeys(self.steps, 0)
        for name in self.order:
            for need in self.links[name].awaited:
                bits[name] |= bits[need] | 1 << self._positions[need]
        return bits

    def _link(self, name: str) -> Links:
        step = self.steps[name]
        if _names_its_needs(step):
            return Links(self._known(name, "needs", step.needs), self._known(name, "needs_any", step.needs_any))
        follows = []
        for position in reversed(range(self._positions[name])):
            follows.append(self._names[position])
            above = self.steps[follows[-1]]
            # A plain step that got as far as its `when` has already waited for the one above it.
            if not (_may_be_passed_over(above) and (above.always or _names_its_needs(above))):
                break
        return Links(follows=tuple(follows))

    def _known(self, name: str, key: str, needs: list[str] | None) -> tuple[str, ...]:
        for position, need in enumerate(needs or ()):
            if need not in self.steps:
                close = get_close_matches(need, self._names, n=1) if len(self.faults) < _MAX_HINTS else []
                hint = f"; did you mean {close[0]!r}?" if close else ""
                place = " in the same `steps` block" if self.outer else ""
                message = f"{name!r} needs {need!r}, but there is no such step{place}{hint}"
                self.faults.append(Fault((*self.path, name, key, position), message))
        return tuple(need for need in dict.fromkeys(needs or ()) if need in self.steps)

    def _sort(self) -> list[str]:
        try:
            graph = {name: links.watched for name, links in self.links.items()}
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle: list[str] = error.args[1][::-1]
            message = f"these steps wait for each other in a cycle: {' -> '.join(cycle)}"
            if any(self.links[name].follows for name in cycle):
                message += " (a step with no `needs` follows the one above)"
            self.faults.append(Fault((*self.path, cycle[0]), message))
            return self._names


def _names_its_needs(step: StepSpec) -> bool:
    return step.needs is not None or step.needs_any is not None


def _may_be_passed_over(step: StepSpec) -> bool:
    directive = step.on_error.then if isinstance(step.on_error, Handler) else step.on_error
    return step.when is not None or directive == "ignore"
