"""The visitor of a request, and the token that the visitor's forms must carry."""

import hashlib
import hmac
from functools import lru_cache

import msgspec

from riel.ports.identity import Principal

_STRETCH = 50_000


class Session(msgspec.Struct, frozen=True):
    principal: Principal
    csrf: str
    """Every form of the session must carry this token."""


def login_session(principal: Principal, login: str) -> Session:
    return Session(principal, hmac.new(login.encode(), b"csrf", "sha256").hexdigest())


def bearer_session(principal: Principal, token: str) -> Session:
    """Makes a session for a request that carries a token. A proxy may add that unasked, so forms are checked."""
    return login_session(principal, token if principal.is_user else _stretched(token))


@lru_cache(maxsize=4)
def _stretched(token: str) -> str:
    """A token of `riel.yaml` is stretched, because whoever sees a form could otherwise test guesses of it quickly."""
    return hashlib.pbkdf2_hmac("sha256", token.encode(errors="surrogatepass"), b"riel console", _STRETCH).hex()
