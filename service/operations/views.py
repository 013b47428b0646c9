"""Turns stored records into the views of `ports/operations.py`."""

import json
import os
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import reduce
from operator import getitem
from typing import Literal

import msgspec

from riel.ports.errors import Failure
from riel.ports.links import mask_links
from riel.ports.operations import ErrorView, Letter, Moment, RunSummary, StepDetail
from riel.ports.records import DeadLetter, RunRecord, RunStatus
from riel.ports.support.memory import MIB
from riel.ports.values import Json
from riel.service.core.run import Intent, Note, Run
from riel.service.core.turn import Program
from riel.service.languages.common.variables import variables_in
from riel.service.languages.expressions.errors import OverLimit, UnusableValue
from riel.service.languages.expressions.limits import MAX_SIZE, checked_size

_SHORTEST_SECRET = 8
_SHOWN_WHOLE = 16 * MIB


def moment(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)


def moment_if(at: float | None) -> datetime | None:
    return None if at is None else moment(at)


def masked(value: Json) -> Json:
    """Returns the value with the secret of every `ask` link masked, in keys too."""
    text = _as_json(value)
    return value if mask_links(text) == text else _masked_copy(value, mask_links)


def _masked_copy(value: Json, mask_text: Callable[[str], str]) -> Json:
    if isinstance(value, dict):
        return {mask_links(name): _masked_copy(part, mask_text) for name, part in value.items()}
    if isinstance(value, list):
        return [_masked_copy(part, mask_text) for part in value]
    return mask_text(value) if isinstance(value, str) else value


def _as_json(value: Json) -> str:
    """Secrets are first looked for in a value's JSON, which is far smaller than the copy that masking makes."""
    return json.dumps(value, ensure_ascii=False, default=str)


def run_summary(record: RunRecord, now: float) -> RunSummary:
    return RunSummary(
        id=record.id,
        flow=record.flow,
        key=record.key,
        status=record.status,
        order_by=record.order_by and mask_links(record.order_by),
        flow_version=record.flow_version,
        received_at=moment(record.received_at),
        ended_at=moment_if(record.ended_at),
        wake_at=moment_if(record.wake_at),
        deadline=moment_if(record.deadline),
        met_at=moment_if(record.met_at),
        latency=None if record.met_at is None else round(max(record.met_at - record.received_at, 0), 6),
        sla=_sla_status(record, now),
        trace_id=record.trace.split("-")[1] if record.trace else None,
        erased_at=moment_if(record.erased_at),
    )


def _sla_status(record: RunRecord, now: float) -> Literal["met", "missed", "pending"] | None:
    if record.deadline is None:
        return None
    if record.met_at is not None:
        return "met" if record.met_at <= record.deadline else "missed"
    if record.status is RunStatus.DISCARDED and (record.ended_at or now) <= record.deadline:
        return None
    return "missed" if record.ended_at is not None or record.deadline < now else "pending"


class RunPresenter:
    """Builds views of a flow's runs. A value from the environment may be a secret, so it is shown as `${NAME}`."""

    def __init__(self, program: Program | None) -> None:
        self._program = program
        source = program.source if program else {}
        texts = [reduce(getitem, path, source["flow"]) for path in source.get("variables", ())]
        values = {os.environ.get(name, ""): name for text in texts for name in variables_in(text)}
        self._secrets = {v: f"${{{values[v]}}}" for v in sorted(values, key=len)[::-1] if len(v) >= _SHORTEST_SECRET}

    def redact(self, value: Json) -> Json:
        text = _as_json(value)
        has_secrets = any(_as_json(secret)[1:-1] in text for secret in self._secrets) or mask_links(text) != text
        return _masked_copy(value, self._mask_text) if has_secrets else value

    def _mask_text(self, text: str) -> str:
        for secret, name in self._secrets.items():
            text = text.replace(secret, name)
        return mask_links(text)

    def error(self, failure: Failure) -> ErrorView:
        reason, detail = self.redact(failure.reason), self.redact(failure.detail)
        return ErrorView(
            kind=failure.kind, reason=reason, status=failure.status, name=masked(failure.name), detail=detail
        )

    def letter(self, letter: DeadLetter) -> Letter:
        error = self.error(letter.failure)
        return Letter(
            id=letter.id,
            run=letter.run,
            flow=letter.flow,
            step=letter.step,
            port=letter.port,
            status=letter.status,
            kind=error.kind,
            reason=error.reason,
            http_status=error.status,
            error=error,
            heals=letter.heals,
            doubt=letter.doubt,
            resumes=letter.resumes,
            created_at=moment(letter.created_at),
            updated_at=moment(letter.updated_at),
            version=letter.version,
        )

    def steps(self, run: Run, calls: dict[str, Intent]) -> dict[str, StepDetail]:
        if run.record.erased_at is not None or self._program is None:
            left = run.head.erased_steps or {}
            return {name: StepDetail(status=status, attempts=attempts) for name, (status, attempts) in left.items()}
        steps, room = {}, MAX_SIZE
        for name, view in self._program.decider.steps(run).items():
            call = calls.get(name)
            args = call.args if call and view.args is None else view.args
            if run.size > _SHOWN_WHOLE:
                # Showing a value copies it several times, and a loop shows each item's result twice.
                size = _shown_size([args, view.result]) if room > 0 else MAX_SIZE
                room -= size if size < MAX_SIZE else MAX_SIZE // 8
                if size >= MAX_SIZE or room < 0:
                    args, view.result, view.remark = None, None, view.remark or "values left out: the run is too large"
            steps[name] = StepDetail(
                status=view.status,
                attempts=view.attempts,
                error=self.error(view.error) if view.error else None,
                call=f"{call.port}.{call.operation}" if call else None,
                args=self.redact(args),
                result=self.redact(view.result),
                remark=view.remark,
            )
        return steps

    def timeline(self, record: RunRecord, notes: Sequence[Note]) -> list[Moment]:
        lines = [Moment(at=moment(record.received_at), kind="received"), *map(self._line, notes)]
        if record.ended_at is not None:
            ended = Moment(at=moment(record.ended_at), kind="ended", data={"status": record.status.value})
            lines.insert(sum(line.at <= ended.at for line in lines), ended)
        return lines

    def _line(self, note: Note) -> Moment:
        line = Moment(at=moment(note.at), kind=note.kind, step=note.step)
        data = note.data
        if note.kind in ("parked", "failed"):
            line.error, data = self.error(msgspec.convert(data, Failure)), None
        elif note.kind in ("attempt", "check"):
            data = dict(data)
            line.duration = round(max(note.at - (data.pop("began", None) or note.at), 0), 6)
            if failure := data.pop("error", None):
                line.error = self.error(msgspec.convert(failure, Failure))
        elif note.kind in ("backoff", "wait"):
            line.until, data = moment_if(data["until"]), None
        line.data = self.redact(data)
        return line


def _shown_size(value: Json) -> int:
    try:
        return checked_size(value)
    except (OverLimit, UnusableValue):
        return MAX_SIZE
