"""Reads flows and state machines, wherever they are written, and compiles those that have no faults."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
from pydantic import Field

from riel.ports.errors import RielError
from riel.ports.values import Json
from riel.service.config.anchors import drop_anchor_keys
from riel.service.config.calls import PortPolicies
from riel.service.config.children import PlannedFlow, check_children
from riel.service.config.cloudformation import IS_A_TEMPLATE, is_template
from riel.service.config.document import Document
from riel.service.config.file_kind import is_machine
from riel.service.config.findings import KeyPath, is_under, unknown
from riel.service.config.lint import lint
from riel.service.config.partial_flow import partial_flow
from riel.service.config.ports import Catalog, PortReader
from riel.service.config.report import Report
from riel.service.config.steps import check_side_call, check_steps, steps_of
from riel.service.config.templates import (
    MESSAGE_NAMES,
    NATIVE_NAMES,
    RUN_NAMES,
    VisibleNames,
    check_braces,
    check_templates,
    templates_in,
)
from riel.service.config.triggers import TriggerEntry, read_trigger
from riel.service.config.validation import validate
from riel.service.core.faults import Fault
from riel.service.core.turn import Program
from riel.service.languages.common.schema import Envelope
from riel.service.languages.compile import compile_program, withhold_variables
from riel.service.languages.expressions import ExpressionError, compile_value
from riel.service.languages.native.plan import Plan
from riel.service.languages.native.schema import FlowSpec
from riel.service.languages.states.settings import Substitutions
from riel.service.project.model import FlowConfig
from riel.service.project.settings import Settings

_NOT_STORED = ("trigger", "machine", "accept", "substitutions", "type")


class MachineFlow(Envelope):
    """A Step Functions state machine, run as a flow."""

    machine: str = Field(min_length=1, description="The file that holds the machine's definition.")
    substitutions: Substitutions | None = Field(None, description="The value of each ${Name} in the definition.")
    type: Literal["STANDARD", "EXPRESS"] = Field(
        "STANDARD", description="An EXPRESS machine answers StartSyncExecution, and runs for five minutes at most."
    )


class _FlowLocation(msgspec.Struct, frozen=True):
    document: Document
    path: KeyPath


class FlowReader:
    """Collects compiled flows in `flows`. `ports` is None for a file that is checked without a project."""

    def __init__(
        self,
        report: Report,
        catalog: Catalog,
        environment: Mapping[str, str],
        settings: Settings,
        ports: PortReader | None,
    ) -> None:
        self._report = report
        self._catalog = catalog
        self._environment = environment
        self._settings = settings
        self._ports = ports
        self._policies: PortPolicies = ports.policies if ports else None
        self._first_named: dict[str, _FlowLocation] = {}
        self._native: dict[str, PlannedFlow] = {}
        self.flows: dict[str, FlowConfig] = {}

    @property
    def count(self) -> int:
        """The number of flow names seen, which includes flows that have faults."""
        return len(self._first_named)

    def read_file(self, document: Document) -> None:
        if is_machine(document.data):
            self._read_bare_machine(document)
        elif is_template(document.data):
            document.note((), IS_A_TEMPLATE)
        else:
            drop_anchor_keys(document.data)
            document.expand(self._environment)
            self.read(document, (), document.data)

    def read(self, document: Document, at: KeyPath, data: Json) -> None:
        """Checks the flow that stands at `at` in the document, and compiles it if it has no errors."""
        if not isinstance(data, dict):
            document.note(at, "a flow is a mapping with `name`, `trigger` and `steps`")
            return
        place = _FlowLocation(document, at)
        if isinstance(data.get("machine"), str):
            data = {"name": _name_of(Path(data["machine"]))} | data
        spec, malformed, damaged = _parse_spec(data)
        document.report(malformed, at)
        if spec is None:
            return
        if spec.name == data.get("name"):
            self._register_name(spec.name, place)
        trigger = TriggerEntry() if spec.trigger is None else read_trigger(spec.trigger, self._catalog, self._ports)
        if trigger.name == "poll" and data.get("key") is None:
            reason = 'a flow that polls needs a `key`, such as "{{ message.id }}", to tell new items from old ones'
            trigger.faults.append(Fault((), reason))
        document.report(trigger.faults, (*at, "trigger"))
        source: dict[str, Json] = {"flow": {key: value for key, value in data.items() if key not in _NOT_STORED}}
        if isinstance(spec, FlowSpec):
            source["language"], faults = "native", self._check_native(spec, place)
        else:
            machine = self._open_machine(place, spec)
            source |= {"language": "states", "definition": machine and machine.data}
            if spec.type == "EXPRESS":
                source["type"] = spec.type
            states = list(_state_names(machine.data)) if machine else None
            faults = list(self._check_envelope(spec, states, VisibleNames(RUN_NAMES)))
        document.report((fault for fault in faults if not is_under(fault.path, damaged)), at)
        if not malformed and all(fault.warning for fault in faults) and source.get("definition", True):
            self._add(spec, trigger, source, place)

    def check_together(self) -> None:
        """Checks the flows that have been read against each other. A lone file's children cannot be known."""
        for name, fault in check_children(self._native, self._first_named if self._ports else None):
            place = self._first_named[name]
            place.document.report([fault], place.path)

    def _read_bare_machine(self, document: Document) -> None:
        name, place = _name_of(document.path), _FlowLocation(document, ())
        self._register_name(name, place)
        if self._check_machine(document):
            source = {"language": "states", "flow": {"name": name}, "definition": document.data}
            self._add(Envelope(name=name), TriggerEntry(), source, place)

    def _open_machine(self, place: _FlowLocation, spec: MachineFlow) -> Document | None:
        file = place.document.path.parent / spec.machine
        machine = self._report.open(file, place.document, (*place.path, "machine"))
        return machine if machine and self._check_machine(machine, spec.substitutions) else None

    def _check_machine(self, document: Document, own: Substitutions | None = None) -> bool:
        """Fills in the document's substitutions, of which the flow's `own` come first, and checks the result."""
        from riel.service.languages.states.checks import check_machine
        from riel.service.languages.states.substitutions import substitute, typed, unfilled

        def unquoted(path: KeyPath, value: Json) -> Json:
            if not document.is_unquoted(path):
                return None
            return typed(value) if document.is_json and isinstance(value, str) else value

        if is_template(document.data):
            document.note((), IS_A_TEMPLATE)
            return False
        shared = self._settings.substitutions
        values = None if own is None and shared is None else (shared or {}) | (own or {})
        faults = unfilled(document.data, values)
        if values is not None:
            document.data = substitute(document.data, values, unquoted)
        faults += check_machine(document.data, self._settings.functions if self._ports else None, self._policies)
        document.report(faults)
        return all(fault.warning for fault in faults)

    def _register_name(self, name: str, place: _FlowLocation) -> None:
        first = self._first_named.setdefault(name, place)
        if first is not place:
            where = f"{first.document.path}:{first.document.line_of((*first.path, 'name'))}"
            place.document.note((*place.path, "name"), f"duplicate flow name {name!r}; it is also at {where}")

    def _check_native(self, spec: FlowSpec, place: _FlowLocation) -> list[Fault]:
        plan = Plan(spec.steps)
        steps = steps_of(plan)
        if self._first_named.get(spec.name) is place:
            self._native[spec.name] = PlannedFlow(spec, plan, steps)
        for step in steps:
            for path, missing_work in step.placeholders():
                place.document.note((*place.path, *path), missing_work, "placeholder")
        visible = VisibleNames(
            NATIVE_NAMES, lambda name: None if name in spec.steps else unknown("step", name, spec.steps)
        )
        return [
            *self._check_envelope(spec, [step.full_name for step in steps], visible),
            *check_templates(spec.returns, ("returns",), visible),
            *check_steps(plan, self._policies),
            *lint(spec, steps, self._policies),
        ]

    def _check_envelope(
        self, spec: Envelope, step_names: Sequence[str] | None, visible: VisibleNames
    ) -> Iterator[Fault]:
        """Checks the keys that native flows and machines share: `accept`, `key`, `order_by`, `title` and `sla`."""
        for number, accepted in enumerate(spec.accept):
            if (
                step_names
                and accepted.step.partition(":")[0] not in (*step_names, "on_late")
                and accepted.step not in step_names
            ):
                yield Fault(("accept", number, "step"), unknown("step", accepted.step, step_names))
        yield from check_templates({"key": spec.key, "order_by": spec.order_by}, (), VisibleNames(MESSAGE_NAMES))
        yield from check_braces(spec.order_by, ("order_by",))
        yield from check_templates(spec.title, ("title",), VisibleNames(MESSAGE_NAMES | {"messages"}))
        yield from check_braces(spec.title, ("title",))
        if bare := list(check_braces(spec.key, ("key",))):
            yield from bare
        elif spec.key is not None and not any(templates_in(spec.key)):
            yield Fault(("key",), 'never changes, so only one message would run; write "{{ message.id }}"', True)
        if (sla := spec.sla) is None:
            return
        if step_names and sla.met_by is not None and sla.met_by not in step_names:
            yield Fault(("sla", "met_by"), unknown("step", sla.met_by, step_names))
        if sla.warn_after is not None and sla.warn_after > sla.within:
            yield Fault(("sla", "warn_after"), "is later than `within`, so the warning follows the deadline", True)
        if sla.on_late:
            yield from check_side_call(sla.on_late, ("sla", "on_late"), visible, self._policies)

    def _add(self, spec: Envelope, trigger: TriggerEntry, source: dict[str, Any], place: _FlowLocation) -> None:
        timezone, depth = self._settings.timezone, len(place.path)
        written = {at[depth:]: text for at, text in place.document.unexpanded.items() if at[:depth] == place.path}
        # Only a project that sets `decimal` has it in the source, so that no other flow's version changes.
        decimal = {"decimal": self._settings.decimal} if self._settings.decimal else {}
        source = withhold_variables(source | {"timezone": timezone} | decimal, written)
        is_sound = all(fault.warning for fault in trigger.faults if fault.path[:1] == ("when",))
        try:
            program: Program = compile_program(source, self._settings.functions, self._environment)
            when, key, order_by, title = (
                None if value is None else compile_value(value, timezone=timezone)
                for value in (trigger.when if is_sound else None, spec.key, spec.order_by, spec.title)
            )
        except (ExpressionError, RielError) as error:
            # A fault under `functions` stops a machine from compiling too, and is already reported.
            if isinstance(spec, FlowSpec) or not self._report.errors:
                place.document.report([Fault((), str(error))], place.path)
            return
        if source["language"] == "states":
            from riel.service.languages.states.program import with_carried_uses

            program = with_carried_uses(program, self._policies or {})
        self._report.places[spec.name] = place.document, place.path
        self.flows[spec.name] = FlowConfig(
            program=program,
            accepted={(each.step, each.risk): each.reason for each in spec.accept},
            trigger_name=trigger.name,
            trigger=trigger.adapter,
            trigger_settings=trigger.settings,
            when=_with_decimal(when.test, self._settings.decimal) if when else None,
            key=_with_decimal(key.render, self._settings.decimal) if key else None,
            order_by=_with_decimal(order_by.render, self._settings.decimal) if order_by else None,
            title=_with_decimal(title.render, self._settings.decimal) if title else None,
        )


