"""Reads the replies of one HTTP connection with httptools. aiohttp's reader costs a tenth of a simple flow's time."""

import asyncio

import aiohttp
import httptools
from aiohttp.compression_utils import BrotliDecompressor, DecompressionBaseHandler, ZLibDecompressor, ZSTDDecompressor
from aiohttp.http import HttpProcessingError

_MOST_HEADERS = 128
_MOST_WITHOUT_BODY = 2**20
"""A server may send this many bytes in a row of headers, trailers or sizes of chunks."""
_READ_AHEAD = 2**18
_COMPRESSIONS = ("gzip", "deflate", "br", "zstd")


class ReplyReader:
    """Holds the latest reply. httptools calls the `on_` methods, and aiohttp's protocol calls the `feed_` methods."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self.status = 0
        """This is 0 until the head of the final reply has come."""
        self.headers: dict[str, str] = {}
        """The names are in lower case, and the values of a repeated header are joined."""
        self.ended_at: float | None = None
        """When the last byte came, by the event loop's clock."""
        self.keeps_alive = False
        self._transport = transport
        self._loop = asyncio.get_running_loop()
        self._parser = httptools.HttpResponseParser(self)
        # Servers in use end lines with a bare line feed, and pad the sizes of chunks.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True, lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )
        self._fields: list[tuple[bytes, bytes]] = []
        self._body = bytearray()
        self._since_body = 0
        self._has_body = True
        self._decompressor: DecompressionBaseHandler | None = None
        self._error: Exception | None = None
        self._progress: asyncio.Future[None] = self._loop.create_future()

    def expect(self, *, has_body: bool) -> asyncio.Future[None]:
        """Begins the next reply. The future is done once there is a `status`, and fails if none can come."""
        self.status, self.ended_at, self._has_body, self._decompressor = 0, None, has_body, None
        self._since_body = 0
        self._progress = self._loop.create_future()
        return self._progress

    @property
    def is_drained(self) -> bool:
        return not self._body

    def whole_body(self, limit: int) -> bytes | None:
        """Returns the body if all of it has come, is not compressed and is within the limit."""
        if self.ended_at is None or len(self._body) > limit or "content-encoding" in self.headers:
            return None
        return self._take_body()

    async def read(self) -> bytes:
        """Returns the next piece of the body, decompressed, or nothing at the end."""
        while True:
            if piece := self._decompress(b"") if self._decompressor and self._decompressor.data_available else b"":
                return piece
            if self._body:
                self._transport.resume_reading()
                if piece := self._decompress(self._take_body()):
                    return piece
            elif self.ended_at is not None:
                return self._end_of_body()
            elif self._error is not None:
                raise self._error
            else:
                self._progress = self._loop.create_future()
                await self._progress

    def fail(self, error: Exception) -> None:
        """Ends the connection's use. A reply that has come whole can still be read."""
        self._error, self.keeps_alive = self._error or error, False
        if self._progress.done():
            return
        if self.status:
            self._progress.set_result(None)
        else:
            self._progress.set_exception(error)

    def feed_data(self, data: bytes) -> tuple[bool, bytes]:
        """Returns whether aiohttp should stop feeding, and the bytes left unread: never, and none."""
        self._since_body += len(data)
        try:
            self._parser.feed_data(data)
            is_broken = self._since_body > _MOST_WITHOUT_BODY
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            is_broken = True
        if is_broken:
            self.fail(HttpProcessingError())
            self._transport.close()
        elif self.status:
            if not self._progress.done():
                self._progress.set_result(None)
            if len(self._body) > _READ_AHEAD:
                self._transport.pause_reading()
        return False, b""

    def feed_eof(self) -> None:
        is_chunked = self.headers.get("transfer-encoding", "").lower().endswith("chunked")
        if self.status and self._error is None and not is_chunked and "content-length" not in self.headers:
            self.on_message_complete()
        self.fail(aiohttp.ClientPayloadError() if self.status else aiohttp.ServerDisconnectedError())
        del self._parser  # The parser refers to the reader, which would otherwise wait for the garbage collector.

    def on_message_begin(self) -> None:
        if self.status:
            raise ValueError("the server has sent more than one reply")
        self._fields = []

    def on_header(self, name: bytes, value: bytes) -> None:
        if len(self._fields) == _MOST_HEADERS:
            raise ValueError("the reply has too many headers")
        self._fields.append((name, value))

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if status < 200 and status != 101:
            return
        headers = self.headers = {}
        for raw_name, raw_value in self._fields:
            name, value = raw_name.decode("latin-1").lower(), raw_value.rstrip(b" \t").decode(errors="replace")
            headers[name] = f"{headers[name]}, {value}" if name in headers else value
        self.status = status
        # The parser does not know that a reply to HEAD has no body, so it could not read another reply.
        self.keeps_alive = self._has_body and self._error is None and self._parser.should_keep_alive()
        if not self._has_body:
            self.on_message_complete()

    def on_body(self, piece: bytes) -> None:
        if self.ended_at is None:
            self._body += piece
            self._since_body = 0

    def on_message_complete(self) -> None:
        if self.status:
            self.ended_at = self._loop.time()

    def _take_body(self) -> bytes:
        body = bytes(self._body)
        self._body.clear()
        return body

    def _end_of_body(self) -> bytes:
        is_deflated = self.headers.get("content-encoding", "").lower() == "deflate"
        if is_deflated and isinstance(self._decompressor, ZLibDecompressor) and not self._decompressor.eof:
            raise aiohttp.ClientPayloadError
        return b""

    def _decompress(self, data: bytes) -> bytes:
        """Gives no more than a piece at a time, since a few bytes can stand for gigabytes."""
        if (encoding := self.headers.get("content-encoding", "").lower()) not in _COMPRESSIONS:
            return data
        try:
            self._decompressor = self._decompressor or _decompressor_for(encoding, data)
            return self._decompressor.decompress_sync(data, _READ_AHEAD)
        except Exception as error:  # Each compression library has errors of its own.
            raise aiohttp.ClientPayloadError from error


def _decompressor_for(encoding: str, start: bytes) -> DecompressionBaseHandler:
    if encoding == "br":
        return BrotliDecompressor()
    if encoding == "zstd":
        return ZSTDDecompressor()
    # Some servers leave zlib's header, whose first byte ends in 8, out of a deflated body.
    return ZLibDecompressor(encoding, suppress_deflate_header=encoding == "deflate" and start[0] & 0xF != 8)
