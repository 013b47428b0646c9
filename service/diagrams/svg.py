"""Writes a drawing as SVG, with only presentation attributes and classes, so that a strict CSP allows it inline."""

import re
import textwrap
import unicodedata
from collections.abc import Mapping
from html import escape
from itertools import pairwise

import msgspec

from riel.ports.drawing import Arrow, Box, Drawing
from riel.service.diagrams.layout import Edge, Point, Size, lay_out

# These middle tones read on a light page and on a dark one. All else takes the page's text colour.
RED = "#e0403f"
_GREEN, _AMBER, _BLUE, _GREY = "#239a57", "#c98200", "#3b82f6", "#848b96"
_STATE_COLOURS = {
    **dict.fromkeys(("ok", "succeeded"), _GREEN),
    **dict.fromkeys(("running", "waiting"), _BLUE),
    **dict.fromkeys(("parked", "substituted", "ignored", "undone"), _AMBER),
    "failed": RED,
}
_FONT_SIZES = {"label": 14, "caption": 12, "state": 12, "arrow-label": 12}
_LINE_HEIGHT = 17
_COLUMNS = 36
_MARGIN_X, _MARGIN_Y = 14, 9
_MIN_WIDTH = 96
_ARROWHEAD_LENGTH = 8


class _Line(msgspec.Struct, frozen=True):
    text: str
    role: str

    @property
    def width(self) -> float:
        """The width is a generous guess, because the viewer chooses the font."""
        return sum(map(_ems, self.text)) * _FONT_SIZES[self.role] * (1.08 if self.role in ("label", "state") else 1)


def _ems(letter: str) -> float:
    if letter in "mwMW@%" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return 0.36 if letter in " .,:;'|!iljtfrI()" else 0.74 if letter.isupper() else 0.62


def printable(text: str) -> str:
    """Returns the text on one line, without the characters that XML forbids."""
    return " ".join(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text).split())


def _lines(text: str, role: str) -> list[_Line]:
    shown = printable(text)[: 4 * _COLUMNS]
    return [
        _Line(line, role)
        for line in textwrap.wrap(shown, _COLUMNS, max_lines=3, placeholder="…", break_on_hyphens=False)
    ]


def _size(lines: list[_Line]) -> Size:
    return max((line.width for line in lines), default=0), _LINE_HEIGHT * len(lines)


def _box_size(lines: list[_Line]) -> Size:
    width, height = _size(lines)
    return max(width + 2 * _MARGIN_X, _MIN_WIDTH), max(height, _LINE_HEIGHT) + 2 * _MARGIN_Y


def render(drawing: Drawing, states: Mapping[str, str], words: Mapping[str, str], standalone: bool) -> str:
    state_texts = {name: words.get(state, state) for name, state in states.items()}
    texts = {
        box.id: _lines(box.label, "label")
        + _lines(box.caption, "caption")
        + _lines(state_texts.get(box.id, ""), "state")
        for box in drawing.boxes
    }
    sizes = {name: _box_size(lines) for name, lines in texts.items()}
    labels = [_lines(arrow.label, "arrow-label") for arrow in drawing.arrows]
    edges = [
        Edge(at, arrow.source, arrow.target, _size(labels[at]), arrow.on_error)
        for at, arrow in enumerate(drawing.arrows)
    ]
    parents = {box.id: box.parent for box in drawing.boxes}
    layout = lay_out(sizes, parents, edges)

    parts = _opening(drawing.title, round(layout.width), round(layout.height), standalone)
    boxes, groups = {box.id: box for box in drawing.boxes}, set(parents.values())
    parts += (_box(boxes[name], at, texts[name], states.get(name), name in groups) for name, at in layout.boxes.items())
    parts += (
        _arrow(arrow, layout.routes[at], labels[at], layout.labels.get(at, (0, 0)))
        for at, arrow in enumerate(drawing.arrows)
    )
    return "\n".join([*parts, "</svg>\n"])


