"""Checks a request's AWS Signature Version 4. botocore can only make one, and is too heavy to load for it."""

import hashlib
import hmac
import re
from datetime import UTC, datetime
from urllib.parse import quote

import msgspec
from aiohttp import web

from riel.ports.machines import ApiError

ACCESS_KEY = "riel"
_ALGORITHM = "AWS4-HMAC-SHA256"
_AUTHORIZATION = re.compile(
    rf"{_ALGORITHM} +Credential=(?P<key>[^,]*)/(?P<scope>\d{{8}}/(?P<region>[\w-]{{1,40}})/states/aws4_request), *"
    r"SignedHeaders=(?P<headers>[\w;.-]+), *Signature=(?P<signature>[0-9a-f]{64})",
    re.ASCII,
)
_MUST_BE_SIGNED = ("host", "x-amz-target")
_CLOCK_SKEW = 15 * 60.0


class Signature(msgspec.Struct, frozen=True):
    region: str
    scope: str
    timestamp: str
    headers: str
    signature: str

    @classmethod
    def parse(cls, request: web.Request, now: float) -> "Signature":
        """Reads the signature, and checks all that can be checked before the body is read. Raises `ApiError`."""
        if "Authorization" not in request.headers:
            advice = f"sign the request with the access key `{ACCESS_KEY}` and the admin_token as its secret"
            raise ApiError("MissingAuthenticationTokenException", advice)
        match = _AUTHORIZATION.fullmatch(request.headers["Authorization"].strip())
        if match is None:
            raise _incomplete("the Authorization header is not a Signature Version 4 for the service `states`")
        if match["key"] != ACCESS_KEY:
            raise ApiError("UnrecognizedClientException", f"the access key must be `{ACCESS_KEY}`")
        if unsigned := [name for name in _MUST_BE_SIGNED if name not in match["headers"].split(";")]:
            raise _incomplete(f"the header {unsigned[0]} must be signed")
        timestamp = request.headers.get("X-Amz-Date", "")
        try:
            signed_at = datetime.strptime(timestamp, "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC).timestamp()
        except ValueError:
            raise _incomplete("the header X-Amz-Date must be a time such as 20260314T015900Z") from None
        if abs(now - signed_at) > _CLOCK_SKEW or not match["scope"].startswith(timestamp[:8]):
            raise _invalid("Signature expired: X-Amz-Date is more than 15 minutes from Riel's clock")
        return cls(match["region"], match["scope"], timestamp, match["headers"], match["signature"])

    def is_made_with(self, request: web.Request, body: bytes, secret: str) -> bool:
        query = sorted((_escaped(name), _escaped(value)) for name, value in request.query.items())
        headers = (
            f"{name}:{','.join(' '.join(value.split()) for value in request.headers.getall(name, ()))}\n"
            for name in self.headers.split(";")
        )
        canonical = ["POST", "/", "&".join(map("=".join, query)), "".join(headers), self.headers, _digest(body)]
        key = _bytes(f"AWS4{secret}")
        for part in self.scope.split("/"):
            key = hmac.digest(key, part.encode(), "sha256")
        string_to_sign = "\n".join([_ALGORITHM, self.timestamp, self.scope, _digest(_bytes("\n".join(canonical)))])
        return hmac.compare_digest(hmac.digest(key, string_to_sign.encode(), "sha256").hex(), self.signature)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _escaped(text: str) -> str:
    return quote(_bytes(text), safe="")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _incomplete(reason: str) -> ApiError:
    return ApiError("IncompleteSignatureException", reason)


def _invalid(reason: str) -> ApiError:
    return ApiError("InvalidSignatureException", reason)
