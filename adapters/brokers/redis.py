"""Redis streams. Each flow reads through a consumer group of its own, so an entry is pending until it is stored."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import anyio
import msgspec
from pydantic import Field, SecretStr

from riel.adapters.brokers import common
from riel.adapters.brokers.common import KEY, TRACE_HEADERS, BrokerSource, Consuming, NeedsClient, as_text
from riel.adapters.common.extras import import_extra
from riel.ports.errors import CallError, Kind
from riel.ports.outbound import Adapter, AdapterSettings, Call, Context
from riel.ports.sources import Batch, Incoming
from riel.ports.values import Json

_BATCH = 128
_CONSUMER = "riel"
"""Every replica reads under one name, so that each finds what a dead replica left pending."""
_REREAD_PENDING_EVERY = 5.0
_SOCKET_TIMEOUT = 15.0
_Url = Annotated[SecretStr, common.url_with("redis", "rediss")]


class RedisSettings(AdapterSettings):
    url: _Url = Field(description="Such as redis://:PASSWORD@host:6379/0.")
    queue: str | None = Field(None, description="The stream that `publish` adds to, unless the call names another.")


class RedisSourceSettings(Consuming):
    url: _Url = Field(description="Such as redis://:PASSWORD@host:6379/0.")
    queue: str = Field(min_length=1, description="The name of a stream.")


class _Client:
    """Makes the client on first use, with its own retries turned off."""

    def __init__(self, url: SecretStr) -> None:
        self._url = url
        self._client: Any = None

    @contextmanager
    def asking(self, *, unanswered: Kind = Kind.TRANSIENT) -> Iterator[Any]:
        """Yields the client, and turns its errors into `CallError`."""
        redis = import_extra("redis.asyncio", "redis")
        from redis import exceptions
        from redis.asyncio.retry import Retry
        from redis.backoff import NoBackoff

        try:
            self._client = self._client or redis.Redis.from_url(
                self._url.get_secret_value(),
                retry=Retry(NoBackoff(), 0),
                protocol=2,
                socket_connect_timeout=common.CONNECT_TIMEOUT,
                socket_timeout=_SOCKET_TIMEOUT,
            )
            yield self._client
        except (exceptions.AuthenticationError, exceptions.NoPermissionError):
            raise CallError(Kind.CONFIG, "Redis refused the user or the password in `url`") from None
        except (exceptions.OutOfMemoryError, exceptions.ReadOnlyError, exceptions.BusyLoadingError) as error:
            raise CallError(Kind.TRANSIENT, f"Redis takes no writes now: {error}") from None
        except exceptions.ResponseError as error:
            if "WRONGTYPE" in str(error):
                reason = "`queue` names a Redis key that is not a stream; send with XADD, since Riel reads no lists"
                raise CallError(Kind.CONFIG, reason) from None
            code = str(error).partition(" ")[0]
            kind = Kind.TRANSIENT if code in ("NOGROUP", "UNBLOCKED", "MISCONF", "BUSY") else Kind.CONFIG
            # Redis quotes the arguments of a command that it does not know.
            raise CallError(kind, f"Redis answered: {str(error).partition(', with args')[0]}") from None
        except (exceptions.RedisError, OSError) as error:
            raise CallError(unanswered, f"Redis cannot be reached: {error}") from None

    async def check(self, queue: str | None) -> str:
        with self.asking() as redis:
            await redis.ping()
            return "connected" if queue is None else f"the stream {queue} has {await redis.xlen(queue)} entries"

    async def close(self) -> None:
        if self._client is not None:
            await self._client.aclose()


class Redis(NeedsClient, Adapter):
    Settings = RedisSettings
    extra = ("redis", "redis")
    operations = {"publish": common.PUBLISH}

    def __init__(self, settings: RedisSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._client = _Client(settings.url)

    async def call(self, call: Call) -> Json:
        queue = common.queue_of(call, self.settings.queue)
        fields = {"body": common.body_of(call), KEY: call.key, **common.trace_of(call)}
        with self._client.asking() as redis:
            # Connecting first tells a server that is down, where nothing was sent, from a lost reply.
            connection = await redis.connection_pool.get_connection()
        try:
            with self._client.asking(unanswered=Kind.IN_DOUBT):
                await connection.send_command("XADD", queue, "*", *(part for pair in fields.items() for part in pair))
                return {"id": as_text(await connection.read_response())}
        finally:
            with anyio.CancelScope(shield=True):
                await redis.connection_pool.release(connection)

    async def diagnose(self, uses: Sequence[Call]) -> str:
        return await self._client.check(self.settings.queue)

    async def close(self) -> None:
        await self._client.close()


class RedisSource(BrokerSource):
    Settings = RedisSourceSettings
    extra = Redis.extra

    def __init__(self, settings: RedisSourceSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._client = _Client(settings.url)
        self._group = f"riel:{context.port}"
        self._has_group = False
        self._reread_at = 0.0
        self._unacknowledged: list[bytes] = []

    async def poll(self, cursor: Json) -> Batch:
        entries = []
        with self._client.asking() as redis:
            if not self._has_group:
                await self._create_group(redis)
            if anyio.current_time() >= self._reread_at:
                entries = await self._read(redis, "0")
                if len(entries) < _BATCH:
                    self._reread_at = anyio.current_time() + _REREAD_PENDING_EVERY
            entries = entries or await self._read(redis, ">", block=common.WAIT_FOR_MESSAGES * 1000)
        self._unacknowledged = [entry for entry, _ in entries]
        return Batch([await self._incoming(entry.decode(), fields) for entry, fields in entries])

    async def acknowledge(self, batch: Batch) -> None:
        with self._client.asking() as redis:
            await redis.xack(self.settings.queue, self._group, *self._unacknowledged)

    async def diagnose(self) -> str:
        return await self._client.check(self.settings.queue)

    async def close(self) -> None:
        await self._client.close()

    async def _create_group(self, redis: Any) -> None:
        from redis.exceptions import ResponseError

        try:
            await redis.xgroup_create(self.settings.queue, self._group, id="0", mkstream=True)
        except ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise
        self._has_group = True

    async def _read(self, redis: Any, after: str, block: int | None = None) -> list[Any]:
        streams = await redis.xreadgroup(self._group, _CONSUMER, {self.settings.queue: after}, _BATCH, block)
        return list(streams[0][1]) if streams else []

    async def _incoming(self, entry: str, raw: dict[bytes, bytes] | None) -> Incoming:
        fields = {as_text(name): value for name, value in (raw or {}).items()}
        key = as_text(fields.get(KEY, "")).strip() or [self.settings.queue, entry]
        headers = common.trace_in(fields, as_text)
        own = {name: value for name, value in fields.items() if name not in (KEY, *TRACE_HEADERS)}
        if not fields:
            return Incoming(key, {"entry": entry}, error="the entry was deleted from the stream before it was stored")
        if own.keys() == {"body"}:
            message, error = await self.read_body(own["body"])
            return Incoming(key, message, headers=headers, error=error)
        message, error = {name: as_text(value) for name, value in own.items()}, None
        if any(message[name].encode() != value for name, value in own.items()):
            error = "a field is not UTF-8 text"
        elif sum(map(len, own.values())) > self.context.max_body:
            error = f"the entry is larger than the limit of {self.context.max_body} bytes (`max_body`)"
            message = await self.keep(msgspec.json.encode(message))
        return Incoming(key, message, headers=headers, error=error)