def _opening(title: str, width: int, height: int, standalone: bool) -> list[str]:
    title = escape(printable(title))
    colour = ' color="#1f2430"' if standalone else ""
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="drawing" role="img" aria-label="{title}" width="{width}" '
        f'height="{height}" viewBox="0 0 {width} {height}" font-family="system-ui, sans-serif" fill="currentColor"'
        f"{colour}>",
        f"<title>{title}</title>",
    ]
    if standalone:
        parts.append('<rect width="100%" height="100%" fill="#fff"/>')
    return parts


def _box(
    box: Box, place: tuple[float, float, float, float], lines: list[_Line], state: str | None, is_group: bool
) -> str:
    x, y, width, height = place
    state_colour = _STATE_COLOURS.get(state or "", _GREY)
    colour = RED if box.handler else state_colour
    classes = "box" + " group" * is_group + " handler" * box.handler
    if state:
        classes += " state-" + re.sub(r"[^a-z0-9_]", "-", state.lower())
    dashes = ' stroke-dasharray="5 3"' if box.handler else ""
    tip = escape(printable(": ".join(filter(None, (box.label, box.caption)))))
    text_x, anchor = (x + _MARGIN_X, "start") if is_group else (x + width / 2, "middle")
    return (
        f'<g class="{classes}" data-id="{escape(printable(box.id))}" text-anchor="{anchor}"><title>{tip}</title>'
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" rx="8" fill="{colour}" '
        f'fill-opacity="{0.05 if is_group else 0.12}" stroke="{colour}" stroke-width="1.4"{dashes}/>'
        f"{_text(lines, (text_x, y + _MARGIN_Y))}</g>"
    )


def _text(lines: list[_Line], corner: Point) -> str:
    looks = {
        "label": ' font-weight="600"',
        "caption": ' fill-opacity="0.75"',
        "state": ' font-weight="600" font-style="italic"',
    }
    return "".join(
        f'<text class="{line.role}" x="{corner[0]:.1f}" y="{corner[1] + _LINE_HEIGHT * at + 13:.1f}" '
        f'font-size="{_FONT_SIZES[line.role]}"{looks.get(line.role, "")}>{escape(line.text)}</text>'
        for at, line in enumerate(lines)
    )


def _arrow(arrow: Arrow, route: list[Point], label: list[_Line], corner: Point) -> str:
    colour = RED if arrow.on_error else _GREY
    points = _corners(route)
    (x0, y0), (x, y) = points[-2:]
    # Only a box's arrow to itself arrives from the side.
    dx, dy = (-1, 0) if y == y0 and x != x0 else (0, 1 if y > y0 else -1)
    base_x, base_y = x - dx * _ARROWHEAD_LENGTH, y - dy * _ARROWHEAD_LENGTH
    points[-1] = base_x, base_y
    head = f"{x:.1f},{y:.1f} {base_x - dy * 4:.1f},{base_y - dx * 4:.1f} {base_x + dy * 4:.1f},{base_y + dx * 4:.1f}"
    path = f"M{points[0][0]:.1f} {points[0][1]:.1f}" + "".join(_segment(*segment) for segment in pairwise(points))
    tip = escape(printable(arrow.label))
    return (
        f'<g class="arrow{" on-error" * arrow.on_error}" fill="{RED if arrow.on_error else "currentColor"}">'
        + (f"<title>{tip}</title>" if tip else "")
        + f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.4"/>'
        f'<polygon points="{head}" fill="{colour}"/>{_text(label, corner)}</g>'
    )


def _corners(route: list[Point]) -> list[Point]:
    """Returns the route without the points in the middle of a straight vertical run."""
    kept: list[Point] = []
    for point in dict.fromkeys((round(x, 1), round(y, 1)) for x, y in route):
        if len(kept) > 1 and kept[-2][0] == kept[-1][0] == point[0]:
            kept.pop()
        kept.append(point)
    return kept


def _segment(start: Point, end: Point) -> str:
    """Returns the path command to `end`: a line if the way is level or upright, and otherwise a curve."""
    (x0, y0), (x1, y1) = start, end
    if x0 == x1 or y0 == y1:
        return f"L{x1:.1f} {y1:.1f}"
    middle = (y0 + y1) / 2
    return f"C{x0:.1f} {middle:.1f} {x1:.1f} {middle:.1f} {x1:.1f} {y1:.1f}"
