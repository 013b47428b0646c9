"""Renders a flow's diagram for a page."""

import re
from collections.abc import Callable, Mapping
from functools import partial

import anyio
import msgspec
from markupsafe import Markup

from riel.adapters.web.console.page_request import Draw, PageRequest
from riel.ports.drawing import Drawing
from riel.ports.errors import RielError

_WIDTH = re.compile(r' width="([0-9]+)"')
_WIDEST_TO_SHRINK = {"fits-phone": 440, "fits-desktop": 720}
"""A drawing of up to this many pixels stays legible when it is shrunk to such a screen. A wider drawing scrolls."""


class RenderedDrawing(msgspec.Struct, frozen=True):
    content: str
    """The content is SVG, or the reason why the flow cannot be drawn."""
    fits: str = ""
    """`fits` is the CSS class that says on which screens the drawing may shrink."""


async def render_drawing(request: PageRequest, drawing: Drawing, states: Mapping[str, str]) -> RenderedDrawing:
    words = {state: request.words.term("step", state) for state in set(states.values())}
    try:
        svg = await request.draw(drawing, states, words)
    except RielError as error:
        return RenderedDrawing(str(error))
    width = int(found[1]) if (found := _WIDTH.search(svg)) else 0
    return RenderedDrawing(Markup(svg), next((name for name, most in _WIDEST_TO_SHRINK.items() if width <= most), ""))


def drawing_in_a_thread(to_svg: Callable[..., str]) -> Draw:
    """Draws one diagram at a time in a thread, because laying out a large flow would hold up runs."""
    one_at_a_time = anyio.CapacityLimiter(1)

    async def draw(drawing: Drawing, states: Mapping[str, str], words: Mapping[str, str]) -> str:
        work = partial(to_svg, drawing, states, standalone=False, words=words)
        return await anyio.to_thread.run_sync(work, limiter=one_at_a_time)

    return draw
