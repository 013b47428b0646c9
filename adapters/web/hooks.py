"""Serves `/hooks/{flow}`, where senders deliver. A success is answered only once every message is on disk."""

import logging
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import lru_cache
from typing import IO, TypeAlias
from urllib.parse import quote

import anyio
import msgspec
from aiohttp import web
from aiohttp.http import HttpProcessingError

from riel.adapters.common.arguments import HEADER_NAME
from riel.adapters.common.body import by_name
from riel.adapters.triggers.http import wire_bytes
from riel.adapters.web.listener import SHORTCUT
from riel.adapters.web.refused import BodyRefused
from riel.adapters.web.uploads import MultipartRequest, is_multipart
from riel.ports.blobs import TriggerFiles
from riel.ports.clock import Clock
from riel.ports.errors import BadInput, NotFound, RielError, Unavailable
from riel.ports.intake import Delivery, Intake, Receipt, Response
from riel.ports.support.memory import MIB, SMALL, parsed_size
from riel.ports.support.pools import FREELY_READ, BodyPools, BodyRoom
from riel.ports.support.stages import end_stage
from riel.ports.telemetry import Observer
from riel.ports.triggers import Challenged, FlowTrigger, HttpTrigger, Refusal, Request, SignatureExpired, Unverified
from riel.ports.values import Json

log = logging.getLogger(__name__)

BODY_TIMEOUT = 10.0
_ROOM_TIMEOUT = 8.0
_SURELY_SMALL = 2048
_LARGEST_PARSED = 100 * MIB
"""This limit is for a body that only its trigger lets past `max_body`, since no user has chosen that size."""
_LOG_EVERY = 60.0

# Headers are stored with the run, so credentials, signatures and the headers of the connection are left out.
_UNSTORED_HEADER = re.compile(
    r"auth(?!or\b)|cookie|signature|hmac|token|secret|passw|credential|jwt|assertion|session"
    r"|(?<!idempotency-)key$|^(connection|content-length|accept-encoding|transfer-encoding)$"
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]")
# The console shares this origin. Whatever a flow answers, a browser gives it no scripts and no cookies.
_SANDBOX_HEADERS = {"content-security-policy": "sandbox; default-src 'none'", "x-content-type-options": "nosniff"}
_RESERVED_HEADERS = frozenset(
    [
        "connection",
        "content-encoding",
        "content-length",
        "keep-alive",
        "set-cookie",
        "trailer",
        "transfer-encoding",
        "upgrade",
    ]
)

_encode = msgspec.json.Encoder().encode


Hook: TypeAlias = FlowTrigger[HttpTrigger]


