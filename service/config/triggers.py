"""Reads and checks a flow's `trigger`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from riel.ports.errors import RielError
from riel.ports.outbound import AdapterSettings
from riel.ports.triggers import PortReference, Trigger
from riel.ports.values import Json
from riel.service.config.connectors import ConnectorReader, own_keys
from riel.service.config.findings import unknown
from riel.service.config.poll import check_poll
from riel.service.config.ports import Catalog, PolicyKeys, PortReader, missing_adapter, warnings_about
from riel.service.config.templates import MESSAGE_NAMES, VisibleNames, check_templates, templates_in
from riel.service.config.validation import keys_of, validate
from riel.service.core.faults import Fault


@dataclass(slots=True)
class TriggerEntry:
    """As much of a flow's `trigger` as could be read, and its faults."""

    name: str | None = None
    adapter: type[Trigger] | None = None
    settings: AdapterSettings | None = None
    when: Json = None
    faults: list[Fault] = field(default_factory=list)


def read_trigger(entry: dict[str, Json], catalog: Catalog, ports: PortReader | None) -> TriggerEntry:
    trigger = TriggerEntry(entry.get("adapter"), when=entry.get("when"))
    trigger.faults += check_templates(trigger.when, ("when",), VisibleNames(MESSAGE_NAMES))
    is_expression = isinstance(trigger.when, str) and any(templates_in(trigger.when))
    if not (trigger.when is None or isinstance(trigger.when, bool) or is_expression):
        trigger.faults.append(Fault(("when",), 'must be an expression such as "{{ message.total > 0 }}"'))
    if not isinstance(trigger.name, str):
        trigger.faults.append(missing_adapter(entry, catalog.trigger_names()))
        return trigger
    connectors = ports.connectors if ports else ConnectorReader(catalog, keys_of(PolicyKeys))
    try:
        trigger.adapter = catalog.trigger(trigger.name) or connectors.trigger(entry)
    except RielError as error:
        trigger.faults.append(Fault(("adapter",), str(error)))
        return trigger
    if trigger.adapter is None:
        names = [*catalog.trigger_names(), *connectors.triggers(), "connector"]
        trigger.faults.append(Fault(("adapter",), unknown("trigger", trigger.name, names)))
        return trigger
    own = {key: value for key, value in own_keys(entry).items() if key != "when"}
    trigger.settings, faults = validate(trigger.adapter.Settings, own, also=["when"])
    trigger.faults += faults
    if trigger.settings is not None:
        trigger.faults += warnings_about(trigger.adapter, trigger.settings)
    if trigger.name == "poll" and trigger.settings is not None:
        trigger.faults += check_poll(entry, ports.policies if ports else None)
    if ports and trigger.settings:
        trigger.faults += _check_ports(trigger.adapter.port_references(trigger.settings), ports)
    return trigger


def _check_ports(references: Iterable[PortReference], ports: PortReader) -> Iterator[Fault]:
    for reference in references:
        # A `log` port stands in for the real one in a trial.
        alike = [name for name, adapter in ports.adapter_names.items() if adapter in (reference.adapter, "log")]
        if reference.port not in alike:
            yield Fault(reference.at, unknown(f"{reference.adapter} port", reference.port, alike))
