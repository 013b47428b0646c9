"""Turns a message into form fields and back. What a person leaves alone comes back exactly as it was."""

import hashlib
import re
from collections.abc import Mapping

import msgspec

from riel.adapters.common.body import read_json
from riel.adapters.web.console.rendering import as_json
from riel.ports.errors import BadInput
from riel.ports.values import Json

_MOST_FIELDS = 60
_DEEPEST_NAME = 10
_MISSING = re.compile(r"`message\.([\w.]+)` is missing")


class Field(msgspec.Struct, frozen=True):
    id: str
    name: str | None
    """The name is None when the field holds the whole message."""
    text: str
    is_json: bool


def fields_of(message: Json, *, whole: bool) -> list[Field]:
    if whole or not isinstance(message, dict) or not 0 < len(message) <= _MOST_FIELDS:
        return [Field("message", None, as_json(message), True)]
    return [
        Field(f"field-{at}", name, value if isinstance(value, str) else as_json(value), not isinstance(value, str))
        for at, (name, value) in enumerate(message.items())
    ]


def corrected(message: Json, fields: list[Field], typed: Mapping[str, str]) -> Json:
    """Returns the message with the typed changes applied, or None when nothing was changed."""
    changes = {
        field.name: _value(field, _as_shown(typed[field.id]))
        for field in fields
        if field.id in typed and _as_shown(typed[field.id]) != _as_shown(field.text)
    }
    if None in changes:
        if changes[None] is None:
            raise BadInput("a message cannot be null")
        return changes[None]
    return message | changes if changes else None


def with_field(message: Json, name: str, value: Json) -> Json:
    """Returns the message with a field added. The dots of a name such as `customer.phone` lead into inner objects."""
    *outer, last = name.split(".", _DEEPEST_NAME)
    levels = [message]
    for part in outer:
        levels.append(levels[-1].get(part) or {} if isinstance(levels[-1], dict) else None)
    if not all(isinstance(level, dict) for level in levels):
        raise BadInput(f"`{name}` cannot be added, because it lies inside a value that has no fields")
    for level, part in reversed(list(zip(levels, [*outer, last], strict=True))):
        value = level | {part: value}
    return value


def missing_field(reason: str, message: Json) -> str:
    """Returns the name of the field whose absence stopped the step, if the message still lacks that field."""
    name = found[1] if (found := _MISSING.search(reason)) else ""
    for part in name.split("."):
        if not isinstance(message, dict) or part not in message:
            return name
        message = message[part]
    return ""


def fingerprint(message: Json) -> str:
    """Returns a hash that shows whether someone else corrected the message after a form was shown."""
    return hashlib.sha256(msgspec.json.encode(message)).hexdigest()


def _value(field: Field, text: str) -> Json:
    try:
        return read_json(text.encode()) if field.is_json else text
    except BadInput as error:
        raise BadInput(f"{field.name}: {error}" if field.name else str(error)) from None


def _as_shown(text: str) -> str:
    """Rewrites line ends and NUL as a browser does, so that an untouched field compares equal."""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
