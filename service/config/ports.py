"""Reads each entry of `ports`: its adapter, the adapter's settings, and the policy keys that every port takes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Protocol, Self

from pydantic import Field, PositiveInt, model_validator

from riel.ports.errors import RielError
from riel.ports.integrations import HostOwner
from riel.ports.outbound import Adapter, AdapterSettings, Operation
from riel.ports.support.exceptions import describe
from riel.ports.triggers import Trigger
from riel.ports.values import Duration, Json
from riel.ports.warnings import Warns
from riel.service.config.connectors import ConnectorCatalog, ConnectorReader, own_keys
from riel.service.config.document import Document
from riel.service.config.findings import nearest, unknown
from riel.service.config.validation import MUST_BE_MAPPING, keys_of, validate
from riel.service.core.faults import Fault
from riel.service.core.policy import PortPolicy, RateLimit
from riel.service.languages.common.schema import Retry, retry_rules
from riel.service.project.model import PortConfig, ReconcileRule
from riel.service.project.settings import Section
from riel.service.project.values import BlankIsUnset, PositiveDuration, Rate, Url

_DEFAULT = PortPolicy()
_LATER_KEYS = {"reconcile", "budget"}
"""These keys came after the first release, so a user's adapter that has a setting of the same name keeps it."""


class Catalog(ConnectorCatalog, Protocol):
    """Finds adapters and triggers by name. An unknown name gives None, and an unusable class raises `RielError`."""

    def adapter(self, name: str) -> type[Adapter] | None: ...

    def adapter_names(self) -> list[str]: ...

    def trigger(self, name: str) -> type[Trigger] | None: ...

    def trigger_names(self) -> list[str]: ...


class Breaker(Section):
    failures: PositiveInt = Field(_DEFAULT.breaker_failures, description="Failures in a row that open it.")
    reset: PositiveDuration = Field(_DEFAULT.breaker_reset, description="How long it stays open.")


class Budget(Section):
    calls: Annotated[Rate | None, BlankIsUnset] = Field(None, description="The most calls in a period, such as 500/d.")
    tokens: Annotated[Rate | None, BlankIsUnset] = Field(None, description="The most tokens of a language model.")

    @property
    def limits(self) -> dict[str, RateLimit]:
        return {name: limit for name, limit in self if limit is not None}


class Sink(Section):
    file: str | None = Field(None, min_length=1, description="A JSON Lines file to append to.")
    post: Url | None = Field(None, description="A URL to post to.")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if (self.file is None) == (self.post is None):
            raise ValueError("a sink has either `file` or `post`")
        return self

    def resolved(self, folder: Path) -> dict[str, str]:
        return {"file": str(folder / self.file)} if self.file else {"post": str(self.post)}


class DeadLetters(Section):
    heal: bool = Field(_DEFAULT.heal, description="Resume parked runs when the port works again.")
    sinks: list[Sink] = Field([], description="Where copies of this port's dead letters go.")


class Reconcile(Section):
    every: PositiveDuration = Field(description="How often to compare.")
    since: PositiveDuration = Field(7 * 86400.0, description="How far back to look.")


class PolicyKeys(Section):
    timeout: PositiveDuration = Field(_DEFAULT.timeout, description="The time allowed for one call.")
    retry: Retry | None = Field(None, description="A retry rule, or a list of them.")
    breaker: Breaker = Field(default_factory=Breaker)
    rate_limit: Annotated[Rate | None, BlankIsUnset] = Field(None, description="null lifts the limit.")
    budget: Budget | None = Field(None, description="At this cap, calls wait and a person is told.")
    concurrency: PositiveInt = Field(_DEFAULT.concurrency, description="Requests at a time.")
    settle: Duration = Field(_DEFAULT.settle, description="The pause before checking a write in doubt.")
    in_doubt: Literal["park", "retry"] | None = Field(
        None, description="What to do when a write may have landed and cannot be checked."
    )
    dlq: DeadLetters = Field(default_factory=DeadLetters)
    reconcile: Reconcile | None = Field(None, description="Alert when the service has lost a write, or has it twice.")

    def policy_for(self, operations: Mapping[str, Operation]) -> PortPolicy:
        return PortPolicy(
            operations=operations,
            timeout=self.timeout,
            retry=retry_rules(self.retry),
            breaker_failures=self.breaker.failures,
            breaker_reset=self.breaker.reset,
            rate_limit=self.rate_limit,
            budget=self.budget.limits if self.budget else {},
            concurrency=self.concurrency,
            settle=self.settle,
            in_doubt=self.in_doubt,
            heal=self.dlq.heal,
        )


