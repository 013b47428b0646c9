"""Keeps the metrics' values. The SDK is a tenth of Riel's start, so it is loaded only once it is needed."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opentelemetry.sdk.metrics.export import MetricExporter

    from riel.adapters.telemetry.instruments import Instruments, Values

_LATENCIES_IN_BATCH = 250
"""The SDK takes latencies in a batch in less than half the time that it takes for them singly."""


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
        self._latencies: deque[tuple[str, float]] = deque()
        """The latencies that the SDK has yet to get."""
        if exporters:
            self.instruments()

    def instruments(self) -> "Instruments":
        if self._instruments is None:
            from riel.adapters.telemetry import instruments

            self._instruments = instruments.Instruments(self._exporters, self._read)
        return self._instruments

    def record_latency(self, flow: str, seconds: float) -> None:
        self._latencies.append((flow, seconds))
        if len(self._latencies) >= _LATENCIES_IN_BATCH:
            self._hand_over_latencies(self.instruments())

    def close(self) -> None:
        if self._instruments is not None:
            self._instruments.close()

    def _read(self, name: str) -> "Values":
        """The SDK calls this as it collects, perhaps in a thread of its own, and reads the histogram afterwards."""
        if self._instruments is not None:
            self._hand_over_latencies(self._instruments)
        return self._counts[name].copy() if name in self._counts else self.readings.get(name, {})

    def _hand_over_latencies(self, instruments: "Instruments") -> None:
        with suppress(IndexError):  # Two threads may empty the queue together.
            while True:
                flow, seconds = self._latencies.popleft()
                instruments.latency.record(seconds, {"flow": flow})
