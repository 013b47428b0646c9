"""AMQP 0-9-1, as RabbitMQ speaks it."""

import asyncio
import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Annotated, Any

import anyio
from pydantic import Field, SecretStr

from riel.adapters.brokers import common
from riel.adapters.brokers.common import BrokerSource, Consuming, NeedsClient, as_text
from riel.adapters.common.extras import import_extra
from riel.ports.errors import CallError, Kind
from riel.ports.outbound import Adapter, AdapterSettings, Call, Context
from riel.ports.sources import Anonymous, Batch, Incoming
from riel.ports.values import Json

_PREFETCH = 128
_LONGEST_NAME = 255
_REPLY_TIMEOUT = 15.0
_Url = Annotated[SecretStr, common.url_with("amqp", "amqps")]


class AmqpSettings(AdapterSettings):
    url: _Url = Field(description="Such as amqp://USER:PASSWORD@host/VHOST.")
    queue: str | None = Field(None, description="Where `publish` sends, unless the call names another queue.")
    exchange: str = Field("", description="With an exchange, `queue` is the routing key.")


class AmqpSourceSettings(Consuming):
    url: _Url = Field(description="Such as amqp://USER:PASSWORD@host/VHOST.")
    queue: str = Field(min_length=1, max_length=_LONGEST_NAME, description="It is made, durable, if it is not there.")


@contextmanager
def _classified(*, unanswered: Kind = Kind.TRANSIENT) -> Iterator[None]:
    """Turns the client's errors into `CallError`."""
    errors = import_extra("aio_pika", "amqp").exceptions
    try:
        yield
    except (errors.AuthenticationError, errors.ProbableAuthenticationError):
        raise CallError(Kind.CONFIG, "the broker refused the user or the password in `url`") from None
    except errors.PublishError:
        raise CallError(Kind.CONFIG, "the broker has no queue for the message; make the queue or its binding") from None
    except errors.DeliveryError:
        # The message may have reached some of the queues that it was routed to.
        raise CallError(unanswered, "the broker did not confirm the message; a queue may be full") from None
    except (errors.AMQPError, errors.ChannelInvalidStateError, OSError, asyncio.CancelledError) as error:
        # The client cancels whatever waits on a connection that has closed.
        if isinstance(error, asyncio.CancelledError) and (task := asyncio.current_task()) and task.cancelling():
            raise
        if any(code in str(error) for code in ("ACCESS_REFUSED", "NOT_ALLOWED", "NOT_FOUND", "PRECONDITION_FAILED")):
            raise CallError(Kind.CONFIG, f"the broker answered: {error}") from None
        raise CallError(unanswered, f"the broker cannot be reached: {str(error) or type(error).__name__}") from None


class _Connection:
    """A plain connection. The client's robust kind would reconnect and send again by itself."""

    def __init__(self, url: SecretStr) -> None:
        self._url = url
        self._connection: Any = None

    async def channel(self, **options: bool) -> Any:
        if self._connection is None or not self._connection.connected.is_set() or self._connection.is_closed:
            await self.close()
            # The client logs each failure with a traceback, and a returned message with its body.
            logging.getLogger("aiormq").setLevel(logging.CRITICAL)
            connect = import_extra("aio_pika", "amqp").connect
            self._connection = await connect(self._url.get_secret_value(), timeout=common.CONNECT_TIMEOUT)
        return await self._connection.channel(**options)

    async def find_queue(self, name: str) -> tuple[Any, Any]:
        """Returns an open channel, and the queue if it exists."""
        from aiormq.exceptions import ChannelNotFoundEntity

        channel = await self.channel()
        try:
            return channel, await channel.declare_queue(name, passive=True)
        except ChannelNotFoundEntity:
            return await self.channel(), None

    async def check(self, name: str | None) -> str:
        with _classified():
            if name is None:
                await self.channel()
                return "connected"
            _, queue = await self.find_queue(name)
            count = None if queue is None else queue.declaration_result.message_count
            return f"the queue {name} " + ("does not exist yet" if count is None else f"has {count} messages")

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(Exception):
                await connection.close()