class PortReader:
    """Reads ports one by one, and keeps what it learns of a faulty one so that calls on it are still checked."""

    def __init__(self, catalog: Catalog, folder: Path, open_file: Callable[[Path], Document | None]) -> None:
        self._catalog = catalog
        self.connectors = ConnectorReader(catalog, keys_of(PolicyKeys), open_file)
        self._folder = folder
        self.valid: dict[str, PortConfig] = {}
        self.policies: dict[str, PortPolicy | None] = {}
        """The policy of every declared port, or None for a port whose adapter is unknown."""
        self.adapter_names: dict[str, str] = {}

    def read(self, name: str, entry: Json) -> list[Fault]:
        self.policies[name] = None
        if not re.fullmatch(r"[\w-]{1,128}", name):
            return [Fault((), "a port's name has up to 128 letters, digits, '_' and '-'")]
        if not isinstance(entry, dict):
            return [Fault((), f"{MUST_BE_MAPPING}, such as {{adapter: http, ...}}")]
        if not isinstance(entry.get("adapter"), str):
            return [missing_adapter(entry, self._known_adapters())]
        try:
            # An adapter that a user has installed keeps its name when a built-in connector takes the same one.
            adapter = self._catalog.adapter(entry["adapter"]) or self.connectors.adapter(entry)
        except RielError as error:
            return [Fault(("adapter",), str(error))]
        if adapter is None:
            return [Fault(("adapter",), unknown("adapter", entry["adapter"], self._known_adapters()))]
        self.adapter_names[name] = entry["adapter"]
        try:
            return self._configure(name, entry, adapter)
        except BaseException as error:  # A user's `Settings` can raise anything, and must not end a reload.
            return [Fault(("adapter",), f"its `Settings` or `policy` raised {describe(error)}")]

    def _known_adapters(self) -> list[str]:
        return [*self._catalog.adapter_names(), *self.connectors.names()]

    def _configure(self, name: str, entry: dict[str, Json], adapter: type[Adapter]) -> list[Fault]:
        adapters_own = _LATER_KEYS.intersection(keys_of(adapter.Settings))
        policy_keys = [key for key in keys_of(PolicyKeys) if key not in adapters_own]
        written = {key: entry[key] for key in policy_keys if key in entry}
        own = {key: value for key, value in own_keys(entry).items() if key not in written}
        keys, policy_faults = validate(PolicyKeys, _deep_merge(dict(adapter.policy), written))
        settings, own_faults = validate(adapter.Settings, own, also=policy_keys)
        operations = adapter.operations if settings is None else adapter.operations_for(settings)
        ownership = partial(adapter.ownership, settings) if settings and issubclass(adapter, HostOwner) else None
        policy = (keys or _sound_keys(adapter, written, policy_faults)).policy_for(operations)
        policy = self.policies[name] = replace(policy, timeout_is_default="timeout" not in written, ownership=ownership)
        if keys is not None and settings is not None:
            self.valid[name] = PortConfig(
                name=name,
                adapter_name=entry["adapter"],
                adapter=adapter,
                settings=settings,
                policy=policy,
                sinks=tuple(sink.resolved(self._folder) for sink in keys.dlq.sinks),
                reconcile=ReconcileRule(keys.reconcile.every, keys.reconcile.since) if keys.reconcile else None,
            )
        if keys and keys.reconcile and not any(each.in_doubt == "check" for each in operations.values()):
            policy_faults.append(
                Fault(("reconcile",), f"the adapter {entry['adapter']} has no write that it can check")
            )
        if "tokens" in policy.budget and not any(each.uses_tokens for each in operations.values()):
            policy_faults.append(Fault(("budget", "tokens"), f"the adapter {entry['adapter']} uses no tokens"))
        if settings is not None and issubclass(adapter, Warns):
            own_faults += warnings_about(adapter, settings)
        return policy_faults + own_faults


def warnings_about(adapter: type[Warns], settings: AdapterSettings) -> list[Fault]:
    return [Fault((key,), text, warning=True) for key, text in adapter.warnings(settings)]


def _sound_keys(adapter: type[Adapter], written: dict[str, Json], faults: list[Fault]) -> PolicyKeys:
    """Returns a port's policy without the keys that have faults."""
    faulty = {fault.path[0] for fault in faults if fault.path}
    sound = {key: value for key, value in written.items() if key not in faulty}
    return validate(PolicyKeys, _deep_merge(dict(adapter.policy), sound))[0] or PolicyKeys()


def missing_adapter(entry: dict[str, Json], names: list[str]) -> Fault:
    """Returns the fault of an entry with no `adapter`, placed at a misspelling of that key if there is one."""
    if misspelt := nearest("adapter", entry.keys() - {"adapter"}, cutoff=0.75):
        return Fault((misspelt,), unknown("key", misspelt, ["adapter"]))
    return Fault(("adapter",), f"is required; choose from {', '.join(names)}")


def _deep_merge(defaults: Json, overrides: Json) -> Json:
    if not (isinstance(defaults, dict) and isinstance(overrides, dict)):
        return overrides
    return defaults | {key: _deep_merge(defaults.get(key), value) for key, value in overrides.items()}
