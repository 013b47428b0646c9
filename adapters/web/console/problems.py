"""Builds the problems that Home shows first, each in plain words and with what to do about it.

An incident says what is wrong and since when. Every count is read live, from the same source as the list behind it.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

import msgspec

from riel.adapters.web.console.localization import Localizer
from riel.adapters.web.console.page_request import link
from riel.ports.incidents import Incident
from riel.ports.operations import Cause, FlowView, Overview, PortView

_STOPPAGES = {"parked", "failed", "needs_a_person"}
_DROPS_SHOWN_FOR = timedelta(hours=1)
_Link: TypeAlias = tuple[str, str]
"""A link is a label and an address."""


class Problem(msgspec.Struct, frozen=True, kw_only=True):
    needs_a_person: bool = False
    loses_work: bool = False
    title: str
    advice: str
    since: datetime | None = None
    error: str = ""
    counts: Sequence[_Link] = ()
    """The label of each count holds the length of the list that it links to."""
    action: _Link | None = None


class Situation(msgspec.Struct, frozen=True, kw_only=True):
    incidents: Sequence[Incident]
    overview: Overview
    flows: Sequence[FlowView]
    ports: Sequence[PortView]
    causes: Sequence[Cause]
    inbox_size: int


def problems_in(now: Situation, t: Localizer) -> list[Problem]:
    """Returns the problems, with those that need a person first."""
    others = [each for each in now.incidents if each.subject != "port" and not _is_only_dead_letters(each, now)]
    problems = [
        *_inbox(now, t),
        *(problem for port in now.ports if (problem := _port_problem(port, now, t))),
        *(problem_of(incident, t) for incident in others),
        *_dropped_calls(now, t),
        *_paused_flows(now.flows, t),
        *_delays(now, t),
    ]
    return sorted(problems, key=lambda problem: not problem.needs_a_person)


def problem_of(incident: Incident, t: Localizer) -> Problem:
    """Words an incident that is not about a port."""
    topic, urgent, action = str(incident.subject), True, None
    if incident.subject == "flow":
        topic = "stuck" if "stuck" in incident.causes else "late" if set(incident.causes) == {"late"} else "flow"
        urgent, action = topic == "stuck", (t("problem.see_runs"), link("runs", flow=incident.name))
    return Problem(
        needs_a_person=urgent,
        title=t(f"problem.{topic}", name=incident.name),
        advice=t(f"problem.{topic}_advice"),
        since=datetime.fromtimestamp(incident.opened_at, UTC),
        error=incident.summary,
        action=action,
    )


def _is_only_dead_letters(incident: Incident, now: Situation) -> bool:
    """The inbox speaks for such an incident, so Home clears as soon as the last dead letter is dealt with."""
    causes = set(incident.causes) - (set() if now.overview.overdue else {"late"})
    return incident.subject == "flow" and bool({*incident.causes} & _STOPPAGES) and causes <= {*_STOPPAGES, "errors"}


def _inbox(now: Situation, t: Localizer) -> Iterator[Problem]:
    if now.inbox_size:
        yield Problem(
            needs_a_person=True,
            title=t("problem.inbox"),
            advice=t("problem.inbox_advice"),
            counts=[(t("problem.stopped", now.inbox_size), link("inbox"))],
            action=(t("problem.review"), link("inbox")),
        )


def _port_problem(port: PortView, now: Situation, t: Localizer) -> Problem | None:
    incident = next((each for each in now.incidents if (each.subject, each.name) == ("port", port.name)), None)
    healing = sum(cause.count for cause in now.causes if cause.heals and cause.port == port.name)
    is_down = port.breaker.state != "closed" and not port.breaker.is_untested(t.now)
    if not (incident or port.paused or is_down or healing):
        return None
    topic = "down" if port.breaker.state != "closed" else "failing"
    topic = "port_paused" if port.paused else "config" if incident and "config" in incident.causes else topic
    drops = any(drop.port == port.name and _is_recent(drop.last_at, t) for drop in now.overview.dropped_calls)
    counts = [(t("problem.waiting", port.waiting), link("ports", port.name, "waiting"))] if port.waiting else []
    if healing:
        counts.append((t("problem.healing", healing), link("dead-letters", port=port.name, heals="yes")))
    return Problem(
        needs_a_person=topic == "config",
        title=t(f"problem.{topic}", name=port.name),
        advice=t("problem.dropping_advice" if drops and topic in ("down", "failing") else f"problem.{topic}_advice"),
        since=datetime.fromtimestamp(incident.opened_at, UTC) if incident else port.breaker.opened_at,
        error=incident.summary if incident else "",
        counts=counts,
        action=(t("problem.see_port"), f"{link('ports')}#port-{port.name}"),
    )


def _dropped_calls(now: Situation, t: Localizer) -> Iterator[Problem]:
    for drop in now.overview.dropped_calls:
        if _is_recent(drop.last_at, t):
            yield Problem(
                loses_work=True,
                title=t("problem.dropped", drop.count, name=drop.port),
                advice=t("problem.dropped_advice", step=drop.step, flow=drop.flow, time=t.relative(drop.last_at)),
                action=(t("problem.see_last"), link("runs", drop.last_run)) if drop.last_run else None,
            )


def _is_recent(moment: datetime, t: Localizer) -> bool:
    return t.now - moment < _DROPS_SHOWN_FOR


def _paused_flows(flows: Sequence[FlowView], t: Localizer) -> Iterator[Problem]:
    for flow in flows:
        if flow.paused:
            yield Problem(
                title=t("problem.flow_paused", name=flow.name),
                advice=t("flows.removed_text" if flow.removed else "problem.port_paused_advice"),
                counts=[(t("problem.paused", flow.waiting), link("flows", flow.name, "waiting"))],
                action=(t("problem.see_flow"), link("flows", flow.name)),
            )


def _delays(now: Situation, t: Localizer) -> Iterator[Problem]:
    if overdue := now.overview.overdue:
        counts = [(t("problem.overdue", overdue), link("overdue"))]
        yield Problem(title=t("problem.deadlines"), advice=t("problem.late_advice"), counts=counts)
