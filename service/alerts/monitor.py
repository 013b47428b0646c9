"""Reviews the outbox whenever it may have new events, and stores the outcome in one transaction."""

import copy
import logging
import shutil
from collections.abc import Callable
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import msgspec

from riel.ports.alerts import ALERTS, Outbox
from riel.ports.clock import Clock
from riel.ports.support.wakeup import Wakeup
from riel.service.alerts.letter_copier import copies_to_make
from riel.service.alerts.review import AlertReview, Conditions, PortState
from riel.service.alerts.state import AlertState
from riel.service.alerts.wording import Wording
from riel.service.core.breaker import CLOSED
from riel.service.project.model import Project
from riel.service.runtime.listeners import TurnListeners
from riel.service.runtime.maintenance.pacing import paced
from riel.service.runtime.resilience.port_guards import PortGuards
from riel.service.runtime.versions import Versions

log = logging.getLogger("riel.alerts")


class AlertMonitor:
    """The duty that runs each `AlertReview`. `on_messages` is called when a review has stored messages to deliver."""

    def __init__(
        self,
        project: Callable[[], Project],
        guards: PortGuards,
        versions: Versions,
        clock: Clock,
        listeners: TurnListeners,
        outbox: Outbox,
        on_messages: Callable[[], None],
    ) -> None:
        self._project = project
        self._guards = guards
        self._versions = versions
        self._clock = clock
        self._outbox = outbox
        self._on_messages = on_messages
        self._wakeup = Wakeup()
        self._digested_at: float | None = None
        listeners.on_outbox_events.append(lambda turn, before: self._wakeup.set())

    async def run(self, look_every: float) -> None:
        while True:
            async with paced():
                await self._review()
            await self._wakeup.wait(look_every)

    async def _review(self) -> None:
        project = self._project()
        conditions = self._conditions(project)
        due = conditions.digest_due
        always_count = bool(conditions.low_disk) or (due is not None and (self._digested_at or 0.0) < due)
        snapshot = await self._outbox.snapshot(project.settings.alerts.consecutive_failures, always_count=always_count)
        stored = msgspec.convert(snapshot.state or {}, AlertState)
        state = copy.deepcopy(stored)
        alerts = AlertReview(state, snapshot, conditions, Wording(project)).alerts()
        if snapshot.events or state != stored:
            state.revision += 1
            messages = [*((ALERTS, alert) for alert in alerts), *copies_to_make(project, snapshot)]
            if not await self._outbox.commit_review(snapshot, state, messages, conditions.now):
                return
            for alert in alerts:
                log.warning("alert: %s. %s", alert.title, alert.text.replace("\n", " "))
            if messages:
                self._on_messages()
            if snapshot.events:
                self._wakeup.set()  # A snapshot holds a limited number of events, so more may be waiting.
        self._digested_at = state.digested_at

    def _conditions(self, project: Project) -> Conditions:
        guards, settings, now = self._guards, project.settings, self._clock()
        ports = {name: guards.ports[name] for name in guards.policies}
        slas = {name: program.sla for name, program in self._versions.newest.items()}
        paused_flows = [f"flow {name}" for name in guards.paused_flows]
        paused_ports = [guard.queue.name for guard in ports.values() if guard.paused]
        return Conditions(
            now=now,
            ports={
                name: PortState(guard.breaker.state == CLOSED, guard.worked_at, guard.policy.breaker_reset)
                for name, guard in ports.items()
            },
            late_margin={name: sla.within - sla.warn_after for name, sla in slas.items() if sla},
            paused_queues=frozenset(paused_flows + paused_ports),
            low_disk=_low_disk(project),
            max_backlog=settings.max_backlog,
            remind_after=settings.alerts.remind_after,
            digest_due=_last_digest_time(project, now),
        )


def _low_disk(project: Project) -> str | None:
    """Returns the text for an alert if the disk that holds the SQLite file is nearly full."""
    settings = project.settings
    if settings.sqlite_path is None:
        return None
    free = shutil.disk_usage(settings.sqlite_path.parent).free
    return f"{free / 1e6:,.0f} MB are free beside the database" if free < settings.alerts.min_free_disk else None


def _last_digest_time(project: Project, now: float) -> float | None:
    at, zone = project.settings.alerts.digest_time, ZoneInfo(project.settings.timezone)
    if at is None:
        return None
    today = datetime.fromtimestamp(now, zone).date()
    times = (datetime.combine(today - timedelta(days), at, zone).timestamp() for days in range(3))
    return next(time for time in times if time <= now)
