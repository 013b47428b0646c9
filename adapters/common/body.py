"""Reads a sender's bytes as JSON or as a form, within limits on nesting and on the number of fields."""

import codecs
import re
from collections.abc import Iterable
from urllib.parse import parse_qsl

import msgspec

from riel.ports.blobs import decode_without_ids
from riel.ports.errors import BadInput
from riel.ports.intake import MAX_NESTING
from riel.ports.values import Json

MAX_FORM_FIELDS = 1000

_ESCAPE = re.compile(rb"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.", re.IGNORECASE)
"""The group is half of a surrogate pair that stands alone."""
_TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} levels deep"


def read_json(data: bytes, charset: str | None = None) -> Json:
    """Reads strict JSON. NaN and half a surrogate pair are refused: they could be neither stored nor sent on.

    JSON is UTF-8 by its standard, and many senders that write UTF-8 name another `charset`, so UTF-8 goes first.
    """
    try:
        return _read_utf8_json(data)
    except BadInput:
        if not charset:
            raise
    return _read_utf8_json(decode_text(data, charset, "the JSON").encode())


def decode_text(data: bytes, charset: str | None, what: str) -> str:
    """Returns text without its byte order mark. Raises `BadInput`, which begins with `what`."""
    try:
        text = data.decode(charset or "utf-8").removeprefix("\ufeff")
        text.encode()  # Some character sets can spell half a surrogate pair.
    except UnicodeError:
        raise BadInput(f"{what} is not {(charset or 'UTF-8')[:40]} text") from None
    except (LookupError, ValueError):
        raise BadInput(f"{what} is in an unknown character set") from None
    return text


def _read_utf8_json(data: bytes) -> Json:
    try:
        value = decode_without_ids(data.removeprefix(codecs.BOM_UTF8))
    except RecursionError:
        raise BadInput(_TOO_DEEP) from None
    except UnicodeDecodeError:
        raise BadInput("the JSON is not UTF-8 text") from None
    except msgspec.DecodeError as error:
        cause = str(error).removeprefix("JSON is malformed: ") if data.strip() else "it is empty"
        if half := next((found for found in _ESCAPE.finditer(data) if found[1]), None):
            cause = f"a lone surrogate, which is half of a character such as an emoji (byte {half.start()})"
        raise BadInput(f"not valid JSON: {cause}") from None
    # Most messages have too few brackets to be too deep, and skip the walk.
    if len(data) > 2 * MAX_NESTING and data.count(b"{") + data.count(b"[") > MAX_NESTING and _too_deep(value):
        raise BadInput(_TOO_DEEP)
    return value


def _too_deep(value: Json) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)


def read_form(data: bytes, charset: str | None = None) -> dict[str, str | list[str]]:
    """Blank values are kept, nothing is trimmed, and a repeated name gives a list. As in JSON, UTF-8 goes first."""
    try:
        return _read_form_in(data.removeprefix(codecs.BOM_UTF8), "UTF-8")
    except BadInput:
        if not charset:
            raise
    return _read_form_in(data, charset)


def _read_form_in(data: bytes, charset: str) -> dict[str, str | list[str]]:
    text = decode_text(data, charset, "the form")
    try:
        return by_name(
            parse_qsl(text, keep_blank_values=True, encoding=charset, errors="strict", max_num_fields=MAX_FORM_FIELDS)
        )
    except UnicodeError:
        raise BadInput(f"the form is not {charset[:40]} text") from None
    except ValueError:
        raise BadInput(f"the form has more than {MAX_FORM_FIELDS} fields") from None


def by_name(pairs: Iterable[tuple[str, Json]]) -> dict[str, Json]:
    """Returns the fields of a form or a query, in which a repeated name gives a list."""
    fields: dict[str, list[Json]] = {}
    for name, value in pairs:
        fields.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}
