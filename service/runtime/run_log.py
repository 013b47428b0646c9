"""Logs the notable events of each committed turn, and tells the `Observer` when a run meets its SLA or ends."""

import logging

from riel.ports.records import RunRecord
from riel.ports.telemetry import Observer, log_fields
from riel.service.core.turn import Turn
from riel.service.runtime.listeners import TurnListeners

log = logging.getLogger("riel.runs")


def log_turns(listeners: TurnListeners, observer: Observer) -> None:
    listeners.on_outbox_events.append(_log_events)
    listeners.on_sla_met.append(lambda turn, _: observer.met(turn.run.record))
    listeners.on_end.append(lambda turn, _: observer.ended(turn.run.record, again=turn.run.head.reopened))


def _log_events(turn: Turn, before: RunRecord) -> None:
    for event in turn.outbox_events:
        if event.kind != "first_error":  # The observer has logged the failed attempt already.
            kind = event.kind.replace("_", " ")
            text = event.summary if event.summary.startswith(kind) else ": ".join(filter(None, (kind, event.summary)))
            log.warning("%s", text, extra=log_fields(turn.run.record, step=event.step, port=event.port))
