"""Reads the headers that describe a body: its media type, its character set and its name."""

from email.message import Message
from email.utils import collapse_rfc2231_value
from functools import lru_cache


@lru_cache(maxsize=32)
def media_type_of(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


@lru_cache(maxsize=32)
def parameter_of(header: str, name: str) -> str | None:
    """Returns a parameter of a Content-Type or Content-Disposition header. The encoded form `name*` wins."""
    if name not in header.lower():
        return None
    parsed = Message()
    # A header's bytes that are not UTF-8 arrive as surrogates, which the parser would turn into other characters.
    parsed["content-type"] = header.encode(errors="surrogateescape").decode(errors="replace")
    found = [value for key, value in (parsed.get_params() or [])[1:] if key.lower() == name]
    return collapse_rfc2231_value(found[-1]) if found else None


def is_media(content_type: str) -> bool:
    """Returns whether a body of this type is always a file, whatever its bytes are."""
    kind = media_type_of(content_type)
    return kind.startswith(("image/", "audio/", "video/")) or kind == "application/pdf"
