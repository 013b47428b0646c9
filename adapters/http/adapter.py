"""Calls any HTTP API. The host comes only from the config."""

import hashlib
import re
import string
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from functools import lru_cache, partial
from typing import Any
from urllib.parse import quote, unquote, urlencode

import msgspec
from pydantic import AliasChoices, ByteSize, Field
from yarl import URL

from riel.adapters.common.addresses import AllowedHost, has_same_origin, is_allowed, whole_url
from riel.adapters.common.arguments import HEADER_NAME, SecretUrl, as_text, mapping_argument
from riel.adapters.common.auth import Auth
from riel.adapters.common.body import decode_text, read_json
from riel.adapters.common.consent import oauth2_token
from riel.adapters.common.media_types import media_type_of, parameter_of
from riel.adapters.common.multipart import Pieces, files_of, multipart_body
from riel.adapters.common.notification import SEND_OPTIONAL, SEND_REQUIRED, Notification
from riel.adapters.common.transport import FORM, JSON, MAX_REPLY, Reply, Transport, is_quota_spent, kind_of
from riel.ports.blobs import Files, FilesUnavailable, files_in, looks_like_file
from riel.ports.errors import BadInput, CallError, Kind
from riel.ports.integrations import HostOwner
from riel.ports.outbound import Adapter, AdapterSettings, Call, Context, Operation
from riel.ports.values import Json

_ARGUMENTS = ("path", "query", "headers", "json", "form", "body", "accept", "url", "multipart", "as_file")
_request_operation = partial(
    Operation, optional=_ARGUMENTS, url_paths=("path",), explicit=("url", "multipart", "as_file")
)
_OTHER_BODIES = frozenset({"form", "body", "multipart"})
_encode_json = msgspec.json.Encoder().encode
_REPEATABLE = frozenset({"get", "put", "delete"})
_RESERVED_HEADERS = frozenset({"Host", "Content-Length", "Transfer-Encoding", "Connection"})
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_STATUS = re.compile(r"[1-5](\d\d|xx)")
_WHOLE_URL = re.compile(r"\s*https?(:|%3A)", re.IGNORECASE)
_HEADER_SAFE_KEY = re.compile(r"[!#$&-\[\]-~]{1,255}")
_KEY_PUNCTUATION = string.punctuation.translate(dict.fromkeys(b'%"\\'))


class HttpSettings(AdapterSettings):
    base_url: SecretUrl = Field(validation_alias=AliasChoices("base_url", "url"))
    auth: Auth | None = None
    headers: dict[str, str] = Field({}, description="Sent with every call. Secrets belong in `auth`.")
    allow_hosts: list[AllowedHost] = Field(
        [], description="Other hosts that a call's `url` may name. They get no credentials."
    )
    max_reply: ByteSize = Field(ByteSize(MAX_REPLY), gt=0, description="The largest reply that is read.")
    health_path: str | None = Field(None, description="A path that `riel doctor` may GET.")


