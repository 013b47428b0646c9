"""The table of every page and action behind the login."""

from collections.abc import Awaitable, Callable
from functools import partial

import msgspec

from riel.adapters.web.console import controls, dead_letters, home, inbox, letter, questions, run_list, runs
from riel.adapters.web.console.page_request import Page, PageRequest, Redirect
from riel.ports.errors import NotFound
from riel.ports.identity import Action


class Route(msgspec.Struct, frozen=True):
    method: str
    path: str
    """The path is relative to /console."""
    handler: Callable[[PageRequest], Awaitable[Page | Redirect]]
    confirms: bool = False
    """A confirmation page only leads to an action, so it needs the same right as a POST."""
    admin_only: bool = False

    @property
    def action(self) -> Action:
        if self.admin_only:
            return "administer"
        return "operate" if self.confirms or self.method == "POST" else "read"


async def _not_found(request: PageRequest) -> Page:
    raise NotFound(request.words("error.no_page"))


ROUTES = [
    Route("GET", "", home.show),
    Route("GET", "/", home.show),
    Route("POST", "/try/{action:order|reject|repeat|break|mend}", home.try_it, admin_only=True),
    Route("GET", "/inbox", inbox.show),
    Route("GET", "/overdue", inbox.show_overdue),
    Route("GET", "/dead-letters", dead_letters.show_all),
    Route("GET", "/dead-letters/{action:resume|discard}", dead_letters.confirm, confirms=True),
    Route("POST", "/dead-letters/{action:resume|discard}", dead_letters.act),
    Route("GET", "/dead-letters/{letter}", letter.show),
    Route("POST", "/dead-letters/{letter}", letter.submit),
    Route("GET", "/runs", run_list.show),
    Route("GET", "/runs/{run}", runs.show_one),
    Route("GET", "/runs/{run}/cancel", runs.confirm_cancel, confirms=True),
    Route("POST", "/runs/{run}/cancel", runs.cancel),
    Route("GET", "/runs/{run}/decide", questions.show, confirms=True),
    Route("POST", "/runs/{run}/decide", questions.decide),
    Route("GET", "/runs/{run}/{action:resend|dismiss}", inbox.confirm_missing, confirms=True),
    Route("POST", "/runs/{run}/{action:resend|dismiss}", inbox.settle_missing),
    Route("GET", "/flows", controls.show_flows),
    Route("GET", "/flows/{flow}", controls.show_flow),
    Route("POST", "/flows/{flow}/{action:pause|unpause}", controls.switch_flow),
    Route("GET", "/flows/{flow}/waiting", partial(inbox.show_held, "flow")),
    Route("GET", "/ports/{port}/waiting", partial(inbox.show_held, "port")),
    Route("GET", "/audit", controls.show_audit),
    Route("GET", "/ports", controls.show_ports),
    Route("POST", "/ports/{port}/{action:pause|unpause}", controls.switch_port),
    Route("POST", "/ports/{port}/{action:reset}", controls.switch_port, admin_only=True),
    Route("GET", "/{elsewhere:.*}", _not_found),
]
