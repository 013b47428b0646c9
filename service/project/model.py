"""Holds a `riel.yaml` and its flows once they are loaded and found valid."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from riel.ports.outbound import Adapter, AdapterSettings
from riel.ports.triggers import Trigger
from riel.ports.values import Json
from riel.service.core.policy import PortPolicy
from riel.service.core.turn import Program
from riel.service.project.settings import Settings

Evaluate = Callable[[Mapping[str, Json]], Json]
"""A compiled value, which takes `message` and `headers` and raises `CallError` when a template fails."""


class ReconcileRule(msgspec.Struct, frozen=True):
    """Every `every` seconds, the writes of the last `since` seconds are compared with what the service holds."""

    every: float
    since: float


@dataclass(frozen=True, slots=True, kw_only=True)
class PortConfig:
    name: str
    adapter_name: str
    adapter: type[Adapter]
    settings: AdapterSettings
    policy: PortPolicy
    sinks: Sequence[Mapping[str, str]] = ()
    """The dead-letter sinks, each `{"file": absolute path}` or `{"post": URL}`."""
    reconcile: ReconcileRule | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class FlowConfig:
    program: Program
    trigger_name: str | None = None
    """The name is None for a flow that no sender starts, such as a machine made through the Step Functions API."""
    trigger: type[Trigger] | None = None
    trigger_settings: AdapterSettings | None = None
    when: Evaluate | None = None
    key: Evaluate | None = None
    order_by: Evaluate | None = None
    title: Evaluate | None = None
    accepted: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """The reason for each finding of `riel prove` that the flow accepts, by step and risk."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Project:
    path: Path
    """The absolute path of `riel.yaml`."""
    settings: Settings
    ports: Mapping[str, PortConfig]
    flows: Mapping[str, FlowConfig]
    files: Sequence[Path] = ()
    """The config, flow and machine files that the project was read from."""

    @property
    def policies(self) -> dict[str, PortPolicy]:
        return {name: port.policy for name, port in self.ports.items()}
