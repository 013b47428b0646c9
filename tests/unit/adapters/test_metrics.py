import io
import json

import pytest
from opentelemetry.sdk.metrics.export import ConsoleMetricExporter

from riel.adapters.telemetry.metrics import Metrics


@pytest.mark.parametrize("runs", [3, 2500])
def test_what_came_before_the_first_scrape_is_counted_once(runs):
    metrics = Metrics([])
    for _ in range(runs):
        metrics.record_latency("orders", 0.5)
        metrics.ended["orders", "succeeded"] += 1

    for more in (0, 1):
        lines = metrics.instruments().prometheus_text().decode().splitlines()
        assert f'riel_latency_seconds_sum{{flow="orders"}} {(runs + more) / 2}' in lines
        assert f'riel_runs_ended_total{{flow="orders",status="succeeded"}} {runs}.0' in lines
        metrics.record_latency("orders", 0.5)
    metrics.close()


def test_the_last_export_has_the_latencies_that_fill_no_batch():
    metrics = Metrics([ConsoleMetricExporter(out=(out := io.StringIO()))])
    metrics.record_latency("orders", 0.5)
    metrics.close()

    (scope,) = json.loads(out.getvalue())["resource_metrics"][0]["scope_metrics"]
    (latency,) = (each for each in scope["metrics"] if each["name"] == "riel.latency")
    assert [point["sum"] for point in latency["data"]["data_points"]] == [0.5]