class Hooks:
    """Serves the route for every flow with an `HttpTrigger`. `on_refused` raises the alert for a lost message."""

    def __init__(
        self,
        hooks: Callable[[], Mapping[str, Hook]],
        intake: Intake,
        clock: Clock,
        on_refused: Callable[[str, Refusal, str], Awaitable[None]] | None = None,
        observer: Observer | None = None,
        files: TriggerFiles | None = None,
    ) -> None:
        self.refusal_listeners: list[Callable[[str, int], None]] = []
        """Each listener gets the flow and the HTTP status of every refusal."""
        self.verified_listeners: list[Callable[[str, Json], Awaitable[None]]] = []
        """Each listener gets the flow and every verified message or report, before the intake does."""
        self.accepted_listeners: list[Callable[[str, Json], None]] = []
        self.serve_page: Callable[[web.Request, str], Awaitable[web.Response | None]] | None = None
        """Answers for a flow that takes no webhooks but has a page at the same address."""
        self._hooks = hooks
        self._intake = intake
        self._files = files
        self._bodies = BodyPools(most_waiting=48)
        self._clock = clock
        self._on_refused = on_refused
        self._observer = observer or Observer()
        self._last_logged: dict[tuple[str, int], tuple[Hook, float]] = {}

    def add_to(self, app: web.Application) -> None:
        app.router.add_route("*", "/hooks/{flow}", self._route)
        app[SHORTCUT] = self._shortcut

    def _shortcut(self, request: web.Request) -> Awaitable[web.Response] | None:
        """Spares a plainly written delivery the router. Only the router answers `Expect`."""
        before, _, flow = request.rel_url.raw_path.partition("/hooks/")
        hook = None if before or "Expect" in request.headers else self._hooks().get(flow)
        return None if hook is None else self._handle(request, flow, hook)

    async def _route(self, request: web.Request) -> web.Response:
        flow = request.match_info["flow"]
        if (hook := self._hooks().get(flow)) is not None:
            return await self._handle(request, flow, hook)
        if self.serve_page is not None and (page := await self.serve_page(request, flow)) is not None:
            return page
        return _json(404, {"error": f"no flow named {flow[:100]!r} takes webhooks"})

    async def _handle(self, request: web.Request, flow: str, hook: Hook) -> web.Response:
        room = BodyRoom(self._bodies)
        try:
            if request.method not in hook.trigger.methods:
                return _answer_other_method(request, hook)
            return await self._deliver(request, flow, hook, room)
        except Challenged as challenge:
            return web.Response(text=str(challenge))
        except BodyRefused as error:
            reply = self._refuse(flow, hook, error.status, error)
            if error.status == 503:
                reply.headers["Retry-After"] = "5"
            reply.force_close()
            return reply
        except Unverified as error:
            return self._refuse(flow, hook, hook.trigger.refusal_status, error)
        except BadInput as error:
            return self._refuse(flow, hook, 400, error)
        except NotFound as error:
            return self._refuse(flow, hook, 404, error)
        except Unavailable as error:
            reply = self._refuse(flow, hook, 503, error)
            reply.headers["Retry-After"] = "5"
            return reply
        except Exception as error:
            self._observer.delivered(flow, "rejected")
            await self._alert(flow, hook, Refusal.CRASHED, type(error).__name__)
            raise
        finally:
            room.release()

    async def _deliver(self, request: web.Request, flow: str, hook: Hook, room: BodyRoom) -> web.Response:
        trigger = hook.trigger
        if self._files and trigger.takes_uploads and is_multipart(request.headers.get("content-type", "")):
            with_uploads = MultipartRequest(request, self._files, hook.max_body)
            async with with_uploads.releasing():
                receipt = await self._take(
                    request, flow, hook, _read_uploads(with_uploads, request, hook, self._clock())
                )
        else:
            receipt = await self._take(request, flow, hook, self._read_whole(request, hook, room))
        room.release()

        run = receipt and receipt.run
        if receipt and run and receipt.responds and trigger.respond_within:
            response = await self._intake.response(run, trigger.respond_within)
            if response is not None:
                return _flow_reply(response)
        if demanded := trigger.acknowledgement:
            return web.Response(body=demanded.body, content_type=demanded.content_type)
        if receipt and run:
            return _json(202, {"run": run, "duplicate": receipt.duplicate})
        return _json(200, {"run": None, "duplicate": False, "filtered": True})

    async def _take(
        self, request: web.Request, flow: str, hook: Hook, reading: Awaitable[Sequence[Json]]
    ) -> Receipt | None:
        """Hands the request's messages to the intake. Returns the receipt if there is just one message."""
        messages = await self._read_messages(flow, hook, reading)
        await end_stage()
        headers, query = _stored_headers(request.headers), _stored_query(request)
        headers.pop(hook.trigger.secret_header, None)
        if len(messages) == 1:
            return await self._accept(flow, hook, messages[0], headers, query)
        await self._accept_all(flow, hook, messages, headers, query)
        return None

    async def _read_whole(self, request: web.Request, hook: Hook, room: BodyRoom) -> Sequence[Json]:
        body = await read_body(request, max(hook.max_body, hook.trigger.largest_body), room)
        if len(body) > _SURELY_SMALL and (needed := parsed_size(body)) >= SMALL:
            if len(body) > hook.max_body and needed > _LARGEST_PARSED:
                reason = f"the body would take over {_LARGEST_PARSED // MIB} MiB once it is parsed; raise `max_body`"
                raise BodyRefused(413, reason)
            await _wait_for_room(room.to_parse(needed))
        return hook.trigger.messages(Request(hook.public_url + request.raw_path, request.headers, body, self._clock()))

    async def _read_messages(self, flow: str, hook: Hook, reading: Awaitable[Sequence[Json]]) -> Sequence[Json]:
        """Reads and verifies the request. The intake never sees what is refused here, so the route counts it."""
        try:
            return await reading
        except Unavailable:
            self._observer.delivered(flow, "unavailable")
            raise
        except BodyRefused as error:
            self._observer.delivered(flow, "unavailable" if error.status == 503 else "rejected")
            await self._alert(flow, hook, Refusal.UNRECEIVED, str(error))
            raise
        except SignatureExpired as error:
            self._observer.delivered(flow, "rejected")
            await self._alert(flow, hook, Refusal.EXPIRED, str(error))
            raise
        except BadInput:
            self._observer.delivered(flow, "rejected")
            await self._alert(flow, hook, Refusal.UNREADABLE)
            raise
        except Unverified:
            self._observer.delivered(flow, "unverified")
            raise

    async def _alert(self, flow: str, hook: Hook, refusal: Refusal, cause: str = "") -> None:
        """Tells a person, unless anyone may post to the flow. `cause` must hold nothing of the message."""
        if self._on_refused and hook.trigger.is_signed:
            await self._on_refused(flow, refusal, cause)

    async def _accept(
        self, flow: str, hook: Hook, message: Json, headers: Mapping[str, str], query: Mapping[str, Json]
    ) -> Receipt:
        for on_verified in self.verified_listeners:
            await on_verified(flow, message)
        if not hook.trigger.is_work(message):
            return Receipt(None)
        try:
            key = self._default_key(flow, hook, message, headers)
            delivery = Delivery(
                message, headers, key, headers.get("traceparent"), hook.trigger.sent_at(message), query=query
            )
            receipt = await self._intake.accept(flow, delivery)
        except BadInput:
            await self._alert(flow, hook, Refusal.UNUSABLE)
            raise
        for on_accepted in self.accepted_listeners:
            on_accepted(flow, message)
        return receipt

    def _default_key(self, flow: str, hook: Hook, message: Json, headers: Mapping[str, str]) -> str | None:
        try:
            return None if hook.has_key else hook.trigger.default_key(message, headers)
        except BadInput:
            self._observer.delivered(flow, "rejected")
            raise

    async def _accept_all(
        self, flow: str, hook: Hook, messages: Sequence[Json], headers: Mapping[str, str], query: Mapping[str, Json]
    ) -> None:
        """Accepts the messages together, so that they share a commit. One bad message does not keep the others out."""
        errors: list[RielError] = []

        async def accept(message: Json) -> None:
            try:
                await self._accept(flow, hook, message, headers, query)
            except RielError as error:
                errors.append(error)

        async with anyio.create_task_group() as tasks:
            for message in messages:
                tasks.start_soon(accept, message)
        if errors:
            raise next((error for error in errors if isinstance(error, Unavailable)), errors[0])

    def _refuse(self, flow: str, hook: Hook, status: int, error: RielError) -> web.Response:
        for listener in self.refusal_listeners:
            listener(flow, status)
        # A wrong secret turns every real message away, so the operator must see it, but a flood must not fill the
        # log. A reload makes a new hook, whose first refusal is logged at once.
        now = self._clock()
        logged_hook, logged_at = self._last_logged.get((flow, status), (None, 0.0))
        if logged_hook is not hook or abs(now - logged_at) >= _LOG_EVERY:
            self._last_logged[flow, status] = hook, now
            cause = "the message is unreadable or has no usable key" if isinstance(error, BadInput) else error
            log.warning("refused a delivery to %s with %d: %s", flow, status, cause)
        return _json(status, {"error": _as_text(str(error))})


