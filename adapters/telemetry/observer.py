"""Turns what the runtime does into spans, metrics and log lines. None of them holds message content."""

import logging
import threading
from typing import TYPE_CHECKING

from riel.adapters.telemetry.context import TraceContext, new_id
from riel.adapters.telemetry.exporters import exporters
from riel.adapters.telemetry.logs import log_plain_line
from riel.adapters.telemetry.metrics import Metrics
from riel.ports.clock import Clock
from riel.ports.errors import Failure
from riel.ports.records import RunRecord, RunStatus
from riel.ports.telemetry import Attempt, Observer, log_fields

if TYPE_CHECKING:
    from riel.adapters.telemetry.spans import Spans
    from riel.ports.usage import TokenUsage

log = logging.getLogger("riel.runs")
_LAST_EXPORT_WITHIN = 5.0
_Attributes = dict[str, str | int | float | bool]


class Telemetry(Observer):
    """The `Observer` of a serving process."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.metrics = Metrics(exporters("metrics"))
        self.spans: Spans | None = None
        if span_exporters := exporters("traces"):
            from riel.adapters.telemetry import spans

            self.spans = spans.Spans(span_exporters)

    def new_trace(self, traceparent: str | None, tracestate: str | None = None) -> str:
        sender = TraceContext.of_sender(traceparent, tracestate)
        trace_id = sender.trace_id if sender else new_id(128)
        sampled = self.spans.samples(trace_id, sender) if self.spans else bool(sender and sender.sampled)
        parent_id, state = (sender.span_id, sender.state) if sender else (None, None)
        return TraceContext(trace_id, new_id(64), sampled, parent_id, state).stored

    def child_trace(self, parent: str | None) -> str:
        if parent is None:
            return self.new_trace(None)
        context = TraceContext.of_run(parent)
        # With no spans exported, the parent's span does not exist, so the child hangs from the sender's span too.
        return context.child().stored if self.spans else parent

    def delivered(self, flow: str, outcome: str, record: RunRecord | None = None) -> None:
        self.metrics.messages[flow, outcome] += 1
        if record is not None and self.spans and (context := _sampled_context(record)):
            times = (record.received_at, self.clock())
            self.spans.emit(context.child(), f"receive {flow}", "SERVER", times, _run_attributes(record))

    def attempt(self, record: RunRecord, step: str, port: str, operation: str, purpose: str, number: int) -> Attempt:
        return _Attempt(self, record, step, port, operation, purpose, number)

    def met(self, record: RunRecord) -> None:
        if (latency := _latency(record)) is not None:
            self.metrics.record_latency(record.flow, latency)

    def ended(self, record: RunRecord, *, again: bool) -> None:
        status, failed = record.status.value, record.status is RunStatus.FAILED
        self.metrics.ended[record.flow, status] += 1
        if record.met_at is None:
            self.met(record)
        log_plain_line(log, logging.WARNING if failed else logging.INFO, "run ended", log_fields(record, status=status))
        if self.spans and (context := _sampled_context(record)):
            attributes = {**_run_attributes(record), "riel.status": status}
            if (latency := _latency(record)) is not None:
                attributes["riel.latency"] = latency
                if record.deadline is not None:
                    attributes["riel.sla.met"] = record.received_at + latency <= record.deadline
            times = (record.received_at, record.ended_at or record.received_at)
            # The run's own span was exported when the run first ended, and a span id must not be used twice.
            own = context.child() if again else context
            self.spans.emit(own, f"run {record.flow}", "CONSUMER", times, attributes, status if failed else None)

    async def close(self) -> None:
        """Exports what is left. A daemon thread does so, so that a collector that is down cannot hold up the stop."""
        closing = threading.Thread(target=self._shut_down, daemon=True)
        closing.start()
        closing.join(_LAST_EXPORT_WITHIN)

    def _shut_down(self) -> None:
        if self.spans:
            self.spans.close()
        self.metrics.close()


class _Attempt(Attempt):
    def __init__(
        self, telemetry: Telemetry, record: RunRecord, step: str, port: str, operation: str, purpose: str, number: int
    ) -> None:
        self._telemetry, self._record = telemetry, record
        self._call = (step, port, operation, purpose, number)
        self._span: TraceContext | None = None
        self._began = telemetry.clock()
        if record.trace and telemetry.spans:
            self._span = TraceContext.of_run(record.trace).child()
            self.traceparent, self.tracestate = self._span.traceparent, self._span.state
        elif record.trace and " " in record.trace and (run := TraceContext.of_run(record.trace)).parent_id:
            # Riel exports no spans, so the callee's span becomes a child of the sender's span.
            self.traceparent, self.tracestate = run._replace(span_id=run.parent_id).traceparent, run.state

    def end(self, outcome: str, failure: Failure | None = None) -> None:
        telemetry, (step, port, operation, purpose, number) = self._telemetry, self._call
        telemetry.metrics.attempts[port, operation, outcome] += 1
        of_model = self._measure_model(self.usage, port, failure) if self.usage else {}
        if failure is not None:
            fields = log_fields(self._record, step=step, port=port)
            log.warning(
                "%s failed: %s", "a check" if purpose == "check" else f"attempt {number}", failure.summary, extra=fields
            )
        if telemetry.spans and self._span and self._span.sampled:
            attributes = _run_attributes(self._record) | of_model
            attributes |= {"riel.step": step, "riel.port": port, "riel.attempt": number, "riel.outcome": outcome}
            if failure is not None:
                attributes["error.type"] = outcome
                if failure.status:
                    attributes["http.response.status_code"] = failure.status
            name = f"{'check ' if purpose == 'check' else ''}{step.partition('[')[0]} {port}.{operation}"
            times = (self._began, telemetry.clock())
            telemetry.spans.emit(self._span, name, "CLIENT", times, attributes, failure.summary if failure else None)

    def _measure_model(self, usage: "TokenUsage", port: str, failure: Failure | None) -> _Attributes:
        """Records the metrics of OpenTelemetry's GenAI conventions, and returns their attributes for the span."""
        metrics = self._telemetry.metrics.instruments()
        labels = {"gen_ai.operation.name": usage.operation, "gen_ai.provider.name": usage.provider, "riel.port": port}
        if usage.model:
            labels["gen_ai.request.model"] = usage.model
        error = {"error.type": failure.kind.value} if failure else {}
        metrics.model_duration.record(max(self._telemetry.clock() - self._began, 0.0), labels | error)
        attributes: _Attributes = {**labels}
        for direction, tokens in (("input", usage.input_tokens), ("output", usage.output_tokens)):
            if tokens:
                metrics.tokens.record(tokens, labels | {"gen_ai.token.type": direction})
                attributes[f"gen_ai.usage.{direction}_tokens"] = tokens
        return attributes


def _sampled_context(record: RunRecord) -> TraceContext | None:
    context = TraceContext.of_run(record.trace) if record.trace else None
    return context if context and context.sampled else None


def _run_attributes(record: RunRecord) -> _Attributes:
    return {"riel.flow": record.flow, "riel.run": record.id}


def _latency(record: RunRecord) -> float | None:
    """Returns the seconds from receipt to the SLA's `met_by`, or to success for a run with no SLA."""
    without_sla = record.deadline is None and record.status is RunStatus.SUCCEEDED
    reached_at = record.met_at or (record.ended_at if without_sla else None)
    return None if reached_at is None else reached_at - record.received_at
