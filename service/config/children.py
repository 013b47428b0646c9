"""Checks the flows of a project against each other: children, cycles, and the roots of reply waits."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import msgspec

from riel.service.config.findings import unknown
from riel.service.config.steps import PlannedStep
from riel.service.core.faults import Fault
from riel.service.languages.native.plan import Plan
from riel.service.languages.native.schema import FlowSpec, Handler


class PlannedFlow(msgspec.Struct, frozen=True):
    spec: FlowSpec
    plan: Plan
    steps: Sequence[PlannedStep]


def check_children(flows: Mapping[str, PlannedFlow], names: Collection[str] | None) -> Iterator[tuple[str, Fault]]:
    """Yields each fault with the name of its flow. `names` has the state machines too, and is None for a lone file."""
    for name, flow in flows.items():
        for step in flow.steps:
            if step.spec.child is not None and names is not None and step.spec.child not in names:
                yield name, Fault((*step.path, step.spec.kind), unknown("flow", step.spec.child, names))
        waits = [step for step in flow.steps if step.spec.wait_for and step.spec.wait_for.event is None]
        may_be_a_child = names is None and flow.spec.trigger is None
        for root in _roots_without_order(name, flows)[:1] if waits and not may_be_a_child else ():
            whose = "the flow's `order_by`" if root == name else f"the `order_by` of the root flow {root}"
            message = f"a wait for a reply needs {whose}, which says whose message can be the reply"
            yield from ((name, Fault((*step.path, "wait_for", "reply"), message)) for step in waits)
    yield from _endless_cycle(flows)


def _roots_without_order(name: str, flows: Mapping[str, PlannedFlow]) -> list[str]:
    """Returns the flows that can be the root of a run of this flow, but have no `order_by` for its replies."""
    parents = defaultdict(set)
    for parent, flow in flows.items():
        for step in flow.steps:
            parents[step.spec.child].add(parent)
    above, latest = set[str](), parents[name]
    while latest:
        above |= latest
        latest = {parent for each in latest for parent in parents[each]} - above
    roots = [each for each in above if flows[each].spec.trigger is not None or not parents[each]] or [name]
    return sorted(root for root in roots if flows[root].spec.order_by is None)


def _endless_cycle(flows: Mapping[str, PlannedFlow]) -> Iterator[tuple[str, Fault]]:
    """Finds flows that start each other whatever their messages hold. A cycle that a condition can leave is allowed."""
    certain: dict[str, dict[str, PlannedStep]] = {}
    for name, flow in flows.items():
        steps = [step for step in flow.steps if step.spec.child in flows]
        always = set(_always_run(flow.plan)) if steps and not any(map(_may_end_the_run_well, flow.steps)) else set()
        certain[name] = {
            child: step
            for step in steps
            # A child's own key can lead to a run that is there already, which ends the chain.
            if (child := step.spec.child) and step.full_name in always and flows[child].spec.key is None
        }
    try:
        TopologicalSorter(certain).prepare()
    except CycleError as error:
        cycle: list[str] = error.args[1][::-1]
        step = certain[cycle[0]][cycle[1]]
        message = f"these flows run each other in a cycle that cannot end: {' -> '.join(cycle)}; give a step a `when`"
        yield cycle[0], Fault((*step.path, step.spec.kind), message)


def _always_run(plan: Plan) -> Iterator[str]:
    """Yields the full names of the steps that run unless an error comes first."""
    reached: set[str] = set()
    succeed: set[str] = set()
    for name in plan.order:
        spec, links = plan.steps[name], plan.links[name]
        needs_met = succeed.issuperset(links.needs) and (not links.needs_any or succeed.intersection(links.needs_any))
        if spec.always or (needs_met and reached.issuperset(links.follows[:1])):
            reached.add(name)
        if name in reached and spec.when is None and spec.for_each is None and spec.key is None:
            yield plan.prefix + name
            yield from _always_run(plan.nested[name]) if name in plan.nested else ()
            if spec.on_error is None:
                succeed.add(name)


def _may_end_the_run_well(step: PlannedStep) -> bool:
    on_error = step.spec.on_error
    return (on_error.then if isinstance(on_error, Handler) else on_error) == "commit"
