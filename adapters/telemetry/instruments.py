"""The OpenTelemetry instruments that show the metrics, by OTLP and as Prometheus text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import TypeAlias

from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.metrics import CallbackOptions, Histogram, Observation
from opentelemetry.sdk.metrics import AlwaysOffExemplarFilter, MeterProvider
from opentelemetry.sdk.metrics.export import MetricExporter, PeriodicExportingMetricReader
from prometheus_client import CollectorRegistry, generate_latest

from riel.adapters.telemetry.exporters import resource

Values: TypeAlias = Mapping[tuple[str, ...], float]
"""A counter's or a gauge's value for each tuple of labels."""

_COUNTERS = {
    "riel.messages": (
        ("flow", "outcome"),
        "Deliveries: stored, duplicate, filtered, rejected, unverified or unavailable.",
    ),
    "riel.attempts": (("port", "operation", "outcome"), "Attempts and checks, by outcome or kind of error."),
    "riel.runs.ended": (("flow", "status"), "Runs that ended."),
    "riel.calls.dropped": (("flow", "step", "port"), "Failed calls that on_error ignore or resume dropped."),
}
"""The labels and the description of each counter. The last is read from the database, so it outlives the process."""
_GAUGES = {
    "riel.runs.unfinished": (("flow", "status"), "", "Runs that are queued, running, waiting or parked."),
    "riel.breaker.state": (("port",), "", "0 closed, 1 half-open, 2 open."),
    "riel.dead_letters": (("flow",), "", "Unresolved dead letters."),
    "riel.dead_letters.oldest_age": (("flow",), "s", "The age of the oldest unresolved dead letter."),
    "riel.sla.ratio": (("flow",), "", "The share of the last 24 hours' runs that met the SLA."),
    "riel.sla.target": (("flow",), "", "The share that should."),
    "riel.store.up": ((), "", "1 while the database takes writes."),
}
"""The labels, the unit and the description of each gauge."""
_BUCKETS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 14400, 86400)
_TOKEN_BUCKETS = [4**power for power in range(14)]
_MODEL_BUCKETS = [0.01 * 2**power for power in range(14)]
"""OpenTelemetry's GenAI conventions give these two sets of buckets."""


class Instruments:
    def __init__(self, exporters: Sequence[MetricExporter], read: Callable[[str], Values]) -> None:
        """`read` gives the values of the counter or gauge with this name."""
        self._registry = CollectorRegistry()
        readers = [PeriodicExportingMetricReader(exporter) for exporter in exporters]
        scraped = PrometheusMetricReader(scope_info_enabled=False, registry=self._registry)
        self._provider = MeterProvider([scraped, *readers], resource(), AlwaysOffExemplarFilter(), False)
        meter = self._meter = self._provider.get_meter("riel")
        for name, (labels, description) in _COUNTERS.items():
            meter.create_observable_counter(name, [partial(_observe, labels, partial(read, name))], "", description)
        for name, (labels, unit, description) in _GAUGES.items():
            meter.create_observable_gauge(name, [partial(_observe, labels, partial(read, name))], unit, description)
        self.latency = meter.create_histogram(
            "riel.latency",
            "s",
            "From receipt to the SLA's met_by; for a flow with no SLA, to success.",
            explicit_bucket_boundaries_advisory=_BUCKETS,
        )

    @cached_property
    def tokens(self) -> Histogram:
        return self._meter.create_histogram(
            "gen_ai.client.token.usage",
            "{token}",
            "The tokens that one request to a language model took in or gave out.",
            explicit_bucket_boundaries_advisory=_TOKEN_BUCKETS,
        )

    @cached_property
    def model_duration(self) -> Histogram:
        return self._meter.create_histogram(
            "gen_ai.client.operation.duration",
            "s",
            "The time that one request to a language model took.",
            explicit_bucket_boundaries_advisory=_MODEL_BUCKETS,
        )

    def prometheus_text(self) -> bytes:
        return generate_latest(self._registry)

    def close(self) -> None:
        self._provider.shutdown(timeout_millis=3000)


def _observe(labels: Sequence[str], values: Callable[[], Values], _: CallbackOptions) -> Iterable[Observation]:
    return [Observation(value, dict(zip(labels, key, strict=True))) for key, value in values().items()]