async def _read_uploads(uploads: MultipartRequest, request: web.Request, hook: Hook, now: float) -> Sequence[Json]:
    """`now` is when the request began, so that a signed time does not expire during a long upload."""

    def verify(body_file: IO[bytes] | None) -> None:
        hook.trigger.verify(Request(hook.public_url + request.raw_path, request.headers, b"", now, body_file))

    if hook.trigger.signs_body:
        return [await uploads.verified_fields(verify)]
    verify(None)
    return [await uploads.fields()]


async def _wait_for_room(waiting: Awaitable[None]) -> None:
    try:
        with anyio.fail_after(_ROOM_TIMEOUT):
            await waiting
    except (TimeoutError, anyio.WouldBlock):
        raise BodyRefused(503, "too many large messages are arriving at once; send it again later") from None


async def read_body(request: web.Request, limit: int, room: BodyRoom | None = None) -> bytes:
    """Raises `BodyRefused` at the first chunk past the limit, counting bytes after decompression."""
    stream = request.content
    size = request.content_length or 0
    try:
        if size <= limit and stream.is_eof():
            # A small body arrives with its headers, and needs no timer.
            body = stream.read_nowait()
            size = len(body)
        elif size <= limit:
            received = bytearray()
            with anyio.fail_after(BODY_TIMEOUT) as timer:
                while len(received) <= limit and (chunk := await stream.readany()):
                    received += chunk
                    if room is not None and len(received) > FREELY_READ:
                        timer.deadline += _ROOM_TIMEOUT
                        is_plain = "content-encoding" not in request.headers
                        await _wait_for_room(room.to_read(size if size and is_plain else limit))
                        room = None
            body, size = bytes(received), len(received)
    except TimeoutError:
        raise BodyRefused(408, f"the body did not arrive within {BODY_TIMEOUT:g} seconds") from None
    except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
        raise BodyRefused(400, "the body is cut short, or is not encoded as its headers say") from None
    if size > limit:
        raise BodyRefused(413, f"the body is larger than the limit of {limit} bytes")
    return body


