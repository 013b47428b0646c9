"""Checks the parts of aiohttp that `Connections` uses, against servers that answer with exact bytes."""

import asyncio
import gzip
import os
import time
from contextlib import asynccontextmanager, closing, suppress
from types import SimpleNamespace

import anyio
import pytest
from yarl import URL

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


async def test_a_connection_is_idle_from_the_end_of_its_reply_though_the_body_is_still_being_stored():
    async def save(content, **_):
        return [(await send()).body, *[chunk async for chunk in content]]

    async with server(OK, OK) as (send, connections):
        assert (await send(files=SimpleNamespace(save=save), as_file=True)).file == [b"ok", b"ok"]
    assert len(connections) == 1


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
