"""Keeps the metrics' values. The SDK is a tenth of Riel's start, so it is loaded only once it is needed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opentelemetry.sdk.metrics.export import MetricExporter

    from riel.adapters.telemetry.instruments import Instruments, Values

_MOST_EARLY_LATENCIES = 1000


class Metrics:
    """Callers add to the counters, and replace `readings` to set the gauges."""

    def __init__(self, exporters: Sequence["MetricExporter"]) -> None:
        self.exported = bool(exporters)
        self.readings: Mapping[str, Values] = {}
        """The values of each gauge, and of each counter that is read from the database."""
        # The counts are plain and are read at collection, because the SDK's counters cost several times as much.
        self._counts = {
            name: Counter[tuple[str, ...]]() for name in ("riel.messages", "riel.attempts", "riel.runs.ended")
        }
        self.messages, self.attempts, self.ended = self._counts.values()
        self._exporters = exporters
        self._instruments: Instruments | None = None
        self._early_latencies: list[tuple[str, float]] = []
        """The latencies that wait for the SDK."""
        if exporters:
            self.instruments()

    def instruments(self) -> "Instruments":
        if self._instruments is None:
            from riel.adapters.telemetry import instruments

            self._instruments = instruments.Instruments(self._exporters, self._read)
            while self._early_latencies:
                self.record_latency(*self._early_latencies.pop())
        return self._instruments

    def record_latency(self, flow: str, seconds: float) -> None:
        if self._instruments is None and len(self._early_latencies) < _MOST_EARLY_LATENCIES:
            self._early_latencies.append((flow, seconds))
        else:
            self.instruments().latency.record(seconds, {"flow": flow})

    def close(self) -> None:
        if self._instruments is not None:
            self._instruments.close()

    def _read(self, name: str) -> "Values":
        return self._counts[name].copy() if name in self._counts else self.readings.get(name, {})
