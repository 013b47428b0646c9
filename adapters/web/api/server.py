"""Serves a table of routes: checks the token, reads the query and body into typed values, and answers in JSON."""

import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

import anyio
import msgspec
from aiohttp import web

from riel.adapters.common.body import read_json
from riel.adapters.web.api.access import ChecksAccess, require
from riel.adapters.web.downloads import send_file
from riel.adapters.web.statuses import status_of
from riel.ports.blobs import Files
from riel.ports.clock import Clock
from riel.ports.errors import BadInput, RielError
from riel.ports.identity import Access, Action, Authorize, Principal
from riel.ports.operations import Operations
from riel.ports.support.moments import parse_moment
from riel.ports.values import Json

T = TypeVar("T", bound=msgspec.Struct)
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_ROOM_FOR_OPTIONS = 64 * 1024
_BODY_TIMEOUT = 30.0
_LONGEST_NAME = 80
_CHOICES = ("status", "kind", "period", "verdict")


class ApiSettings(msgspec.Struct, frozen=True, kw_only=True):
    timezone: str
    max_body: int


class ApiRequest(msgspec.Struct, frozen=True):
    """What a handler receives. `query` and `body` have the types that its `Route` names."""

    operations: Operations
    path: Mapping[str, str]
    query: Any
    body: Any
    by: Principal


class Download(msgspec.Struct):
    """A handler returns this to answer with the bytes of a stored file."""

    id: str


class Nothing(msgspec.Struct):
    pass


class Route(msgspec.Struct, frozen=True):
    """A route's handler, with the types of its response, query and body."""

    method: str
    path: str
    summary: str
    handler: Callable[[ApiRequest], Awaitable[object]]
    response: Any
    query: type[msgspec.Struct] = Nothing
    body: type[msgspec.Struct] = Nothing
    status: int = 200
    lenient: bool = False
    """A lenient route ignores unknown parameters, for clients that were written for another service."""
    admin_only: bool = False

    @property
    def action(self) -> Action:
        return "administer" if self.admin_only else "read" if self.method == "GET" else "operate"


class Api:
    def __init__(
        self,
        operations: Operations,
        access: Access,
        authorize: Authorize,
        settings: Callable[[], ApiSettings],
        clock: Clock,
        files: Files | None = None,
    ) -> None:
        self._files = files
        self._operations = operations
        self._access = access
        self._authorize = authorize
        self._settings = settings
        self._clock = clock

    def add_to(self, app: web.Application, routes: Iterable[Route]) -> None:
        for route in routes:
            app.router.add_route(route.method, route.path, ChecksAccess(self._handle, route))
        app.router.add_route("*", "/api/{rest:.*}", ChecksAccess(self._no_route))

    async def _no_route(self, request: web.Request) -> web.Response:
        await require(request, "read", self._access, self._authorize)
        methods: set[str] = set()
        for resource in request.app.router.resources():
            methods |= (await resource.resolve(request))[1] - {"*"}
        if not methods:
            return _reply({"error": "there is no such route; /api/v1/openapi.json lists them"}, 404)
        allowed = ", ".join(sorted(methods))
        reply = _reply({"error": f"this route takes {allowed}, not {request.method}"}, 405)
        reply.headers["Allow"] = allowed
        return reply

    async def _handle(self, route: Route, request: web.Request) -> web.StreamResponse:
        settings = self._settings()
        by = _named(await require(request, route.action, self._access, self._authorize), request)
        try:
            if "\0" in request.path or any("\0" in value for value in request.query.values()):
                raise BadInput("the address holds a NUL character")
            query = self._convert(_parameters(request, route.query), route.query, route.lenient)
            body = self._convert(await _body(request, settings.max_body), route.body, route.lenient)
            # A caller who hangs up must not leave an action half recorded.
            with anyio.CancelScope(shield=route.method != "GET"):
                answer = await route.handler(ApiRequest(self._operations, request.match_info, query, body, by))
            if isinstance(answer, Download) and self._files:
                return await send_file(request, self._files, answer.id)
        except web.HTTPRequestEntityTooLarge:
            return _reply({"error": f"the body is larger than max_body ({settings.max_body} bytes)"}, 413)
        except RielError as error:
            return _reply({"error": str(error)}, status_of(error))
        return _reply(answer, route.status)

    def _convert(self, given: Json, shape: type[T], lenient: bool) -> T:
        if not isinstance(given, dict):
            raise BadInput("the body must be a JSON object")
        known = shape.__struct_encode_fields__
        for name in () if lenient else given.keys() - known:
            near = get_close_matches(name[:_LONGEST_NAME], known, 1)
            hint = f"did you mean `{near[0]}`?" if near else f"it takes {', '.join(known) or 'nothing'} there"
            raise BadInput(f"this route does not know `{name[:_LONGEST_NAME]}`; {hint}")
        for name, value in given.items():
            if name in ("since", "until") and isinstance(value, str):
                given[name] = parse_moment(name, value, self._clock(), self._settings().timezone)
            elif name in _CHOICES and isinstance(value, str):
                given[name] = value.strip().lower()
        try:
            return msgspec.convert(given, shape, strict=False)
        except msgspec.ValidationError as error:
            raise BadInput(_explain(error, shape)) from None


def _named(principal: Principal, request: web.Request) -> Principal:
    """A caller that is not a user may give a name for the audit trail in the `Riel-Actor` header."""
    name = "".join(filter(str.isprintable, request.headers.get("Riel-Actor", "")))[:_LONGEST_NAME]
    if principal.is_user or not name:
        return principal
    return msgspec.structs.replace(principal, name=f"{name} ({principal.name})")


def _parameters(request: web.Request, shape: type[msgspec.Struct]) -> dict[str, Json]:
    """Reads the query string. A blank parameter counts as not given."""
    lists = {field.encode_name for field in msgspec.structs.fields(shape) if field.type == list[str]}
    given: dict[str, Json] = {}
    for name in request.query:
        values = [value for value in request.query.getall(name) if value]
        if len(values) > 1 and name not in lists:
            raise BadInput(f"`{name[:_LONGEST_NAME]}` is given more than once")
        if values:
            given[name] = values if name in lists else values[0]
    return given


async def _body(request: web.Request, max_body: int) -> Json:
    if request.method == "GET":
        return {}
    with anyio.move_on_after(_BODY_TIMEOUT):
        data = await request.clone(client_max_size=max_body + _ROOM_FOR_OPTIONS).read()
        return read_json(data) if data.strip() else {}
    raise BadInput("the body did not arrive in time")


def _explain(error: msgspec.ValidationError, shape: type[msgspec.Struct]) -> str:
    """Rewords a validation error so that it names the field and, for a choice, the allowed values."""
    place = re.search(r" - at `\$\.([^`]+)`$", str(error))
    if place is None:
        return str(error)
    for field in msgspec.structs.fields(shape):
        if field.encode_name == place[1] and field.name in _CHOICES:
            schema = msgspec.json.schema(field.type)
            parts = [schema, *schema.get("anyOf", ()), *schema.get("$defs", {}).values()]
            return f"`{place[1]}` must be one of {', '.join(each for part in parts for each in part.get('enum', ()))}"
    return f"`{place[1]}`: {str(error)[: place.start()]}"


def _reply(value: object, status: int) -> web.Response:
    return web.Response(
        body=msgspec.json.encode(value), status=status, content_type="application/json", headers=_HEADERS
    )
