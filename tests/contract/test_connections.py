"""Checks `Connections`, and what it uses of aiohttp and httptools, against servers that answer with exact bytes."""

import asyncio
import gzip
import os
import time
import zlib
from contextlib import asynccontextmanager, closing, suppress
from types import SimpleNamespace

import anyio
import pytest
from yarl import URL

from riel.adapters.common.connections import Connections
from riel.adapters.common.transport import Transport
from riel.ports.errors import CallError
from tests.support.virtual import in_virtual_time

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


@asynccontextmanager
async def server(*replies, hangs_up=False):
    """Answers the head of each request with the next reply. Yields a way to send, and each connection's heads."""
    connections, replies = [], list(replies)

    async def serve(reader, writer):
        connections.append(heads := [])
        with closing(writer), suppress(asyncio.IncompleteReadError, asyncio.LimitOverrunError, ConnectionError):
            while not (hangs_up and heads):
                heads.append((await reader.readuntil(b"\r\n\r\n")).decode())
                writer.write(replies.pop(0))
                if "Content-Length: 8" in heads[-1]:
                    await finished.wait()  # A large body is left unread.

    def send(method="GET", body=None, headers=None, user="", **options):
        url = URL(f"http://{user}127.0.0.1:{listener.sockets[0].getsockname()[1]}/a%20b?c=d#e")
        return transport.request(method, url, headers or {}, body, repeatable=False, **options)

    transport, finished = Transport("the server", time.time, max_reply=100), asyncio.Event()
    with closing(await asyncio.start_server(serve, "127.0.0.1", 0)) as listener:
        try:
            yield send, connections
        finally:
            finished.set()
            await transport.close()


async def test_a_connection_is_used_again_and_keeps_nothing_of_the_last_request():
    async with server(OK, OK) as (send, connections):
        assert (await send("POST", headers={"X-Once": "1", "accept": "text/csv"})).body == b"ok"
        assert (await send()).body == b"ok"
    ((first, second),) = connections
    assert first.startswith("POST /a%20b?c=d HTTP/1.1\r\nHost: 127.0.0.1:") and "Content-Length: 0\r\n" in first
    assert "text/csv" in first and "*/*" not in first
    assert "*/*" in second and "X-Once" not in second and "Content-Length" not in second


async def test_the_user_in_an_address_signs_in_only_there():
    async with server(OK, OK) as (send, connections):
        await send(user="ana:se%3Acret@")
        await send()
    first, second = (head for heads in connections for head in heads)
    assert "Authorization: Basic YW5hOnNlOmNyZXQ=\r\n" in first and "Authorization" not in second


async def test_an_interim_reply_is_passed_over():
    async with server(b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK) as (send, _):
        assert (await send()).status == 200


async def test_a_reply_may_end_with_its_connection():
    async with server(b"HTTP/1.0 200 OK\r\n\r\nall of it", OK, hangs_up=True) as (send, _):
        assert [(await send()).body for _ in range(2)] == [b"all of it", b"ok"]