class Amqp(NeedsClient, Adapter):
    Settings = AmqpSettings
    extra = ("aio_pika", "amqp")
    operations = {"publish": common.PUBLISH}

    def __init__(self, settings: AmqpSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._connection = _Connection(settings.url)
        self._channel: Any = None
        self._opening = anyio.Lock()

    async def call(self, call: Call) -> Json:
        queue = common.queue_of(call, self.settings.queue)
        if len(queue.encode()) > _LONGEST_NAME:
            raise CallError(Kind.DATA, f"the name of a queue has at most {_LONGEST_NAME} bytes")
        with _classified():
            async with self._opening:
                if self._channel is None or self._channel.is_closed:
                    self._channel = await self._connection.channel(on_return_raises=True)
            exchange = await self._channel.get_exchange(self.settings.exchange, ensure=False)
        key = call.key if len(call.key.encode()) <= _LONGEST_NAME else hashlib.sha256(call.key.encode()).hexdigest()
        message = import_extra("aio_pika", "amqp").Message(
            common.body_of(call),
            content_type="application/json",
            message_id=key,
            headers=common.trace_of(call),
            delivery_mode=2,
        )
        with _classified(unanswered=Kind.IN_DOUBT):
            await exchange.publish(message, routing_key=queue, mandatory=True)
        return {"id": key}

    async def diagnose(self, uses: Sequence[Call]) -> str:
        return await self._connection.check(None if self.settings.exchange else self.settings.queue)

    async def close(self) -> None:
        await self._connection.close()


class AmqpSource(BrokerSource):
    Settings = AmqpSourceSettings
    extra = Amqp.extra

    def __init__(self, settings: AmqpSourceSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._connection = _Connection(settings.url)
        self._channel: Any = None
        self._consumer = ""
        self._delivered: asyncio.Queue[Any] = asyncio.Queue()
        self._last_tag = 0

    async def poll(self, cursor: Json) -> Batch:
        deliveries = []
        with _classified():
            if self._channel is None:
                with anyio.fail_after(_REPLY_TIMEOUT):
                    await self._subscribe()
            # The broker cancels a consumer whose queue is deleted, and leaves the channel open.
            if self._channel.is_closed or self._consumer not in self._channel.consumers:
                raise ConnectionError("the subscription has ended")
            with anyio.move_on_after(common.WAIT_FOR_MESSAGES):
                deliveries.append(await self._delivered.get())
        while not self._delivered.empty():
            deliveries.append(self._delivered.get_nowait())
        self._last_tag = deliveries[-1].delivery_tag if deliveries else 0
        return Batch([await self._incoming(delivery) for delivery in deliveries])

    async def acknowledge(self, batch: Batch) -> None:
        with _classified(), anyio.fail_after(_REPLY_TIMEOUT):
            await self._channel.basic_ack(self._last_tag, multiple=True)

    async def diagnose(self) -> str:
        return await self._connection.check(self.settings.queue)

    async def close(self) -> None:
        await self._connection.close()

    async def _subscribe(self) -> None:
        channel, queue = await self._connection.find_queue(self.settings.queue)
        if queue is None:
            await channel.declare_queue(self.settings.queue, durable=True)
        await channel.set_qos(prefetch_count=_PREFETCH)
        # The plain channel hands over deliveries in order, and unparsed, so that no odd header can drop one.
        plain = await channel.get_underlay_channel()
        self._consumer = (await plain.basic_consume(self.settings.queue, self._delivered.put)).consumer_tag
        self._channel, self._kept_open = plain, channel

    async def _incoming(self, delivery: Any) -> Incoming:
        properties = delivery.header.properties
        message, error = await self.read_body(delivery.body)
        headers = common.trace_in(properties.headers or {}, as_text) | {"routing_key": as_text(delivery.routing_key)}
        incoming = Anonymous(hashlib.sha256(delivery.body).hexdigest(), message, headers=headers, error=error)
        if key := as_text(properties.message_id or "").strip():
            return Incoming(key, message, headers=headers, error=error)
        return replace(incoming, redelivered=bool(delivery.redelivered))