class Http(Adapter, HostOwner):
    Settings = HttpSettings
    operations = {
        "get": _request_operation(writes=False, in_doubt="retry"),
        "post": _request_operation(),
        "put": _request_operation(in_doubt="retry"),
        "patch": _request_operation(),
        "delete": _request_operation(in_doubt="retry"),
        "send": Operation(required=SEND_REQUIRED, optional=(*SEND_OPTIONAL, "files"), explicit=("files",)),
    }
    settings: HttpSettings

    def __init__(self, settings: HttpSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._base = URL(settings.base_url.get_secret_value())
        if settings.auth and settings.auth.query:
            self._base = self._base.extend_query({k: v.get_secret_value() for k, v in settings.auth.query.items()})
        self._join_cached = lru_cache(maxsize=64)(partial(_join, self._base))
        self._transport = Transport(str(self._base.host_port_subcomponent), context.clock, settings.max_reply)
        self._other_hosts = Transport("the host of `url`", context.clock, settings.max_reply)
        self._credentials = settings.auth.fixed_headers() if settings.auth else {}
        self.token = None
        if settings.auth and (oauth2 := settings.auth.oauth2):
            self.token = oauth2_token(oauth2, context)

    @classmethod
    def ownership(cls, settings: HttpSettings, url: str) -> int:
        try:
            address, base = whole_url(url), URL(settings.base_url.get_secret_value())
        except CallError:
            return 0
        if not has_same_origin(address, base):
            return int(is_allowed(address, settings.allow_hosts))
        return 2 + (len(base.raw_path) if address.raw_path.startswith(base.raw_path) else 0)

    async def call(self, call: Call) -> Json:
        if call.operation == "send":
            notification = Notification.of(call)
            fields = {**call.args, "text": notification.text}
            await self._request("POST", {"multipart" if notification.files else "json": fields}, call)
            return None
        reply, url = await self._request(call.operation.upper(), call.args, call, self.context.files)
        try:
            return {"status": reply.status, "headers": reply.headers, "body": await self._content(reply, url)}
        except (BadInput, FilesUnavailable) as error:
            # The write was made, so a person must be able to say so rather than have it sent again.
            is_written = call.operation != "get" and reply.status < 400
            kind = Kind.IN_DOUBT if is_written else Kind.DATA if isinstance(error, BadInput) else Kind.TRANSIENT
            raise self._transport.error(reply, kind, str(error)) from None

    async def diagnose(self, uses: Sequence[Call]) -> str | None:
        if self.token and not self.token.can_be_tried:
            return None
        if self.settings.health_path is not None:
            await self._request("GET", {"path": self.settings.health_path}, Call("get", {}, "doctor"))
            return f"{self._transport.service} answers at {self.settings.health_path}"
        if self.token:
            await self.token.value()
            return "the token service accepts the credentials"
        return None

    async def close(self) -> None:
        await self._transport.close()
        await self._other_hosts.close()
        if self.token:
            await self.token.close()

    async def _request(
        self, method: str, args: Mapping[str, Json], call: Call, files: Files | None = None
    ) -> tuple[Reply, URL]:
        """Returns a reply that counts as a success, and the address that gave it."""
        accepted = _accepted_statuses(args["accept"]) if "accept" in args else ()
        url = self._given_url(args) if "url" in args else self._url_for(as_text(args.get("path")))
        is_own = "url" not in args or has_same_origin(url, self._base)
        if args.get("query") and (query := _encode_fields(mapping_argument(args, "query"))):
            url = _with_query(url, query)
        repeatable, writes = call.operation in _REPEATABLE, method != "GET"
        transport = self._transport if is_own else self._other_hosts
        send = self._send_with_token if self.token and is_own else transport.request
        as_file = args.get("as_file") is True
        if (plain := _plain_body(args)) is not None:
            content_type, body = plain
            headers = self._headers(args, call, content_type, is_own)
            reply = await send(method, url, headers, body, repeatable=repeatable, files=files, as_file=as_file)
        else:
            async with AsyncExitStack() as opened:
                content_type, pieces = await _body_with_files(args, self.context, opened)
                headers = self._headers(args, call, content_type, is_own)
                reply = await send(method, url, headers, pieces, repeatable=repeatable, files=files, as_file=as_file)
        done = reply.confirms_write if writes else reply.ok
        if done or str(reply.status) in accepted or f"{reply.status // 100}xx" in accepted:
            return reply, url
        if is_own:
            raise self._refusal(reply, writes, repeatable)
        # Another host's refusal, as of a link that has expired, says nothing about the port's credentials.
        kind = kind_of(reply.status, repeatable=repeatable or reply.status == 503)
        raise transport.error(reply, Kind.DATA if kind is Kind.CONFIG else kind)

    async def _send_with_token(
        self, method: str, url: URL, headers: Mapping[str, str], body: bytes | Pieces | None, **options: Any
    ) -> Reply:
        assert self.token is not None
        request = partial(self._transport.request, method, url)
        return await self.token.send(lambda token: request({**headers, "Authorization": token}, body, **options))

    def _url_for(self, path: str) -> URL:
        """Joins a path to the base URL. Only short paths are cached, to bound the cache's memory."""
        return _join(self._base, path) if len(path) > 200 else self._join_cached(path)

    def _given_url(self, args: Mapping[str, Json]) -> URL:
        if args.get("path") is not None:
            raise CallError(Kind.DATA, "give `path` or `url`, not both")
        url = whole_url(args["url"])
        if has_same_origin(url, self._base):
            # The base URL's query holds `auth.query`, and a link to the next page may repeat it.
            return _with_query(url, _encode_fields({k: v for k, v in self._base.query.items() if k not in url.query}))
        if not is_allowed(url, self.settings.allow_hosts):
            origin = f"{url.scheme}://{url.raw_authority[:200]}"
            raise CallError(Kind.DATA, f"`url` is on {origin}, which is not the port's origin nor in its `allow_hosts`")
        return url

    def _headers(self, args: Mapping[str, Json], call: Call, content_type: str | None, is_own: bool) -> dict[str, str]:
        """The port's headers can hold secrets too, so like its credentials they go only to its own origin."""
        headers = {"Idempotency-Key": _idempotency_key(call.key)}
        if content_type:
            headers["Content-Type"] = content_type
        if is_own and self.settings.headers:
            headers |= _checked_headers(self.settings.headers)
            if content_type and (args.get("multipart") is not None or looks_like_file(args.get("body"))):
                headers["Content-Type"] = content_type  # A type that the port sets for every call does not fit a file.
        if "headers" in args:
            headers |= _checked_headers(mapping_argument(args, "headers"))
        if content_type and args.get("multipart") is not None:
            headers["Content-Type"] = content_type  # Only this value names the boundary.
        if is_own:
            headers |= self._credentials
        if call.traceparent and "Traceparent" not in headers:
            headers["traceparent"] = call.traceparent
            if call.tracestate and "Tracestate" not in headers:
                headers["tracestate"] = call.tracestate
        return headers

    async def _content(self, reply: Reply, url: URL) -> Json:
        if not reply.complete:
            limit = f"the port's `max_reply` of {self.settings.max_reply} bytes"
            raise BadInput(f"the reply broke off, did not end in time, or has too many bytes or values for {limit}")
        if not reply.body:
            return reply.file
        charset = parameter_of(content_type := reply.content_type, "charset")
        if "json" in media_type_of(content_type):
            try:
                return read_json(reply.body, charset)
            except BadInput:
                pass  # A body that is mislabelled or too deep still reaches the flow, as text.
        try:
            return decode_text(reply.body, charset, "the reply")
        except BadInput:
            if self.context.files is None:
                raise
        return await self.context.files.save(reply.body, name=reply.file_name(url), type=reply.content_type)

    def _refusal(self, reply: Reply, writes: bool, repeatable: bool) -> CallError:
        # A plain 503 says that the request was not taken up.
        kind = kind_of(reply.status, repeatable=repeatable or reply.status == 503)
        advice = ""
        if reply.status == 403 and ("retry-after" in reply.headers or is_quota_spent(reply.headers)):
            kind = Kind.THROTTLED  # GitHub, for one, throttles with this status.
        elif reply.status == 302 and writes:
            kind = Kind.IN_DOUBT
            advice = "it may have acted, or may want a login; if a 302 means success here, put it in `accept`"
        elif reply.status == 407:
            advice = "check the user and the password in the proxy variable"
        elif kind is Kind.CONFIG:
            advice = "check the port's `auth`"
        elif reply.status in (301, 308) and self._is_upgrade_to_https(reply.headers.get("location", "")):
            kind, advice = Kind.CONFIG, "it redirects to https for good, which is not followed; correct `base_url`"
        elif reply.status < 400:
            advice = "redirects are not followed; correct `base_url` or `path`, or put the status in `accept`"
        elif kind is Kind.DATA:
            advice = " ".join(reply.body[:200].decode(errors="replace").split())
        name = reply.fields().get("errorType")
        return self._transport.error(reply, kind, advice, name=name[:256] if name and isinstance(name, str) else None)

    def _is_upgrade_to_https(self, location: str) -> bool:
        """Returns whether a redirect leads from `http` to `https` on the same host, as every other call's would."""
        return self._base.scheme == "http" and location.startswith(f"https://{self._base.host_subcomponent}/")


def _join(base: URL, path: str) -> URL:
    if _WHOLE_URL.match(path):
        raise CallError(Kind.DATA, "`path` is a whole URL; the host comes only from the port's `base_url`; use `url`")
    path, _, query = quote(path, safe="/%?&=:@!$'()*+,;").partition("?")
    if any(segment in (".", "..") for segment in path.lower().replace("%2e", ".").split("/")):
        raise CallError(Kind.DATA, f"`path` must not have `.` or `..` as a segment: {unquote(path)[:200]!r}")
    return URL.build(
        scheme=base.scheme,
        authority=base.raw_authority,
        path=f"{base.raw_path.rstrip('/')}/{path.removeprefix('/')}" if path else base.raw_path,
        query_string="&".join(filter(None, (base.raw_query_string, query))),
        encoded=True,
    )


def _with_query(url: URL, query: str) -> URL:
    return URL(f"{url}{'&' if url.raw_query_string else '?'}{query}", encoded=True) if query else url


def _plain_body(args: Mapping[str, Json]) -> tuple[str | None, bytes | None] | None:
    """Returns the request's content type and body, or None if the body may hold files."""
    if _OTHER_BODIES.isdisjoint(args):
        return (JSON, _encode_json(args["json"])) if "json" in args else (None, None)
    given = [name for name in ("json", "form", "body", "multipart") if args.get(name) is not None]
    if len(given) > 1:
        raise CallError(Kind.DATA, "give only one of `json`, `form`, `body` and `multipart`")
    if "multipart" in given or ("body" in given and looks_like_file(args["body"])):
        return None
    if "form" in given:
        if files_in(args["form"]):
            raise CallError(Kind.DATA, "a `form` cannot carry a file; use `multipart`")
        return FORM, _encode_fields(mapping_argument(args, "form")).encode()
    if "body" in given:
        return "text/plain; charset=utf-8", as_text(args["body"]).encode()
    return (JSON, _encode_json(args["json"])) if "json" in args else (None, None)


async def _body_with_files(args: Mapping[str, Json], context: Context, opened: AsyncExitStack) -> tuple[str, Pieces]:
    """Returns the request's content type and body. The files in the body stay open until `opened` closes."""
    if args.get("multipart") is not None:
        return await multipart_body(mapping_argument(args, "multipart"), context, opened)
    file = await opened.enter_async_context(files_of(context).open(args["body"]))
    return file.type, [file]


def _encode_fields(fields: Mapping[str, Json]) -> str:
    """Encodes a query or a form. A list repeats its name, and null leaves the name out."""
    pairs = [
        (name, as_text(each))
        for name, value in fields.items()
        for each in (value if isinstance(value, list) else [value])
        if each is not None
    ]
    return urlencode(pairs, quote_via=quote)


def _checked_headers(headers: Mapping[str, Json]) -> dict[str, str]:
    texts = {str(name).title(): as_text(value) for name, value in headers.items() if value is not None}
    for name, text in texts.items():
        if name in _RESERVED_HEADERS or not HEADER_NAME.fullmatch(name):
            raise CallError(Kind.DATA, f"the header {name[:100]!r} cannot be set")
        if _CONTROL.search(text):
            raise CallError(Kind.DATA, f"the header {name} holds a line break or another control character")
    return texts


def _accepted_statuses(accept: Json) -> list[str]:
    texts = [as_text(each).lower() for each in (accept if isinstance(accept, list) else [accept]) if each is not None]
    if not all(map(_STATUS.fullmatch, texts)):
        raise CallError(Kind.DATA, "`accept` must be a list of HTTP statuses, such as [404] or [4xx]")
    return texts


def _idempotency_key(key: str) -> str:
    """Fits an effect key into the 255 visible ASCII characters that APIs allow. Different keys stay different."""
    if _HEADER_SAFE_KEY.fullmatch(key):
        return key
    encoded = quote(key, safe=_KEY_PUNCTUATION)
    return encoded if len(encoded) <= 255 else encoded[:191] + hashlib.sha256(key.encode()).hexdigest()