async def test_a_refusal_is_read_while_a_large_body_is_still_going_out():
    async with server(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n", OK) as (send, connections):
        assert (await send("POST", bytes(80_000_000))).status == 413
        assert (await send()).body == b"ok"
    assert len(connections) == 2


async def test_the_unread_rest_of_a_reply_never_answers_the_next_request():
    async with server(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n" + bytes(200), OK) as (send, connections):
        assert not (await send()).complete
        assert (await send()).body == b"ok"
    assert len(connections) == 2


async def test_what_is_not_http_leaves_a_write_in_doubt():
    async with server(b"220 mail ready\r\n\r\n") as (send, _):
        with pytest.raises(CallError) as raised:
            await send("POST")
    assert raised.value.failure.kind == "in_doubt"


async def test_a_connection_that_closes_just_before_a_write_leaves_no_doubt(monkeypatch):
    def reuse_as_it_closes(self, origin, reuse=Connections.reuse):
        connection = reuse(self, origin)
        connection.transport.close()
        return connection

    async with server(OK, OK) as (send, connections):
        await send()
        monkeypatch.setattr(Connections, "reuse", reuse_as_it_closes)
        with pytest.raises(CallError) as raised:
            await send("POST")
    assert raised.value.failure.kind == "transient"
    assert [head.split()[0] for heads in connections for head in heads] == ["GET"]


async def test_a_header_cannot_start_another_line():
    async with server(OK) as (send, connections):
        with pytest.raises(ValueError):
            await send(headers={"X-Name": "a\r\nX-Other: b"})
    assert not any(connections)


async def test_a_reply_may_be_compressed_and_come_in_chunks():
    packed = gzip.compress(b"[1]")
    chunks = b"".join(b"%x\r\n%b\r\n" % (len(each), each) for each in (packed[:9], packed[9:], b""))
    head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n"
    async with server(head + chunks, OK) as (send, connections):
        assert [(await send()).body for _ in range(2)] == [b"[1]", b"ok"]
    assert len(connections) == 1


@pytest.mark.parametrize(("storing_takes", "opened"), [(1, 1), (1.9, 2)])
@in_virtual_time
async def test_a_connection_is_idle_from_the_end_of_its_reply_while_the_body_is_stored(storing_takes, opened):
    async def save(content, **_):
        await anyio.sleep(storing_takes)
        return [chunk async for chunk in content]

    async with server(OK, OK) as (send, connections):
        assert (await send(files=SimpleNamespace(save=save), as_file=True)).file == [b"ok"]
        assert (await send()).body == b"ok"
    assert len(connections) == opened


def encoded(coding, body):
    return b"HTTP/1.1 200 OK\r\nContent-Encoding: %b\r\nContent-Length: %d\r\n\r\n%b" % (coding, len(body), body)


@pytest.mark.parametrize(
    "reply",
    [
        b"HTTP/1.1 200 OK\nContent-Length: 2\n\nok",
        b"HTTP/1.1 200\r\nContent-Length: 2\r\n\r\nok",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2  \r\nok\r\n0\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nUpgrade: h2\r\nConnection: Upgrade\r\nContent-Length: 2\r\n\r\nok",
        b"HTTP/1.1 200 OK\r\nSet-Cookie: %b\r\nContent-Length: 2\r\n\r\nok" % (b"x" * 64_000),
        encoded(b"identity", b"ok"),
        encoded(b"GZIP", gzip.compress(b"o") + gzip.compress(b"k")),
        encoded(b"deflate", zlib.compress(b"ok")),
        encoded(b"deflate", zlib.compress(b"ok", wbits=-15)),
    ],
    ids=["bare line feeds", "no reason", "padded size", "upgrade", "long header", "identity", "members", "zlib", "raw"],
)
async def test_replies_as_servers_really_write_them_are_read(reply):
    async with server(reply, OK) as (send, connections):
        assert [(await send()).body for _ in range(2)] == [b"ok", b"ok"]
    assert len(connections) == 1


async def test_headers_are_trimmed_and_joined_and_a_status_without_a_body_awaits_none():
    async with server(b"HTTP/1.1 304 Same\r\nLink:  <a> \t\r\nLINK: <b>\r\nContent-Length: 9\r\n\r\n") as (send, _):
        reply = await send()
    assert (reply.headers["link"], reply.body, reply.complete) == ("<a>, <b>", b"", True)


@pytest.mark.parametrize(
    "reply",
    [
        OK[:-1],
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n",
        encoded(b"gzip", b"not gzip at all"),
        encoded(b"deflate", zlib.compress(b"ok")[:-3]),
    ],
    ids=["length", "chunks", "gzip", "deflate"],
)
async def test_a_broken_body_is_never_taken_as_whole(reply):
    async with server(reply, hangs_up=True) as (send, _):
        with pytest.raises(CallError, match="lost or unreadable"):
            await send()
    async with server(reply, hangs_up=True) as (send, _):
        written = await send("POST")
    assert (written.status, written.complete) == (200, False)


@pytest.mark.parametrize(
    "rest", [b"X: " + b"x" * 2**21, b"X: x\r\n" * 200 + b"\r\n"], ids=["endless header", "too many headers"]
)
async def test_a_head_past_the_limits_is_refused_without_waiting_for_its_end(rest):
    async with server(b"HTTP/1.1 200 OK\r\n" + rest) as (send, _):
        with pytest.raises(CallError, match="lost or unreadable"):
            await send()


async def test_a_body_that_expands_hugely_is_not_unpacked_whole():
    async with server(encoded(b"gzip", gzip.compress(bytes(20_000_000), 1))) as (send, _):
        reply = await send()
    assert not reply.complete and len(reply.body) < 2**20


@pytest.mark.parametrize("answer", [b"", b"220 mail ready\r\n\r\n"])
async def test_a_proxy_that_breaks_off_before_the_tunnel_leaves_no_doubt(answer, monkeypatch):
    async def serve(reader, writer):
        with closing(writer):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(answer)

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with closing(await asyncio.start_server(serve, "127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        transport = Transport("the shop", time.time)
        with pytest.raises(CallError, match="through the proxy") as raised:
            await transport.request("POST", URL("https://shop.test/"), {}, b"order", repeatable=False)
        await transport.close()
    assert raised.value.failure.kind == "transient"


@pytest.mark.parametrize("encode", [bytes, gzip.compress])
async def test_a_connection_whose_reading_was_paused_answers_the_next_request(encode):
    content = os.urandom(50_000) * 60
    body, coding = encode(content), b"" if encode is bytes else b"Content-Encoding: gzip\r\n"
    large = b"HTTP/1.1 200 OK\r\n%bContent-Length: %d\r\n\r\n%b" % (coding, len(body), body)

    async def save(chunks, **_):
        return b"".join([chunk async for chunk in chunks])

    async with server(large, OK, large, OK) as (send, connections):
        for _ in range(2):
            assert (await send(files=SimpleNamespace(save=save), as_file=True)).file == content
            assert (await send()).body == b"ok"
    assert len(connections) == 1


async def test_a_reply_to_head_has_no_body_and_the_next_reply_has_one():
    async with server(OK, OK[:-2], OK) as (send, _):
        assert [(await send(method)).body for method in ("GET", "HEAD", "GET")] == [b"ok", b"", b"ok"]


@pytest.mark.parametrize(
    "first",
    [b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\nX-Order-Of: ana\r\n\r\n", OK + b"HT"],
    ids=["trailer", "stray bytes"],
)
async def test_nothing_of_a_reply_reaches_the_next_one(first):
    async with server(first, OK) as (send, _):
        assert (await send()).body == b"ok"
        assert (await send("POST")).headers == {"content-length": "2"}


async def test_a_reply_that_nobody_asked_for_never_answers_the_next_request():
    async with server(OK + b"HTTP/1.1 408 Idle\r\nContent-Length: 0\r\n\r\n", OK) as (send, connections):
        assert [(await send()).status for _ in range(2)] == [200, 200]
    assert len(connections) == 2


@in_virtual_time
async def test_an_idle_connection_is_closed_before_a_server_would_close_it():
    closed_at = []

    async def serve(reader, writer):
        with closing(writer), suppress(asyncio.IncompleteReadError):
            while await reader.readuntil(b"\r\n\r\n"):
                writer.write(OK)
        closed_at.append(anyio.current_time() - began)

    with closing(await asyncio.start_server(serve, "127.0.0.1", 0)) as listener:
        url, began = URL(f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"), anyio.current_time()
        transport = Transport("the server", time.time)
        for pause in (1, 1.9, 60):
            await transport.request("POST", url, {}, repeatable=False)
            await anyio.sleep(pause)
        assert len(closed_at) == 2 and closed_at[0] == pytest.approx(2.9, abs=0.2) and closed_at[1] < 6.1
        await transport.close()