@lru_cache(maxsize=256)
def _stored_name(name: str) -> str | None:
    lower = name.lower()
    return None if _UNSTORED_HEADER.search(lower) else lower


def _stored_headers(headers: Mapping[str, str]) -> dict[str, str]:
    return {
        stored: value if value.isascii() else _as_text(value)
        for name, value in headers.items()
        if (stored := _stored_name(name))
    }


def _stored_query(request: web.Request) -> dict[str, Json]:
    """Leaves out secrets by the same names as in headers, and `sig`, which signed addresses use."""
    if "?" not in request.raw_path:
        return {}
    pairs = ((_as_text(name), _as_text(value)) for name, value in request.query.items())
    return by_name((name, value) for name, value in pairs if _stored_name(name) not in (None, "sig"))


def _as_text(value: str) -> str:
    return wire_bytes(value).decode(errors="backslashreplace")


def _json(status: int, value: Json) -> web.Response:
    return web.Response(status=status, body=_encode(value), content_type="application/json")


def _answer_other_method(request: web.Request, hook: Hook) -> web.Response:
    if request.method == "HEAD":
        return web.Response(headers=_SANDBOX_HEADERS)
    challenge = hook.trigger.handshake(request.query) if request.method == "GET" else None
    if challenge is not None:
        return web.Response(text=challenge, headers=_SANDBOX_HEADERS)
    reply = _json(405, {"error": f"deliver messages with {' or '.join(hook.trigger.methods)}"})
    reply.headers["Allow"] = ", ".join(hook.trigger.methods)
    return reply


def _flow_reply(response: Response) -> web.Response:
    """Turns the result of a `respond` step into a reply, without the headers that a flow may not set."""
    if isinstance(response.body, str | None):
        body, content_type = (response.body or "").encode(), "text/plain; charset=utf-8"
    else:
        body, content_type = _encode(response.body), "application/json"
    headers = {
        name.lower(): _CONTROL.sub(lambda found: quote(found[0]), value)
        for name, value in response.headers.items()
        if HEADER_NAME.fullmatch(name) and name.lower() not in _RESERVED_HEADERS
    }
    return web.Response(
        status=response.status, body=body, headers={"content-type": content_type, **headers, **_SANDBOX_HEADERS}
    )
