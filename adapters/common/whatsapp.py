"""Reads the arguments of `send` that Twilio and Meta share: a template, buttons and a list, with WhatsApp's limits."""

from typing import Self

import msgspec

from riel.adapters.common.arguments import as_text
from riel.ports.errors import CallError, Kind
from riel.ports.outbound import Call
from riel.ports.values import Json

WHATSAPP_OPTIONAL = ("template", "variables", "buttons", "list")
_LIST_BUTTON_LENGTH = 20
_DESCRIPTION_LENGTH = 72


class Template(msgspec.Struct, frozen=True):
    """An approved template, and the values of its variables by number or by name."""

    name: str
    variables: dict[str, str]

    @classmethod
    def of(cls, call: Call) -> Self | None:
        """Returns the template that the call names, if it names one."""
        name, variables = call.args.get("template"), call.args.get("variables")
        if name is None:
            if variables is not None:
                raise _invalid("`variables` needs `template`")
            return None
        if call.args.get("buttons") is not None or call.args.get("list") is not None:
            raise _invalid("a `template` has its own buttons, so it cannot go with `buttons` or `list`")
        if isinstance(variables, list):
            variables = dict(enumerate(variables, 1))
        if not isinstance(variables, dict | None):
            raise _invalid("`variables` must be a list, or a mapping of names to values")
        values = {str(key): _one_line(value, f"variables.{key}") for key, value in (variables or {}).items()}
        return cls(_one_line(name, "template"), values)


class Choice(msgspec.Struct, frozen=True):
    id: str
    title: str
    description: str = ""


class MenuLimits(msgspec.Struct, frozen=True, kw_only=True):
    """The lengths, in characters, in which Twilio and Meta differ."""

    button_id: int
    list_text: int
    buttons_text: int = 1024
    item_id: int = 200


class Menu(msgspec.Struct, frozen=True):
    """The choices that a person can tap."""

    choices: list[Choice]
    list_button: str | None = None
    """The label of the button that opens a list. Without it, each choice is a button."""

    @classmethod
    def of(cls, call: Call, text: str, limits: MenuLimits) -> Self | None:
        """Returns the call's `buttons` or `list`, if it has either. `text` is the message that they go under."""
        buttons, listed = call.args.get("buttons"), call.args.get("list")
        if buttons is None and listed is None:
            return None
        if listed is None:
            _check_length(text, "text", limits.buttons_text)
            choices = _choices(buttons, "buttons", 3, {"title": 20, "id": limits.button_id})
            _check_distinct([choice.title for choice in choices], "buttons", "title")
            return cls(choices)
        if buttons is not None:
            raise _invalid("give `buttons` or `list`, not both")
        if not isinstance(listed, dict) or listed.keys() != {"button", "items"}:
            raise _invalid("`list` must be a mapping of `button`, the label that opens the list, and `items`")
        _check_length(text, "text", limits.list_text)
        lengths = {"title": 24, "id": limits.item_id, "description": _DESCRIPTION_LENGTH}
        label = _one_line(listed["button"], "list.button")
        _check_length(label, "list.button", _LIST_BUTTON_LENGTH)
        return cls(_choices(listed["items"], "list.items", 10, lengths), label)


def _choices(given: Json, place: str, most: int, lengths: dict[str, int]) -> list[Choice]:
    if not isinstance(given, list):
        raise _invalid(f"`{place}` must be a list")
    if not 1 <= len(given) <= most:
        raise _invalid(f"`{place}` has {len(given)} choices, and WhatsApp takes 1 to {most}")
    choices = [_choice(each, f"{place}[{index}]", lengths) for index, each in enumerate(given)]
    _check_distinct([choice.id for choice in choices], place, "id")
    return choices


def _choice(given: Json, place: str, lengths: dict[str, int]) -> Choice:
    fields = given if isinstance(given, dict) else {"title": given}
    if unknown := fields.keys() - lengths.keys():
        raise _invalid(f"`{place}` has the unknown key {min(unknown)!r}; it takes {', '.join(lengths)}")
    title = _one_line(fields.get("title"), f"{place}.title")
    texts = {
        "title": title,
        "id": _one_line(fields.get("id", title), f"{place}.id"),
        "description": " ".join(as_text(fields.get("description")).split()),
    }
    for name, length in lengths.items():
        _check_length(texts[name], f"{place}.{name}", length)
    return Choice(**texts)


def _one_line(value: Json, place: str) -> str:
    """WhatsApp refuses a variable or a label that is blank, or that has line breaks or runs of spaces."""
    if isinstance(value, dict | list):
        raise _invalid(f"`{place}` must be text")
    if text := " ".join(as_text(value).split()):
        return text
    raise _invalid(f"`{place}` is blank")


def _check_length(text: str, place: str, most: int) -> None:
    if len(text) > most:
        raise _invalid(f"`{place}` has {len(text)} characters, and WhatsApp takes at most {most} there")


def _check_distinct(values: list[str], place: str, name: str) -> None:
    if len(set(values)) < len(values):
        raise _invalid(f"two choices in `{place}` have the same {name}")


def _invalid(reason: str) -> CallError:
    return CallError(Kind.DATA, reason)
