"""Sends one HTTP request, once, and sorts what goes wrong by what to do next."""

import asyncio
import codecs
import os
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime

import aiohttp
import anyio
import msgspec
from yarl import URL

from riel.adapters.common.connections import CONNECT_WITHIN, Connections, Origin
from riel.adapters.common.media_types import is_media, parameter_of
from riel.adapters.common.multipart import Pieces
from riel.adapters.common.reply_reader import ReplyReader
from riel.ports.blobs import Files
from riel.ports.clock import Clock
from riel.ports.dispatch import call_deadline
from riel.ports.errors import CallError, Kind
from riel.ports.support.memory import SMALL, parsed_size
from riel.ports.support.pools import FREELY_READ, reply_room
from riel.ports.values import Json

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MAX_REPLY = 8 * 2**20
_SURELY_SMALL = 2048
_PARSED_PER_BYTE_ALLOWED = 8
"""JSON that would take more than this many times the largest reply once it is parsed counts as too large."""
_DETAIL_BYTES = 4000
_APPS_SCRIPT_OUTPUT = "https://script.googleusercontent.com/"
_BROKEN_REPLY = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)
_LONGEST_RETRY_AFTER = 86400.0
_TIMER_SLACK = 0.01
"""An event loop may fire a timer this many seconds early."""


@dataclass(slots=True)
class Reply:
    status: int
    headers: dict[str, str]
    """The names are in lower case."""
    body: bytes
    complete: bool
    """This is False when the body was cut at the size limit, or when the body of a write's reply broke off or
    outlasted the call's time-out."""
    file: Json = None
    """The body is here as a file value, and not in `body`, if the body was stored."""

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    def file_name(self, url: URL) -> str:
        """Returns the name that the server gives the body, or else the end of the path if it has a file's ending."""
        given = parameter_of(self.headers.get("content-disposition", ""), "filename")
        return given or (url.name if url.suffix else "")

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def confirms_write(self) -> bool:
        """A 303 points to the result of a write that was made. So does the 302 with which Apps Script answers."""
        is_script_output = self.status == 302 and self.headers.get("location", "").startswith(_APPS_SCRIPT_OUTPUT)
        return self.ok or self.status == 303 or is_script_output

    def fields(self) -> dict[str, Json]:
        """Returns the body's JSON object, or no fields, since a proxy's error page can replace any reply."""
        try:
            return msgspec.json.decode(self.body, type=dict[str, Json])
        except (ValueError, RecursionError):
            return {}


def parse_http_date(text: object) -> float | None:
    try:
        moment = parsedate_to_datetime(str(text))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def kind_of(status: int, *, repeatable: bool) -> Kind:
    """Classifies a failed HTTP status. A request is `repeatable` if sending it twice does no harm."""
    if status == 429:
        return Kind.THROTTLED
    if status in (401, 403, 407):
        return Kind.CONFIG
    if status == 408:
        return Kind.TRANSIENT
    if status in (302, 303) and not repeatable:
        return Kind.IN_DOUBT  # Servers redirect after they have acted, and also to a login page.
    if status >= 500:
        return Kind.TRANSIENT if repeatable else Kind.IN_DOUBT
    return Kind.DATA


def is_quota_spent(headers: Mapping[str, str]) -> bool:
    return headers.get("x-ratelimit-remaining") == "0"


class _Reading(msgspec.Struct, frozen=True):
    """A reply whose body has yet to be read, and the request that it answers."""

    reply: Reply
    stream: ReplyReader
    method: str
    url: URL


