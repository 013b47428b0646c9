"""Remembers which call sent each message, and what the receipts of Twilio and Meta say became of it."""

import hashlib
import logging
import math
from collections import OrderedDict
from collections.abc import Sequence

import msgspec

from riel.adapters.common.port_state import unavailable_as
from riel.adapters.common.window import WINDOW
from riel.ports.adapter_storage import SentMessageStore
from riel.ports.clock import Clock
from riel.ports.errors import Kind
from riel.ports.records import OutboxEvent

log = logging.getLogger(__name__)

_PROGRESS = ("accepted", "queued", "sending", "sent", "delivered", "read")
_FAILED = ("undelivered", "failed")
_KEPT_IN_MEMORY = 2_000
_KEPT_FOR = 7 * 86400.0


class DeliveryReceipt(msgspec.Struct, frozen=True):
    """What a service reports about a message that it had accepted."""

    message_id: str
    status: str
    summary: str
    """The text for an alert, if the status is a failure."""
    sender: str | None
    """The hash of the call's effect key, unless the message is not Riel's."""
    port: str | None
    run: str | None
    """An alert has a sender and no run."""


class SentMessages:
    """Keeps one message from settling the doubts of two calls.

    Only ids and hashes are held. Without a store, as outside a service, only the latest messages are known.
    """

    def __init__(self, clock: Clock, store: SentMessageStore | None) -> None:
        self._clock = clock
        self._store = store
        self._latest: OrderedDict[str, str] = OrderedDict()

    def remember(self, message_id: str, effect_key: str) -> None:
        """Does not wait: writes are stored in order, so the id is on disk no later than the call's result."""
        sender = self._latest[message_id] = sender_of(effect_key)
        if len(self._latest) > _KEPT_IN_MEMORY:
            self._latest.popitem(last=False)
        if self._store is not None:
            self._store.add(message_id, sender, self._clock())

    async def claim(self, candidates: Sequence[str], effect_key: str) -> str | None:
        """Returns the candidate that is this call's already, or else takes the first that no call has."""
        sender = sender_of(effect_key)
        free = [each for each in candidates if self._latest.get(each, sender) == sender]
        free.sort(key=lambda each: each not in self._latest)
        if self._store is not None:
            with unavailable_as(Kind.TRANSIENT):
                return await self._store.claim(free, sender, self._clock())
        if not free:
            return None
        self.remember(free[0], effect_key)
        return free[0]


async def record_receipt(store: SentMessageStore, receipt: DeliveryReceipt, now: float) -> None:
    """Receipts come in any order and more than once, so a status only moves forward, and a failure alerts once."""
    message_id, sender, status = receipt.message_id, receipt.sender or "", receipt.status
    if status in _PROGRESS:
        await store.set_status(
            message_id, sender, status, at=now, over=_PROGRESS[: _PROGRESS.index(status)], event=None
        )
    elif status in _FAILED and receipt.sender and not receipt.run:
        # The message was an alert. An alert about it would take the same port, and fail in the same way, for ever.
        if await store.fail_alert(message_id, sender, status, at=now, over=_PROGRESS):
            log.error("an alert was not delivered through port %s: %s", receipt.port, receipt.summary)
    elif status in _FAILED:
        event = OutboxEvent("undelivered", now, run=receipt.run, port=receipt.port, summary=receipt.summary)
        await store.set_status(message_id, sender, status, at=now, over=_PROGRESS, event=event)


async def forget_old_messages(store: SentMessageStore, now: float, retention: float = math.inf) -> None:
    """The time of a person's last message outlives the window, since it must also show that the window has closed."""
    await store.forget_before(sent=now - _KEPT_FOR, heard=now - max(retention, 2 * WINDOW))


def sender_of(effect_key: str) -> str:
    return hashlib.sha256(effect_key.encode()).hexdigest()[:16]
