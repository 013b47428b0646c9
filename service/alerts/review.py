"""Turns outbox events into incidents, and incidents into few alerts. This module does no I/O."""

import math
from collections.abc import Iterator, Mapping

import msgspec
from msgspec.structs import replace

from riel.ports.alerts import AlertSnapshot
from riel.ports.errors import PORT_FAULTS
from riel.ports.incidents import DropCount, Incident, Subject
from riel.ports.records import OutboxEvent
from riel.service.alerts.state import Alert, AlertState, Notice
from riel.service.alerts.wording import NOTICES, Wording

_DAY = 86400.0
_FIRST_FOLLOW_UP_AFTER = 60.0
_QUIET_PERIOD = 60.0
"""An incident ends only after this many seconds without an event, so that one outage is not reported as several."""
_BACKLOG_QUIET_PERIOD = 90.0
_SOURCE_QUIET_PERIOD = 300.0
"""A failing source reports itself more often than this. After a restart, nothing reports that it works again."""
_STUCK_QUIET_PERIOD = 900.0
"""This period is longer than the time for which the worker sets aside a run that cannot be worked on."""
_MAX_EXAMPLES = 5
_OUTAGE_CAUSES = {"errors", "breaker", "parked"}
"""These causes follow from each other, so the first alert about a port speaks for all of them."""


class PortState(msgspec.Struct, frozen=True):
    """The state of a port's breaker, and the time at which the port last worked."""

    closed: bool
    worked_at: float
    breaker_reset: float


class Conditions(msgspec.Struct, frozen=True, kw_only=True):
    """What a review needs to know beside the store's snapshot."""

    now: float
    ports: Mapping[str, PortState]
    late_margin: Mapping[str, float]
    """For each flow, the number of seconds before its deadline at which a run is called late."""
    paused_queues: frozenset[str]
    """The wait queues of the paused flows and ports, named `flow NAME` or `port NAME`."""
    low_disk: str | None
    """The text for an alert while the disk is nearly full."""
    max_backlog: int
    remind_after: float
    digest_due: float | None
    """The latest time at which a digest was to be sent."""


