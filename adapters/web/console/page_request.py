"""What a page's handler receives, and what it returns."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar
from urllib.parse import quote, urlencode

import msgspec

from riel.adapters.web.console.localization import Localizer
from riel.adapters.web.console.playground import Playground
from riel.ports.drawing import Drawing
from riel.ports.errors import BadInput
from riel.ports.identity import Principal
from riel.ports.incidents import Incidents
from riel.ports.operations import Operations

T = TypeVar("T", bound=str)
ROOT = "/console"

Draw: TypeAlias = Callable[[Drawing, Mapping[str, str], Mapping[str, str]], Awaitable[str]]
"""A `Draw` takes a drawing, each box's state and the word for each state, and returns SVG."""


def link(*parts: str, **query: object) -> str:
    """Builds a console address. Parameters that are None are left out."""
    given = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
    return "/".join([ROOT, *(quote(part, safe="") for part in parts)]) + (f"?{given}" if given else "")


class PageRequest(msgspec.Struct, frozen=True, kw_only=True):
    operations: Operations
    incidents: Incidents
    draw: Draw
    playground: Playground | None
    words: Localizer
    by: Principal
    max_body: int
    path: Mapping[str, str]
    fields: Mapping[str, str | list[str]]
    """The fields come from the query, or from the form of a POST."""

    def text(self, name: str) -> str:
        return next(iter(self.texts(name)), "")

    def texts(self, name: str) -> list[str]:
        found = self.fields.get(name, [])
        return [found] if isinstance(found, str) else found

    def choice(self, name: str, *choices: T) -> T | None:
        """Returns the field's value, which must be one of `choices`, or None when the field is blank."""
        given = self.text(name)
        if given and given not in choices:
            raise BadInput(self.words("error.choice", name=name, choices=", ".join(choices)))
        return next((choice for choice in choices if choice == given), None)


@dataclass(frozen=True, slots=True)
class Page:
    template: str
    values: dict[str, object] = field(default_factory=dict)
    status: int = 200


class Redirect(msgspec.Struct, frozen=True):
    to: str
