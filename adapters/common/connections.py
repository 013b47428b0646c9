"""Makes HTTP exchanges with aiohttp's connector, parser and writer, and keeps idle connections for the next ones.

`ClientSession` is left out. It adds redirects, cookies and a silent second try, none of which Riel may use, and it
doubles the processor time of a call. tests/contract/test_connections.py checks the parts of aiohttp that are used here.
"""

import asyncio
import math
from collections.abc import Mapping
from functools import lru_cache

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import RawResponseMessage, StreamWriter
from yarl import URL

from riel.adapters.common.multipart import Pieces
from riel.adapters.common.proxy import Proxies
from riel.ports.dispatch import still_ours

CONNECT_WITHIN = 5.0
"""This is less than a call's usual time-out, so that a host that never answers leaves no write in doubt."""
_KEEP_IDLE = 1.5
"""A write on a connection that the server is just closing is in doubt, so an idle connection is dropped before any
common server drops it. gunicorn, at 2 s, is the quickest."""
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=CONNECT_WITHIN)
_LONGEST_HEADER = 64 * 2**10
_SENT_AT_ONCE = 32 * 2**10
_CONTROLS = bytes([*range(0x09), *range(0x0A, 0x20), 0x7F])
"""The head of a request has no such bytes, but for the two that end each line."""


class Origin:
    """A scheme and an authority, with the way to reach them."""

    __slots__ = ("proxy", "request", "sends_whole_url")

    def __init__(self, url: URL, proxy: URL | None) -> None:
        self.proxy = proxy
        self.request = aiohttp.ClientRequest("GET", url, proxy=proxy, loop=asyncio.get_running_loop())
        """This request is never sent. It tells the connector where to connect, and holds the usual headers."""
        self.sends_whole_url = proxy is not None and not self.request.is_ssl()


class _Connection:
    __slots__ = ("close", "headers", "idle_until", "origin", "protocol")

    def __init__(self, opened: aiohttp.connector.Connection, origin: Origin) -> None:
        assert opened.protocol is not None
        self.close, self.protocol, self.origin = opened.close, opened.protocol, origin
        self.headers = {name.lower(): f"{name}: {value}" for name, value in origin.request.headers.items()}
        """The line of each usual header, by its name in lower case. Connecting has added a proxy's credentials."""
        self.idle_until = 0.0


class Exchange:
    """One request and its reply. `close` must follow, whatever happens."""

    __slots__ = ("_connection", "_pool", "_upload")

    def __init__(self, connection: _Connection, pool: "Connections") -> None:
        self._connection: _Connection | None = connection
        self._pool = pool
        self._upload: asyncio.Task[None] | None = None

    async def send(
        self, method: str, url: URL, headers: Mapping[str, str], body: bytes | Pieces | None
    ) -> tuple[RawResponseMessage, aiohttp.StreamReader]:
        """Returns the head of the reply, and the stream of its body."""
        connection = self._connection
        assert connection is not None
        protocol, transport = connection.protocol, connection.protocol.transport
        if transport is None or transport.is_closing():
            raise ConnectionResetError
        # A replica can be frozen while it connects, and the run may since have passed to another.
        if (is_ours := still_ours.get()) and not is_ours():
            raise ConnectionAbortedError
        # Each reply gets a new parser, because an old one would add the last reply's trailers to its headers.
        protocol.set_response_params(
            skip_payload=method == "HEAD",
            read_until_eof=True,
            max_line_size=_LONGEST_HEADER,
            max_field_size=_LONGEST_HEADER,
        )
        start = _head_of(connection, method, url, headers, body)
        if isinstance(body, list) or (body and len(body) > _SENT_AT_ONCE):
            # A server may refuse a large body before it has read it, so the reply is awaited meanwhile.
            pieces = body if isinstance(body, list) else [body]
            self._upload = asyncio.create_task(_upload([start, *pieces], protocol))
        else:
            transport.write(start + body if body else start)
        while True:
            head, stream = await protocol.read()
            if head.code >= 200 or head.code == 101:
                # The server counts idle time from the reply's end, however long the caller then takes over the body.
                if not head.should_close:
                    stream.on_eof(self._keep_connection)
                return head, stream

    def close(self) -> None:
        """Closes the connection, unless it has been kept for another exchange."""
        if self._upload is not None:
            self._upload.cancel()
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _keep_connection(self) -> None:
        if self._connection is not None and (self._upload is None or self._upload.done()):
            self._pool.keep(self._connection)
            self._connection = None


