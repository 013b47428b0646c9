"""Checks each step of a native flow: its needs, its calls and its expressions."""

from collections.abc import Iterator
from functools import partial

import msgspec

from riel.service.config.calls import PortPolicies, check_call
from riel.service.config.findings import KeyPath, unknown
from riel.service.config.templates import NATIVE_NAMES, VisibleNames, check_braces, check_templates, templates_in
from riel.service.core.faults import Fault
from riel.service.languages.common.schema import CallSpec
from riel.service.languages.native.plan import Plan
from riel.service.languages.native.schema import Handler, MissingCall, Resume, StepSpec, Until


class PlannedStep(msgspec.Struct, frozen=True):
    """A step of a native flow, together with the plan of the block that holds it."""

    plan: Plan
    name: str

    @property
    def spec(self) -> StepSpec:
        return self.plan.steps[self.name]

    @property
    def path(self) -> KeyPath:
        return (*self.plan.path, self.name)

    @property
    def full_name(self) -> str:
        return self.plan.prefix + self.name

    @property
    def lineage(self) -> list["PlannedStep"]:
        """The lineage is this step and then each step that it is nested in."""
        return [self, *(PlannedStep(*self.plan.outer).lineage if self.plan.outer else ())]

    @property
    def inner(self) -> list["PlannedStep"]:
        return steps_of(self.plan.nested[self.name]) if self.name in self.plan.nested else []

    def placeholders(self) -> Iterator[tuple[KeyPath, str]]:
        """Yields the place and the text of each placeholder that this step is, or has in its handler."""
        if self.spec.placeholder is not None:
            yield self.path, self.spec.placeholder
        for index, call in enumerate(self.spec.on_error.do if isinstance(self.spec.on_error, Handler) else ()):
            if isinstance(call, MissingCall):
                yield (*self.path, "on_error", "do", index), call.placeholder

    def follows(self, other: "PlannedStep") -> bool:
        """Tells whether `other` has ended before this step starts."""
        other_names = {step.plan: step.name for step in other.lineage}
        own = next(step for step in self.lineage if step.plan in other_names)
        return own.plan.can_read(own.name, other_names[own.plan])


def steps_of(plan: Plan) -> list[PlannedStep]:
    return [PlannedStep(block, name) for block in plan.walk() for name in block.steps]


def check_steps(plan: Plan, ports: PortPolicies) -> Iterator[Fault]:
    for block in plan.walk():
        yield from block.faults
    for step in steps_of(plan):
        yield from _check_step(step, ports)


def check_side_call(call: CallSpec, at: KeyPath, visible: VisibleNames, ports: PortPolicies) -> Iterator[Fault]:
    """Checks a call that is no step of its own: an undo, a handler's call or an SLA's `on_late`."""
    yield from check_call(ports, call.call, call.args, at)
    yield from check_templates(call.args, (*at, "with"), visible)


def _check_step(step: PlannedStep, ports: PortPolicies) -> Iterator[Fault]:
    spec, at = step.spec, step.path
    names = _names_within(step.lineage)
    before = VisibleNames(names, partial(_why_unreadable, step, False))
    after = VisibleNames(names | {"result"}, partial(_why_unreadable, step, True))
    if spec.call:
        yield from check_call(ports, spec.call, spec.args, at)
    inputs = {
        "with": spec.args,
        "set": spec.value,
        "wait": spec.wait.model_dump() if isinstance(spec.wait, Until) else spec.wait,
        "respond": spec.respond and spec.respond.model_dump(),
        "wait_for": spec.wait_for and {"key": spec.wait_for.key},
        "emit": spec.emit and spec.emit.model_dump(),
        "ask": spec.ask and {"text": spec.ask.text},
        "when": spec.when,
        "key": spec.key,
    }
    yield from check_templates(inputs, at, before)
    yield from check_braces(spec.key, (*at, "key"))
    if spec.wait_for:
        with_reply = VisibleNames(names | {"reply"}, before.why_unreadable)
        yield from check_templates(spec.wait_for.reply, (*at, "wait_for", "reply"), with_reply)
    if spec.ask:
        yield from _check_via(
            spec.ask.via, (*at, "ask", "via"), VisibleNames(names | {"link"}, before.why_unreadable), ports
        )
    outside = VisibleNames(_names_within(step.lineage[1:]), before.why_unreadable)
    yield from check_templates(spec.for_each, (*at, "for_each"), outside)
    outputs = {
        "expect": [each.model_dump() for each in spec.expect],
        "repeat": spec.repeat and {"while": spec.repeat.condition},
    }
    yield from check_templates(outputs, at, after)
    if spec.undo:
        yield from check_side_call(spec.undo, (*at, "undo"), after, ports)
    yield from _check_on_error(spec, (*at, "on_error"), after, ports)


def _check_via(via: CallSpec, at: KeyPath, visible: VisibleNames, ports: PortPolicies) -> Iterator[Fault]:
    yield from check_side_call(via, at, visible, ports)
    if not any("link" in text for _, text in templates_in(via.args)):
        yield Fault(at, "does not send `{{ link }}`, so only an operator could decide", warning=True)


def _check_on_error(spec: StepSpec, at: KeyPath, after: VisibleNames, ports: PortPolicies) -> Iterator[Fault]:
    directive = spec.on_error
    if isinstance(directive, Handler):
        for index, call in enumerate(directive.do):
            if isinstance(call, CallSpec):
                yield from check_side_call(call, (*at, "do", index), after, ports)
        directive, at = directive.then, (*at, "then")
    if isinstance(directive, Resume):
        yield from check_templates(directive.resume, (*at, "resume"), after)


def _names_within(steps: list[PlannedStep]) -> set[str]:
    """Returns the names that an expression can use inside all of these steps."""
    names = set(NATIVE_NAMES)
    for step in steps:
        names |= {"item", "index"} if step.spec.for_each is not None else set()
        names |= {"previous", "index"} if step.spec.repeat else set()
    return names


def _why_unreadable(step: PlannedStep, has_run: bool, other: str) -> str | None:
    """Returns why `step` cannot read the result of the step `other`, or None if there is nothing to report."""
    if step.plan.can_read(step.name, other):
        return None
    if has_run and other in (step.name, *(step.spec.steps or ())):
        return None
    sibling = next((each for each in step.lineage if other in each.plan.steps), None)
    if sibling is None:
        return unknown("step", other, (name for each in step.lineage for name in each.plan.steps))
    if sibling.name == other:
        return f"the step {other!r} is read before it has ended"
    miswired = (str(fault.path[len(sibling.plan.path)]) for fault in sibling.plan.faults)
    if any(name == sibling.name or sibling.plan.can_read(sibling.name, name) for name in miswired):
        return None  # The needs that lead here are already reported as wrong.
    return f"the step {other!r} is used, but is not among the needs of {sibling.name!r}; add it to `needs`"