def _with_decimal(
    evaluate: Callable[[Mapping[str, Json]], Json], mark: str | None
) -> Callable[[Mapping[str, Json]], Json]:
    """Gives the project's decimal mark to an expression that is evaluated before there is a run."""
    return evaluate if mark is None else lambda scope: evaluate({**scope, "_decimal": mark})


def _parse_spec(data: dict[str, Json]) -> tuple[FlowSpec | MachineFlow | None, list[Fault], set[KeyPath]]:
    """Returns as much of the flow as is well formed, the faults of its form, and the paths that were cut out."""
    model: type[FlowSpec | MachineFlow] = MachineFlow if "machine" in data else FlowSpec
    spec, malformed = validate(model, data)
    damaged: set[KeyPath] = set()
    if spec is None:
        spec, damaged = partial_flow(model, data, malformed)
    return spec, malformed, damaged


def _name_of(file: Path) -> str:
    return re.sub(r"[^\w.-]+", "-", file.stem.removesuffix(".asl")).strip(".-")[:128] or "machine"


def _state_names(machine: Json) -> Iterator[str]:
    for name, state in machine["States"].items():
        yield name
        for inner in (*state.get("Branches", ()), state.get("ItemProcessor"), state.get("Iterator")):
            yield from _state_names(inner) if inner else ()