class Connections:
    """Keeps the idle connections itself, because aiohttp's pool took 2% of a simple flow's processor time."""

    def __init__(self) -> None:
        self.origin = lru_cache(maxsize=64)(self._origin)
        """Returns the `Origin` of a scheme and an authority."""
        self._proxies = Proxies()
        self._loop = asyncio.get_running_loop()
        self._connector = aiohttp.TCPConnector(limit=0)
        self._idle: dict[Origin, list[_Connection]] = {}
        self._sweep: asyncio.TimerHandle | None = None

    def reuse(self, origin: Origin) -> Exchange | None:
        """Begins an exchange on an idle connection, if there is one."""
        while idle := self._idle.get(origin):
            connection = idle.pop()
            protocol = connection.protocol
            if self._loop.time() < connection.idle_until and protocol.is_connected() and not protocol.should_close:
                return Exchange(connection, self)
            connection.close()
        return None

    async def connect(self, origin: Origin) -> Exchange:
        """Begins an exchange on a new connection. If this raises, nothing has been sent."""
        try:
            return Exchange(_Connection(await self._connector.connect(origin.request, [], _TIMEOUT), origin), self)
        except TimeoutError as error:
            raise aiohttp.ConnectionTimeoutError from error

    def keep(self, connection: _Connection) -> None:
        connection.idle_until = self._loop.time() + _KEEP_IDLE
        self._idle.setdefault(connection.origin, []).append(connection)
        if self._sweep is None:
            self._sweep = self._loop.call_later(_KEEP_IDLE, self._close_expired)

    async def close(self) -> None:
        if self._sweep is not None:
            self._sweep.cancel()
        try:
            await self._connector.close()  # The connector does not wait for a TLS peer's goodbye.
        finally:
            self._close_idle(math.inf)

    def _close_expired(self) -> None:
        self._close_idle(self._loop.time())
        self._sweep = self._loop.call_later(_KEEP_IDLE, self._close_expired) if self._idle else None

    def _close_idle(self, now: float) -> None:
        for origin, idle in list(self._idle.items()):
            while idle and idle[0].idle_until <= now:
                idle.pop(0).close()
            if not idle:
                del self._idle[origin]

    def _origin(self, scheme: str, authority: str) -> Origin:
        url = URL.build(scheme=scheme, authority=authority, encoded=True)
        return Origin(url, self._proxies.for_url(url))


def _head_of(
    connection: _Connection, method: str, url: URL, headers: Mapping[str, str], body: bytes | Pieces | None
) -> bytes:
    fields = connection.headers.copy()
    if body:
        size = len(body) if isinstance(body, bytes) else sum(len(p) if isinstance(p, bytes) else p.size for p in body)
        fields["content-length"] = f"Content-Length: {size}"
        fields["content-type"] = "Content-Type: application/octet-stream"
    elif body is not None or method not in ("GET", "HEAD"):
        fields["content-length"] = "Content-Length: 0"
    for name, value in headers.items():
        fields[name.lower()] = f"{name}: {value}"
    target = url.with_user(None).with_fragment(None) if connection.origin.sends_whole_url else url.raw_path_qs
    head = "\r\n".join([f"{method} {target} HTTP/1.1", *fields.values(), "\r\n"]).encode(errors="ignore")
    if len(head.translate(None, _CONTROLS)) != len(head) - 2 * (len(fields) + 2):
        raise ValueError("a header holds a line break or another control character")
    return head


async def _upload(pieces: Pieces, protocol: ResponseHandler) -> None:
    writer = StreamWriter(protocol, asyncio.get_running_loop())
    try:
        for piece in pieces:
            if isinstance(piece, bytes):
                await writer.write(piece)
            else:
                async for chunk in piece.chunks():
                    await writer.write(chunk)
        await writer.write_eof()
    except Exception as error:
        protocol.set_exception(aiohttp.ClientConnectionError("the request could not be sent"), error)
