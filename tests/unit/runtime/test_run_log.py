from types import SimpleNamespace

from riel.ports.errors import Failure, Kind
from riel.ports.records import OutboxEvent, RunRecord
from riel.ports.telemetry import Observer
from riel.service.runtime.listeners import TurnListeners
from riel.service.runtime.run_log import log_turns


def test_a_line_names_its_kind_once(caplog):
    summary, record = Failure(Kind.CONFIG, "no such table").summary, RunRecord("r", "f", "k", "v", 0.0)
    events = [OutboxEvent(kind, 0.0, summary=summary) for kind in ("first_error", "config_error", "parked")]
    log_turns(listeners := TurnListeners(), Observer())

    (listener,) = listeners.on_outbox_events
    listener(SimpleNamespace(run=SimpleNamespace(record=record), outbox_events=events), record)

    assert caplog.messages == ["config error: no such table", "parked: config error: no such table"]