class AlertReview:
    """One pass over a snapshot. `alerts` updates the given `AlertState` in place, and returns the alerts to send."""

    def __init__(self, state: AlertState, snapshot: AlertSnapshot, conditions: Conditions, wording: Wording) -> None:
        self._state = state
        self._snapshot = snapshot
        self._conditions = conditions
        self._now = conditions.now
        self._wording = wording

    def alerts(self) -> list[Alert]:
        for event in self._snapshot.streaks:
            self._attribute(event, "errors", on_port=event.error_kind in PORT_FAULTS)
        # Late runs come last, so that they are put down to an outage that shows in the same review.
        for event in sorted(self._snapshot.events.values(), key=lambda event: event.kind == "late"):
            self._apply(event)
        if self._conditions.low_disk:
            self._add_cause("disk", "", "full", OutboxEvent("", self._now, summary=self._conditions.low_disk))
        return [*self._end_incidents(), *self._incident_alerts(), *self._notice_alerts(), *self._digest()]

    def _apply(self, event: OutboxEvent) -> None:
        match event.kind:
            case "breaker_opened":
                self._attribute(event, "breaker", on_port=True)
            case "config_error":
                self._attribute(event, "config", on_port=True)
            case "parked" | "failed":
                self._apply_dead_letter(event)
            case "late":
                self._apply_late(event)
            case "stuck":
                self._attribute(event, "stuck", on_port=False)
            case "backlog_full":
                self._add_cause("backlog", "", "full", event)
            case "source_failing":
                self._add_cause("source", event.flow or "", "failing", event)
            case "source_works" if incident := self._find("source", event.flow or ""):
                incident.causes = []
            case "dropped":
                self._count_drop(event)
            case kind if kind in NOTICES:
                self._add_to_notice(event)

    def _apply_dead_letter(self, event: OutboxEvent) -> None:
        """Puts a dead letter down to its port if it heals or is part of an open outage, and otherwise to its flow."""
        letter = self._snapshot.dead_letters.get(event.dead_letter or "")
        parked_by_port = event.kind == "parked" and letter is not None and letter.failure.kind in PORT_FAULTS
        if letter is not None and letter.heals:
            self._attribute(event, "parked", on_port=True)
        elif parked_by_port and event.port in self._conditions.ports and self._find("port", event.port or ""):
            self._attribute(event, "needs_a_person", on_port=True)
        else:
            self._attribute(event, event.kind, on_port=False).news += 1

    def _apply_late(self, event: OutboxEvent) -> None:
        for incident in self._state.incidents:
            if incident.subject == "port" and event.flow in incident.flows and self._is_holding_runs(incident):
                incident.causes = _with_cause(incident.causes, "late")
                return
        self._attribute(event, "late", on_port=False).news += 1

    def _is_holding_runs(self, incident: Incident) -> bool:
        return self._now - incident.troubled_at < _QUIET_PERIOD or bool(self._runs_blocked_by(incident.name))

    def _attribute(self, event: OutboxEvent, cause: str, *, on_port: bool) -> Incident:
        """Adds the cause to the incident of the event's port, or to that of its flow."""
        if on_port and event.port:
            return self._add_cause("port", event.port, cause, event)
        return self._add_cause("flow", event.flow or "", cause, event)

    def _add_cause(self, subject: Subject, name: str, cause: str, event: OutboxEvent) -> Incident:
        incident = self._find(subject, name) or self._open(subject, name, event.at)
        incident.causes = _with_cause(incident.causes, cause)
        incident.troubled_at = max(incident.troubled_at, event.at)
        if event.summary:
            incident.summary = (_step_prefix(event) if subject == "flow" else "") + event.summary
        # A flow's alert links to the first run since the last alert. Other incidents keep their first run.
        if not incident.run or (subject == "flow" and not incident.news):
            incident.run = event.run
        users = self._wording.flows_using(name) if subject == "port" else ()
        incident.flows = sorted({*incident.flows, *users, *filter(None, [event.flow])})
        return incident

    def _find(self, subject: Subject, name: str) -> Incident | None:
        return next((each for each in self._state.incidents if (each.subject, each.name) == (subject, name)), None)

    def _open(self, subject: Subject, name: str, at: float) -> Incident:
        incident = Incident(id=f"{subject}-{name}-{at:.0f}", subject=subject, name=name, opened_at=at, troubled_at=at)
        self._state.incidents.append(incident)
        return incident

    def _count_drop(self, event: OutboxEvent) -> None:
        """Counts a dropped call. The count is exact, because the commit that stores it also deletes the event."""
        where = event.flow or "", event.step or "", event.port or ""
        drop = next((each for each in self._state.drops if (each.flow, each.step, each.port) == where), None)
        if drop is None:
            self._state.drops.append(drop := DropCount(flow=where[0], step=where[1], port=where[2]))
        drop.count += 1
        drop.since_digest += 1
        drop.last_at, drop.last_run = event.at, event.run
        self._add_to_notice(replace(event, port=None, summary=_step_prefix(event) + event.summary))

    def _add_to_notice(self, event: OutboxEvent) -> None:
        about = event.kind, event.port or event.flow or ""
        notice = next((each for each in self._state.notices if (each.kind, each.name) == about), None)
        if notice is None:
            self._state.notices.append(notice := Notice(kind=about[0], name=about[1]))
        notice.untold += 1
        notice.examples = [*notice.examples, (event.summary, event.run)][:_MAX_EXAMPLES]

    def _end_incidents(self) -> Iterator[Alert]:
        # Ports come first, because the dead letters that an outage leaves for a person pass to their flow.
        for incident in sorted(self._state.incidents, key=lambda incident: incident.subject != "port"):
            self._update_counts(incident)
            if incident.alerted_at is None or not self._is_over(incident):
                continue
            self._state.incidents.remove(incident)
            port = self._conditions.ports.get(incident.name)
            if incident.subject != "port" or (port and port.worked_at > incident.troubled_at):
                yield self._wording.all_clear(incident, self._now)
            for letters in self._snapshot.letter_counts if incident.subject == "port" else ():
                if letters.port == incident.name and not self._find("flow", letters.flow):
                    self._pass_to_flow(letters.flow, incident)

    def _pass_to_flow(self, flow: str, outage: Incident) -> None:
        """Opens a flow's incident for the dead letters that an outage left, marked as already alerted."""
        incident = self._add_cause(
            "flow", flow, "parked", OutboxEvent("parked", self._now, flow, summary=outage.summary)
        )
        incident.told, incident.alerts, incident.alerted_at = ["parked"], 1, self._now
        self._update_counts(incident)

    def _update_counts(self, incident: Incident) -> None:
        snapshot, subject, name = self._snapshot, incident.subject, incident.name
        incident.need_a_person = sum(
            letters.total
            for letters in snapshot.letter_counts
            if not letters.heals and (subject, name) in (("port", letters.port), ("flow", letters.flow))
        )
        delayed = sum(snapshot.delayed.get(flow, 0) for flow in incident.flows)
        if subject == "backlog":
            incident.waiting = snapshot.unfinished
        elif subject == "port" and self._shares_flows_with_an_outage(incident):
            incident.waiting = self._runs_blocked_by(name)
        else:
            incident.waiting = max(delayed, self._paused_runs(incident))

    def _shares_flows_with_an_outage(self, incident: Incident) -> bool:
        """Two failing ports of one flow must not each claim all of the flow's delayed runs."""
        others = (each for each in self._state.incidents if each.subject == "port" and each is not incident)
        return any({*other.flows} & {*incident.flows} and self._is_holding_runs(other) for other in others)

    def _paused_runs(self, incident: Incident) -> int:
        """Counts the runs that a pause holds up. The snapshot's `delayed` misses them, as they have met no error."""

        def affects_its_flows(queue: str) -> bool:
            what, _, name = queue.partition(" ")
            return not {*incident.flows}.isdisjoint([name] if what == "flow" else self._wording.flows_using(name))

        queues = filter(affects_its_flows, self._conditions.paused_queues)
        return sum(self._snapshot.queue_lengths.get(queue, 0) for queue in queues)

    def _runs_blocked_by(self, port: str) -> int:
        """Counts the runs that wait for a port that does not work. A queue at a working port does not count."""
        state = self._conditions.ports.get(port)
        healing = sum(
            letters.total for letters in self._snapshot.letter_counts if letters.heals and letters.port == port
        )
        return healing + (0 if state is None or state.closed else self._snapshot.queue_lengths.get(f"port {port}", 0))

    def _is_over(self, incident: Incident) -> bool:
        conditions, quiet_for = self._conditions, self._since(incident.troubled_at)
        if incident.subject == "disk":
            return quiet_for >= _QUIET_PERIOD
        if incident.subject == "source":
            return not incident.causes or quiet_for >= _SOURCE_QUIET_PERIOD
        if incident.subject == "backlog":
            return quiet_for >= _BACKLOG_QUIET_PERIOD and self._snapshot.unfinished < conditions.max_backlog
        if incident.subject == "port":
            port = conditions.ports.get(incident.name)
            if self._runs_blocked_by(incident.name):
                return False
            if port is None or quiet_for >= _DAY:
                return True
            worked = port.closed and port.worked_at > incident.troubled_at
            return worked and quiet_for >= min(port.breaker_reset, _QUIET_PERIOD)
        deadline = self._snapshot.earliest_deadline.get(incident.name)
        late = deadline is not None and deadline - conditions.late_margin.get(incident.name, 0.0) <= self._now
        settled = quiet_for >= (_STUCK_QUIET_PERIOD if "stuck" in incident.causes else _QUIET_PERIOD)
        return settled and not incident.need_a_person and not (late and "late" in incident.causes)

    def _incident_alerts(self) -> Iterator[Alert]:
        for incident in self._state.incidents:
            if self._has_news(incident):
                yield self._wording.incident(incident)
            elif self._needs_reminder(incident):
                yield self._wording.incident(incident, reminder=True)
            else:
                continue
            incident.told, incident.news = list(incident.causes), 0
            incident.alerts, incident.alerted_at = incident.alerts + 1, self._now

    def _has_news(self, incident: Incident) -> bool:
        """Whether the incident is new, has a new cause that matters, or has hit more runs and is due a follow-up."""
        if incident.alerted_at is None:
            return True
        implied = _OUTAGE_CAUSES if incident.subject == "port" else {"errors"}
        if set(incident.causes) - set(incident.told) - implied:
            return True
        return bool(incident.news) and self._since(incident.alerted_at) >= self._follow_up_pause(incident.alerts)

    def _needs_reminder(self, incident: Incident) -> bool:
        """Whether a reminder is due. The pause grows with the incident's age, up to a day."""
        if not (incident.waiting or incident.need_a_person or incident.subject in ("disk", "source")):
            return False
        age = (incident.alerted_at or self._now) - incident.opened_at
        return self._since(incident.alerted_at) >= max(self._conditions.remind_after, min(age, _DAY))

    def _since(self, moment: float | None) -> float:
        """Returns the seconds since `moment`, without a sign, so that a clock set back cannot silence alerts."""
        return math.inf if moment is None else abs(self._now - moment)

    def _notice_alerts(self) -> Iterator[Alert]:
        for notice in list(self._state.notices):
            since = self._since(notice.alerted_at)
            # A flow's author chose to drop calls, so a reminder once a day is enough.
            pause = _DAY if notice.kind == "dropped" else self._follow_up_pause(notice.alerts)
            if notice.untold and since >= pause:
                yield self._wording.notice(notice)
                notice.untold, notice.examples = 0, []
                notice.alerts, notice.alerted_at = notice.alerts + 1, self._now
            elif not notice.untold and since >= 2 * pause:
                self._state.notices.remove(notice)

    def _follow_up_pause(self, alerts: int) -> float:
        return min(_FIRST_FOLLOW_UP_AFTER * 4.0 ** min(alerts - 1, 10), self._conditions.remind_after)

    def _digest(self) -> Iterator[Alert]:
        state, due = self._state, self._conditions.digest_due
        if due is None or (state.digested_at is not None and state.digested_at >= due):
            return
        is_first_start, state.digested_at = state.digested_at is None, due
        lengths = self._snapshot.queue_lengths.items()
        paused = {queue: length for queue, length in lengths if queue in self._conditions.paused_queues}
        if is_first_start:
            return
        drops = [drop for drop in state.drops if drop.since_digest]
        if state.incidents or paused or drops:
            yield self._wording.digest(state.incidents, paused, drops)
        for drop in drops:
            drop.since_digest = 0


def _step_prefix(event: OutboxEvent) -> str:
    if not event.step:
        return ""
    return f"step {event.step} on port {event.port}: " if event.port else f"step {event.step}: "


def _with_cause(causes: list[str], cause: str) -> list[str]:
    return causes if cause in causes else [*causes, cause]
