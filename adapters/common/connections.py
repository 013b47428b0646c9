"""Makes HTTP exchanges with aiohttp's connector and writer, and keeps idle connections for the next ones.

`ClientSession` is left out. It adds redirects, cookies and a silent second try, none of which Riel may use, and it
doubles the processor time of a call. tests/contract/test_connections.py checks the parts of aiohttp that are used here.
"""

import asyncio
import math
from collections.abc import Awaitable, Mapping
from functools import lru_cache

import aiohttp
from aiohttp.http import StreamWriter
from yarl import URL

from riel.adapters.common.multipart import Pieces
from riel.adapters.common.proxy import Proxies
from riel.adapters.common.reply_reader import ReplyReader
from riel.ports.dispatch import still_ours

CONNECT_WITHIN = 5.0
"""This is less than a call's usual time-out, so that a host that never answers leaves no write in doubt."""
_KEEP_IDLE = 1.5
"""A write on a connection that the server is just closing is in doubt, so an idle connection is dropped before any
common server drops it. gunicorn, at 2 s, is the quickest."""
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=CONNECT_WITHIN)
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


class Connection:
    """Carries one request and its reply at a time. `Connections.give_back` must follow, whatever happens."""

    def __init__(self, opened: aiohttp.connector.Connection, origin: Origin) -> None:
        if opened.protocol is None or opened.transport is None:
            opened.close()
            raise ConnectionResetError
        self._opened, self._protocol, self.transport, self.origin = opened, opened.protocol, opened.transport, origin
        self.headers = {name.lower(): f"{name}: {value}" for name, value in origin.request.headers.items()}
        """The line of each usual header, by its name in lower case. Connecting has added a proxy's credentials."""
        self.reply = ReplyReader(self.transport)
        self.closed_before_sending = False
        self._is_new = True
        self._loop = asyncio.get_running_loop()
        self._upload: asyncio.Task[None] | None = None

    def send(self, method: str, url: URL, headers: Mapping[str, str], body: bytes | Pieces | None) -> Awaitable[None]:
        """Sends in the event loop's next pass. The result is done once `reply` has a status."""
        # The requests of many tasks leave one after another, which saves time for the reason given at `end_stage`.
        self._loop.call_soon(self._begin, _head_of(self, method, url, headers, body), body)
        return self.reply.expect(has_body=method != "HEAD")

    def is_usable_at(self, now: float) -> bool:
        """The server counts idle time from the reply's end, however long the caller then takes over the body."""
        reply = self.reply
        is_idle = reply.ended_at is not None and (self._upload is None or self._upload.done())
        return is_idle and reply.keeps_alive and now < (reply.ended_at or 0.0) + _KEEP_IDLE

    def close(self) -> None:
        if self._upload is not None:
            self._upload.cancel()
        self._opened.close()

    def _begin(self, head: bytes, body: bytes | Pieces | None) -> None:
        if self.transport.is_closing():
            self.closed_before_sending = True
            self.reply.fail(ConnectionResetError())
        elif (is_ours := still_ours.get()) and not is_ours():
            # A replica can be frozen while it connects, and the run may since have passed to another.
            self.reply.fail(ConnectionAbortedError())
        elif isinstance(body, list) or (body and len(body) > _SENT_AT_ONCE):
            # A server may refuse a large body before it has read it, so the reply is awaited meanwhile.
            self._upload = asyncio.create_task(self._write([head, *body] if isinstance(body, list) else [head, body]))
        else:
            self.transport.write(head + body if body else head)
        if self._is_new:
            self._is_new = False
            self._protocol.set_parser(self.reply, None)  # This also hands over what the server has said unasked.

    async def _write(self, pieces: Pieces) -> None:
        writer = StreamWriter(self._protocol, self._loop)
        try:
            for piece in pieces:
                if isinstance(piece, bytes):
                    await writer.write(piece)
                else:
                    async for chunk in piece.chunks():
                        await writer.write(chunk)
            await writer.write_eof()
        except Exception:
            self.reply.fail(aiohttp.ClientConnectionError("the request could not be sent"))


class Connections:
    """Keeps the idle connections itself, because aiohttp's pool costs 2% of a simple flow's processor time."""

    def __init__(self) -> None:
        self.origin = lru_cache(maxsize=64)(self._origin)
        """Returns the `Origin` of a scheme and an authority."""
        self._proxies = Proxies()
        self._loop = asyncio.get_running_loop()
        self._connector = aiohttp.TCPConnector(limit=0)
        self._idle: dict[Origin, list[Connection]] = {}
        self._sweep: asyncio.TimerHandle | None = None

    def reuse(self, origin: Origin) -> Connection | None:
        """Takes an idle connection, if there is one."""
        while idle := self._idle.get(origin):
            connection = idle.pop()
            if connection.is_usable_at(self._loop.time()) and not connection.transport.is_closing():
                return connection
            connection.close()
        return None

    async def connect(self, origin: Origin) -> Connection:
        """If this raises, nothing has been sent."""
        try:
            return Connection(await self._connector.connect(origin.request, [], _TIMEOUT), origin)
        except TimeoutError as error:
            raise aiohttp.ConnectionTimeoutError from error

    def give_back(self, connection: Connection) -> None:
        """Keeps the connection for another request, or closes it."""
        if not (connection.reply.is_drained and connection.is_usable_at(self._loop.time())):
            connection.close()
            return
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
            while idle and not idle[0].is_usable_at(now):
                idle.pop(0).close()
            if not idle:
                del self._idle[origin]

    def _origin(self, scheme: str, authority: str) -> Origin:
        url = URL.build(scheme=scheme, authority=authority, encoded=True)
        return Origin(url, self._proxies.for_url(url))


def _head_of(
    connection: Connection, method: str, url: URL, headers: Mapping[str, str], body: bytes | Pieces | None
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
