"""Fetches a flow's messages at intervals, since a broken proxy or certificate loses webhooks without Riel's knowledge.

The document `backfill FLOW` holds how far the fetches have come, and the numbers that the flow's webhooks were for.
"""

import logging
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from typing import Protocol, TypeAlias, runtime_checkable

import anyio
import msgspec
from anyio.abc import TaskGroup

from riel.ports.errors import BadInput, CallError, NotFound, Unavailable
from riel.ports.intake import Delivery
from riel.ports.records import OutboxEvent
from riel.ports.triggers import Trigger, TriggerContext, text_field
from riel.ports.values import Json

log = logging.getLogger(__name__)

Messages: TypeAlias = list[tuple[float, dict[str, str]]]
"""Each message is the time that Twilio received it, and the fields of its webhook."""
LIST_LAG = 120.0
"""Twilio's list may lag by this long, so each stretch of time is fetched again until it is that old."""
REPORT_FAILURE_AFTER = 240.0
_FETCH_WITHIN = 120.0
_LEFT_TO_WEBHOOK = 15.0
"""A younger message may still come by its webhook, which has more fields than the list."""
_LOOK_AT_LEAST_EVERY = 15.0
_NUMBER_KEPT_FOR = 30 * 86400.0
"""A number with no webhook for this long may have passed to another application."""
_NUMBER_RENEWED_AFTER = 86400.0
_MOST_REMEMBERED = 20_000


class Wanted(msgspec.Struct, frozen=True):
    """Which of an account's messages a fetch wants, beside those to the port's `from` and Messaging Service."""

    numbers: frozenset[str] = frozenset()
    other_flows_numbers: frozenset[str] = frozenset()
    known_sids: Container[str] = ()


@runtime_checkable
class ListsReceived(Protocol):
    """A port that can list the messages that came in. A `log` port that stands in for Twilio cannot."""

    async def received_since(self, since: float, until: float, wanted: Wanted) -> Messages: ...


class BackfillSource(msgspec.Struct, frozen=True):
    """Where one flow's missed messages come from."""

    port: str | None
    """The port of the trigger's `backfill`. Without a port that can list messages, a gap is only reported."""
    every: float
    key_field: str | None
    """The field that holds a message's key, or None if the flow names its own key."""


class Fetched(msgspec.Struct):
    """How far a flow's periodic fetches have come. This shape is stored."""

    since: float | None = None
    """Earlier messages came before the flow had `backfill`, and are never fetched."""
    until: float = 0.0
    reported: bool = False
    """An alert has said that the fetches fail."""
    numbers: dict[str, float] = {}
    """The `To` of the flow's signed deliveries, each with a recent time at which it was seen."""


class FetchFailed(Exception):
    """Twilio's list could not be read. The text is fit for an alert."""


