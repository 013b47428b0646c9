"""Listens for HTTP, and keeps clients from using up the file descriptors that calls, alerts and the store need."""

import asyncio
import logging
import math
import resource
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from aiohttp import web

from riel.ports.errors import RielError

log = logging.getLogger(__name__)

_REQUEST_GRACE = 3.0
_KEEPALIVE = 75.0
_WANTED_DESCRIPTORS = 8192
_READ_AHEAD = 16 * 1024
"""A connection is not read further ahead of its handler, so that many large requests wait in the kernel."""
_WARN_EVERY = 60.0
SHORTCUT = web.AppKey[Callable[[Any], Awaitable[web.StreamResponse] | None]]("shortcut")
"""An application's function that may answer a request ahead of the router and the middlewares."""


class _LimitedServer(web.Server):
    """Makes room for a connection past the limit by dropping the client that has kept the server waiting longest."""

    def __init__(self, app: web.Application, server: web.Server, limit: int) -> None:
        super().__init__(
            self._handle,
            request_factory=server.request_factory,
            access_log=None,
            keepalive_timeout=_KEEPALIVE,
            read_bufsize=_READ_AHEAD,
        )
        self._answer = server.request_handler
        self._shortcut = app.get(SHORTCUT, lambda request: None)
        self._limit = limit
        self._clients: dict[web.RequestHandler, asyncio.Transport] = {}
        """The open connections, in the order in which they were made or last answered."""
        self._requests: dict[web.RequestHandler, web.BaseRequest] = {}
        self._warned_at = -math.inf

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        self._clients[handler] = transport
        if len(self._clients) > self._limit:
            # When every other client waits for its answer, the search ends at the new connection.
            self._clients.pop(next(filter(self._waits_for_client, self._clients))).abort()
            if (now := self._loop.time()) - self._warned_at >= _WARN_EVERY:
                self._warned_at = now
                log.warning("%d clients are connected, which is the limit; stalled clients are dropped", self._limit)

    def connection_lost(self, handler: web.RequestHandler, exc: BaseException | None = None) -> None:
        super().connection_lost(handler, exc)
        self._clients.pop(handler, None)

    def _waits_for_client(self, handler: web.RequestHandler) -> bool:
        request = self._requests.get(handler)
        return request is None or not request.content.is_eof()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        handler = request.protocol
        self._requests[handler] = request
        try:
            return await (self._shortcut(request) or self._answer(request))
        finally:
            del self._requests[handler]
            if handler in self._clients:
                self._clients[handler] = self._clients.pop(handler)


@asynccontextmanager
async def listening(app: web.Application, host: str, port: int) -> AsyncIterator[None]:
    """Serves `app`. Clients may hold half of the process's file descriptors."""
    application = web.AppRunner(app)
    await application.setup()
    assert application.server is not None
    server = _LimitedServer(app, application.server, _raise_descriptor_limit() // 2)
    runner = web.ServerRunner(server, shutdown_timeout=_REQUEST_GRACE)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=1024).start()
        except OSError as error:
            address = f"[{host}]" if ":" in host else host
            raise RielError(f"cannot listen on {address}:{port}: {error.strerror}") from None
        yield
    finally:
        with anyio.CancelScope(shield=True):
            await app.shutdown()  # Long polls end first, or else stopping would wait for them.
            await runner.cleanup()
            await application.cleanup()


def _raise_descriptor_limit() -> int:
    """Raises a low soft limit as far as the hard limit allows, and returns the limit in force."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return _WANTED_DESCRIPTORS
    wanted = _WANTED_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _WANTED_DESCRIPTORS)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
