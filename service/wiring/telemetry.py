"""Joins traces, metrics and the log lines of runs to the service."""

from riel.adapters.telemetry.observer import Telemetry
from riel.service.runtime.run_log import log_turns
from riel.service.wiring.metrics import serve_metrics
from riel.service.wiring.service import Service


def install(service: Service, telemetry: Telemetry) -> None:
    serve_metrics(service, telemetry.metrics)
    log_turns(service.listeners, telemetry)
    service.at_exit.append(telemetry.close)
