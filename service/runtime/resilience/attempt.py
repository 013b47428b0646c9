"""Makes one request to an adapter, under a time-out. Every outcome, even an exception, comes back as a value."""

import asyncio
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TypeAlias, TypeVar

import anyio
import msgspec

from riel.ports.errors import CallError, Failure, Kind
from riel.ports.outbound import Adapter, Call, Landing, Operation
from riel.ports.support.exceptions import describe, text_of
from riel.ports.values import Json, format_duration
from riel.service.runtime.resilience.call_timer import CallTimer
from riel.service.runtime.resilience.isolation import Isolated, Raised, TimedOut, runs_user_code
from riel.service.runtime.resilience.overdue_calls import OverdueCalls

T = TypeVar("T")
TIMEOUT = "States.Timeout"
_MAX_NESTING = 200
_encode = msgspec.json.Encoder(enc_hook=str).encode
_decode = msgspec.json.Decoder().decode


class Result(msgspec.Struct, frozen=True):
    """What a successful call returned."""

    value: Json


Answer: TypeAlias = Result | Landing | Failure


async def attempt(
    adapter: Adapter,
    operation: Operation,
    calls: Sequence[Call],
    *,
    checking: bool,
    timeout: float,
    overdue: OverdueCalls,
    timer: CallTimer | None = None,
) -> Sequence[Answer] | Failure:
    """Returns an answer for each call, or the failure of the whole request. A task's `timer` makes it cheaper."""
    writes = operation.writes and not checking
    for call in calls:
        call.timeout = timeout
    if not runs_user_code(type(adapter)):
        try:
            with timer.limit(timeout) if timer else anyio.move_on_after(timeout):
                return await _request(adapter, calls, checking, writes)
        except (Exception, asyncio.CancelledError) as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task is not None and task.cancelling():
                raise
            return _unknown(error)
        return timed_out(timeout, writes)

    if refusal := overdue.refusal(calls, checking=checking):
        return refusal
    request = Isolated(partial(_request, adapter, calls, checking, writes))
    outcome = await request.outcome(timeout)
    if isinstance(outcome, TimedOut):
        outcome = timed_out(timeout, writes)
    elif isinstance(outcome, Raised):
        outcome = _unknown(outcome.error)
    # A thread that outlives a success is the adapter's own background work, and takes no slot.
    if isinstance(outcome, Failure) and request.is_running:
        overdue.add(request, calls if writes else ())
    return outcome


async def _request(adapter: Adapter, calls: Sequence[Call], checking: bool, writes: bool) -> Sequence[Answer] | Failure:
    try:
        if checking:
            return [_landing(landing) for landing in _one_each(await adapter.check(calls), calls)]
        if len(calls) == 1:
            return [_answer(await adapter.call(calls[0]), writes)]
        return [_answer(outcome, writes) for outcome in _one_each(await adapter.call_many(calls), calls)]
    except CallError as error:
        return _storable(error.failure, writes)


def _one_each(answers: Iterable[T], calls: Sequence[Call]) -> list[T]:
    if isinstance(answers, str | bytes | Mapping) or len(listed := list(islice(answers, len(calls) + 1))) != len(calls):
        raise ValueError(f"the adapter must return a list with one answer for each of the {len(calls)} calls")
    return listed


def _landing(landing: Landing) -> Landing:
    if not 0 <= (count := int(landing.count)) <= sys.maxsize:
        raise ValueError("the count of a Landing must be 0 or more")
    return Landing(count, as_stored(landing.result))


def timed_out(timeout: float, writes: bool) -> Failure:
    kind = Kind.IN_DOUBT if writes else Kind.TRANSIENT
    return Failure(kind, f"timed out after {format_duration(timeout)}", name=TIMEOUT)


def _unknown(error: BaseException) -> Failure:
    return _storable(Failure(Kind.FATAL, describe(error), name=type(error).__name__), writes=False)


def _answer(outcome: Json | CallError, writes: bool) -> Answer:
    if isinstance(outcome, CallError):
        return _storable(outcome.failure, writes)
    try:
        return Result(as_stored(outcome))
    except BaseException:  # Encoding calls the `__str__` of a user's object, which can raise anything.
        # The call was made, so a plain resume must not make a write again.
        reason = f"the result is not JSON of at most {_MAX_NESTING} levels, so it cannot be stored"
        return Failure(Kind.IN_DOUBT if writes else Kind.DATA, reason, returned=True)


def as_stored(value: Json) -> Json:
    """Returns the value as it will be read back from the journal, so that a restart changes nothing."""
    encoded = _encode(value)
    plain = _decode(encoded)
    # Counting brackets is cheap, and rules out deep nesting for nearly every result.
    is_short = len(encoded) <= 2 * _MAX_NESTING
    if not is_short and encoded.count(b"[") + encoded.count(b"{") > _MAX_NESTING and _is_too_deep(plain):
        raise RecursionError
    return plain


def _is_too_deep(value: Json) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(_MAX_NESTING):
        children = (each.values() if isinstance(each, dict) else each for each in level)
        level = [child for siblings in children for child in siblings if isinstance(child, dict | list)]
    return bool(level)


def _storable(failure: Failure, writes: bool) -> Failure:
    """Bounds and cleans an adapter's failure for the journal. Only a write can be in doubt."""
    kind, status, wait = Kind(failure.kind), failure.status, failure.retry_after
    return Failure(
        Kind.TRANSIENT if kind is Kind.IN_DOUBT and not writes else kind,
        text_of(failure.reason),
        int(status) if isinstance(status, int) and abs(status) < 2**31 else None,
        float(wait) if isinstance(wait, int | float) and 0 <= wait <= sys.float_info.max else None,
        None if failure.name is None else text_of(failure.name, 256),
        None if failure.detail is None else text_of(failure.detail, 32_768),
    )
