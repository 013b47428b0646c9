"""Checks the expressions in a value: that they compile, and read only what exists where they stand."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

import msgspec

from riel.ports.values import Json
from riel.service.config.findings import KeyPath, unknown
from riel.service.core.faults import Fault
from riel.service.languages.expressions import ExpressionError, compile_value

MESSAGE_NAMES = frozenset({"message", "headers", "query"})
RUN_NAMES = MESSAGE_NAMES | {"run", "steps", "errors"}
NATIVE_NAMES = RUN_NAMES | {"messages"}
_BARE_EXPRESSION = re.compile(r"\s*(message|headers|steps|run|item)[.\[]")
_WHERE_DEFINED = {
    "item": "for each item of a `for_each`",
    "index": "in a step that has `for_each` or `repeat`",
    "previous": "in a step that has `repeat`",
    "result": "in `expect`, `undo`, `repeat` and `on_error`",
    "reply": "in the `reply` condition of a `wait_for`",
    "messages": "in the steps of a flow",
    "link": "in the `via` of an `ask`",
    "payload": "under `functions`",
} | dict.fromkeys(RUN_NAMES - MESSAGE_NAMES, "once the run has started")


class VisibleNames(msgspec.Struct, frozen=True):
    """The names that an expression can use where it stands."""

    names: Collection[str]
    why_unreadable: Callable[[str], str | None] = lambda step: None
    """Given a step's name, says why `steps.NAME` or `errors.NAME` cannot be read, or gives None."""


def check_templates(value: Json, at: KeyPath, visible: VisibleNames) -> Iterator[Fault]:
    """Checks each template in the value on its own, so that one mistake does not hide the next."""
    for path, text in templates_in(value, at):
        try:
            references = compile_value(text, timezone="UTC").references
        except ExpressionError as error:
            yield Fault(path, str(error))
            continue
        problems = (_reference_problem(root, field, visible) for root, field in references)
        yield from (Fault(path, problem) for problem in sorted(set(filter(None, problems))))


def check_braces(value: Json, at: KeyPath) -> Iterator[Fault]:
    """Finds a `key` or `order_by` such as `message.id` without braces, which would be the same for every message."""
    for part in value if isinstance(value, list) else [value]:
        if isinstance(part, str) and _BARE_EXPRESSION.match(part) and not any(templates_in(part)):
            yield Fault(at, f'{part!r} is plain text, the same for every message; write "{{{{ {part} }}}}"')


def templates_in(value: Json, at: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Yields the path and text of each template in the value, those in keys too."""
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from templates_in(key, (*at, key))
            yield from templates_in(each, (*at, key))
    elif isinstance(value, str) and ("{{" in value or "{%" in value):
        yield at, value


def message_fields(value: Json) -> set[str]:
    """Returns the fields of `message` that the expressions in a value name."""
    if isinstance(value, dict | list):
        return {
            name for part in (value.values() if isinstance(value, dict) else value) for name in message_fields(part)
        }
    # A description may hold braces that are no expression.
    with suppress(ExpressionError):
        references = compile_value(value, timezone="UTC").references
        return {name for root, name in references if root == "message" and isinstance(name, str)}
    return set()


def _reference_problem(root: str, field: str | None, visible: VisibleNames) -> str | None:
    if root not in visible.names:
        if root in _WHERE_DEFINED:
            return f"`{root}` exists only {_WHERE_DEFINED[root]}"
        return unknown("name", root, sorted(visible.names))
    if root in ("steps", "errors") and field is not None:
        return visible.why_unreadable(field)
    return None