class Transport:
    """Follows no redirect, keeps no cookie, and names only `service` in its errors: a URL can be a secret."""

    def __init__(self, service: str, clock: Clock, max_reply: int = MAX_REPLY) -> None:
        self.service = service
        self.max_reply = max_reply
        self._clock = clock
        self._connections: Connections | None = None

    async def request(
        self,
        method: str,
        url: URL,
        headers: Mapping[str, str],
        body: bytes | Pieces | None = None,
        *,
        repeatable: bool,
        traceparent: str | None = None,
        tracestate: str | None = None,
        files: Files | None = None,
        as_file: bool = False,
    ) -> Reply:
        """Returns the reply, whatever its status. Raises `CallError` when there is none.

        With `files`, the body of a success is stored there if it is media or is not text, or always with `as_file`.
        """
        connections = self._connections = self._connections or Connections()
        if traceparent:
            headers = {**headers, "traceparent": traceparent} | ({"tracestate": tracestate} if tracestate else {})
        origin, connection = connections.origin(url.scheme, url.raw_authority), None
        try:
            connection = connections.reuse(origin) or await connections.connect(origin)
            await connection.send(method, url, headers, body)
            stream = connection.reply
            reply = Reply(stream.status, stream.headers, b"", True)
            is_json = reply.content_type.startswith(JSON) and not as_file
            if is_json and (whole := stream.whole_body(min(_SURELY_SMALL, self.max_reply))) is not None:
                reply.body = whole  # Most replies are small, and arrive whole with their head.
                return reply
            return await self._read(_Reading(reply, stream, method, url), files if reply.ok else None, as_file)
        except aiohttp.ClientHttpProxyError as error:
            # The tunnel was refused, so nothing was sent. The cause is dropped, since it quotes the proxy's password.
            kind = Kind.CONFIG if kind_of(error.status, repeatable=True) in (Kind.CONFIG, Kind.DATA) else Kind.TRANSIENT
            raise CallError(kind, f"the proxy answered HTTP {error.status} when asked for {self.service}") from None
        except aiohttp.ClientConnectorCertificateError as error:
            raise CallError(Kind.CONFIG, f"the TLS certificate of {self.service} is not trusted") from error
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise CallError(Kind.TRANSIENT, f"cannot connect to {self._reached(origin)}: {_cause(error)}") from error
        except _BROKEN_REPLY as error:
            if connection is None or connection.closed_before_sending:
                # Nothing was sent. The cause is dropped, since an error about a proxy can quote its password.
                reason = f"cannot connect to {self._reached(origin)} ({type(error).__name__})"
                raise CallError(Kind.TRANSIENT, reason) from None
            reason = f"the reply from {self.service} was lost or unreadable ({type(error).__name__})"
            raise CallError(Kind.TRANSIENT if repeatable else Kind.IN_DOUBT, reason) from error
        finally:
            if connection is not None:
                connections.give_back(connection)

    def error(self, reply: Reply, kind: Kind, advice: str = "", *, name: str | None = None) -> CallError:
        """Makes the error for a reply. Only a `data` error's `advice` may quote the reply, which can hold a message."""
        return CallError(
            kind,
            f"{self.service} answered HTTP {reply.status}" + (f": {advice}" if advice else ""),
            status=reply.status,
            retry_after=self._retry_after(reply.headers),
            name=name,
            detail=reply.body[:_DETAIL_BYTES].decode(errors="replace") or None,
        )

    async def close(self) -> None:
        connections, self._connections = self._connections, None
        if connections is not None:
            await connections.close()

    def _reached(self, origin: Origin) -> str:
        return f"{self.service} through the proxy" if origin.proxy else self.service

    async def _read(self, reading: _Reading, files: Files | None, as_file: bool) -> Reply:
        reply, stream = reading.reply, reading.stream
        chunks, size = [], 0
        deadline = min(anyio.current_effective_deadline(), call_deadline.get()())
        try:
            while size <= self.max_reply and (chunk := await stream.read()):
                chunks.append(chunk)
                if files and not size and (as_file or _is_file(chunk, reply.content_type)):
                    return await self._store(reading, chunk, files)
                size += len(chunk)
                if size > FREELY_READ and (room := reply_room.get()):
                    await room.to_read(self.max_reply)
            reply.body, reply.complete = b"".join(chunks), size <= self.max_reply
            chunks.clear()
            return await self._fitted(reply)
        except (*_BROKEN_REPLY, asyncio.CancelledError) as error:
            is_stopped = isinstance(error, asyncio.CancelledError) and anyio.current_time() < deadline - _TIMER_SLACK
            if is_stopped or reading.method == "GET" or reply.status >= 400:
                raise
            # The status shows that the write was taken up. A lost reply or a time-out would invite a second write.
            return Reply(reply.status, reply.headers, b"", complete=False)

    async def _fitted(self, reply: Reply) -> Reply:
        """Returns the reply once there is room to parse it, or cuts a reply that is too large for that."""
        body, size = reply.body, len(reply.body)
        if (needed := parsed_size(body) if "json" in reply.content_type.lower() else size) >= SMALL:
            if size > self.max_reply or needed > _PARSED_PER_BYTE_ALLOWED * max(self.max_reply, MAX_REPLY):
                return Reply(reply.status, reply.headers, body[:_DETAIL_BYTES], complete=False)
            if room := reply_room.get():
                await room.to_parse(needed)
        return reply

    async def _store(self, reading: _Reading, first: bytes, files: Files) -> Reply:
        async def content() -> AsyncIterator[bytes]:
            yield first
            while chunk := await reading.stream.read():
                yield chunk

        reply = reading.reply
        try:
            reply.file = await files.save(content(), name=reply.file_name(reading.url), type=reply.content_type)
        except CallError as error:
            if reading.method == "GET":
                raise
            # The write was made, so a retry would make it twice.
            raise self.error(reply, Kind.IN_DOUBT, str(error)) from None
        return reply

    def _retry_after(self, headers: Mapping[str, str]) -> float | None:
        header = headers.get("retry-after", "").strip()
        if header.replace(".", "", 1).isdecimal():
            return min(float(header), _LONGEST_RETRY_AFTER)
        moment = parse_http_date(header)
        reset = headers.get("x-ratelimit-reset", "")
        if moment is None and is_quota_spent(headers) and reset.isdecimal() and float(reset) > self._clock():
            moment = float(reset)
        return None if moment is None else min(max(moment - self._clock(), 0.0), _LONGEST_RETRY_AFTER)


def _is_file(start: bytes, content_type: str) -> bool:
    """Returns whether a body's type or start shows that it is no text, so that a large one need not be held."""
    if is_media(content_type):
        return True
    if "json" in content_type or "charset" in content_type.lower():
        return False
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return True
    return False


def _cause(error: aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError) -> str:
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return f"no answer within {CONNECT_WITHIN:g} s"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "its name is not found"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake failed"
    return os.strerror(error.errno).lower() if error.errno else "no address answers"