class PeriodicBackfill:
    """Fetches each flow's own messages from Twilio's list, and hands those that it lacks to the intake."""

    def __init__(self, context: TriggerContext[Trigger], sources: Callable[[], Mapping[str, BackfillSource]]) -> None:
        self._context = context
        self._clock = context.clock
        self._sources = sources
        self._numbers_stored_at: dict[tuple[str, str], float] = {}
        self._stopped: set[str] = set()
        self._known_sids: dict[str, dict[str, None]] = {}
        """The latest messages that each flow has taken. Skipping them spares the intake a duplicate at each fetch."""

    def port_of(self, flow: str) -> ListsReceived | None:
        source = self._sources().get(flow)
        port = self._context.ports().get(source.port or "") if source else None
        return port if isinstance(port, ListsReceived) else None

    async def note_number(self, flow: str, message: Json) -> None:
        """Stores the number that a signed delivery was for, at most once a day."""
        number, now = text_field(message, "To"), self._clock()
        if number is None or now - self._numbers_stored_at.get((flow, number), 0.0) < _NUMBER_RENEWED_AFTER:
            return
        if any(source.port for source in self._sources().values()):
            await self._change(flow, lambda state: state.numbers.update({number: now}))
            self._numbers_stored_at[flow, number] = now

    def note_taken(self, flow: str, message: Json) -> None:
        known = self._known_sids.get(flow)
        if known is not None and (sid := text_field(message, "MessageSid")):
            known[sid] = None
            if len(known) > _MOST_REMEMBERED:
                self._known_sids[flow] = dict.fromkeys(list(known)[_MOST_REMEMBERED // 2 :])

    async def fetch(self, flow: str, port: ListsReceived, since: float, until: float) -> None:
        """Takes the flow's messages between two times. Raises `FetchFailed`."""
        numbers = {name: await self._numbers(name) for name in self._sources()}
        own = numbers.get(flow, frozenset())
        wanted = Wanted(own, frozenset().union(*numbers.values()) - own, self._known_sids.get(flow, ()))
        try:
            with anyio.fail_after(_FETCH_WITHIN):
                messages = await port.received_since(since, until, wanted)
        except CallError as error:
            raise FetchFailed(error.failure.summary) from error
        except TimeoutError as error:
            raise FetchFailed("it took too long") from error
        await self._accept(flow, messages)

    async def start_or_stop(self, flow: str, tasks: TaskGroup) -> None:
        """Starts the periodic fetches of a flow that has `backfill`, or forgets those of a flow that has none."""
        if self.port_of(flow):
            self._stopped.discard(flow)
            if flow not in self._known_sids:
                self._known_sids[flow] = {}
                tasks.start_soon(self._follow, flow)
        elif flow not in self._stopped:
            # A `backfill` that returns a year later must not fetch that year's messages.
            if (await self._read(flow)).since is not None:
                await self._change(flow, lambda state: setattr(state, "since", None))
            self._stopped.add(flow)

    async def _follow(self, flow: str) -> None:
        """Fetches at the flow's interval, until a reload takes the flow or its `backfill` away."""
        failing_since: float | None = None
        try:
            while port := self.port_of(flow):
                every = self._sources()[flow].every
                with suppress(Unavailable, NotFound):
                    try:
                        await self._fetch_if_due(flow, port, every)
                        failing_since = None
                    except FetchFailed as error:
                        failing_since = await self._note_failure(flow, str(error), failing_since)
                await anyio.sleep(min(every, _LOOK_AT_LEAST_EVERY))
        finally:
            del self._known_sids[flow]

    async def _fetch_if_due(self, flow: str, port: ListsReceived, every: float) -> None:
        now, state = self._clock(), await self._read(flow)
        until = now - _LEFT_TO_WEBHOOK

        def advance(state: Fetched) -> None:
            state.since, state.until, state.reported = state.since or now, until, False

        if state.since is not None:
            # The stored time is shared, so replicas fetch once in each period between them.
            if abs(until - state.until) < every:
                return
            await self.fetch(flow, port, max(min(state.until, until) - LIST_LAG, state.since), until)
        await self._change(flow, advance)

    async def _note_failure(self, flow: str, reason: str, failing_since: float | None) -> float:
        """Logs the first failure of a series, and alerts once if the series lasts. Returns when the series began."""
        now = self._clock()
        if failing_since is None:
            log.warning("cannot fetch the messages of flow %s from Twilio: %s", flow, reason)
            return now
        events: list[OutboxEvent] = []

        def report(state: Fetched) -> None:
            summary = f"Riel cannot yet fetch ({reason}) what came after {self._context.format_time(state.until)}."
            events[:] = [] if state.reported else [OutboxEvent("gap", self._clock(), flow, summary=summary)]
            state.reported = True

        if now - failing_since >= REPORT_FAILURE_AFTER and not (await self._read(flow)).reported:
            await self._change(flow, report, events)
        return failing_since

    async def _accept(self, flow: str, messages: Messages) -> None:
        """Hands the messages to the intake, which drops the repeats."""
        missed = 0
        source = self._sources().get(flow)
        for sent_at, message in messages:
            key = message[source.key_field] if source and source.key_field else None
            await self._context.note_verified(flow, message, sent_at)
            try:
                receipt = await self._context.intake.accept(flow, Delivery(message, key=key, sent_at=sent_at))
                missed += receipt.run is not None and not receipt.duplicate
            except BadInput:
                await self._context.report_unusable(flow)
            self.note_taken(flow, message)
        if missed:
            log.warning("fetched %d messages that flow %s had missed", missed, flow)

    async def _numbers(self, flow: str) -> frozenset[str]:
        seen, now = (await self._read(flow)).numbers, self._clock()
        return frozenset(number for number, at in seen.items() if now - at < _NUMBER_KEPT_FOR)

    async def _read(self, flow: str) -> Fetched:
        return msgspec.convert(await self._context.state.read(f"backfill {flow}") or {}, Fetched)

    async def _change(
        self, flow: str, update: Callable[[Fetched], None], events: list[OutboxEvent] | None = None
    ) -> None:
        def change(document: Json) -> Fetched:
            state = msgspec.convert(document or {}, Fetched)
            update(state)
            return state

        await self._context.state.change(f"backfill {flow}", change, () if events is None else events)
