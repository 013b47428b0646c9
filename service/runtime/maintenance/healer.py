"""Resumes parked runs without a person: one at a time to probe a port, and all of them once the port works."""

from collections.abc import Sequence
from contextlib import suppress

import anyio

from riel.ports.clock import Clock
from riel.ports.errors import RielError
from riel.ports.healing import HealingBacklog, HealingStore
from riel.ports.records import DeadLetter
from riel.ports.support.wakeup import Wakeup
from riel.service.core.breaker import CLOSED
from riel.service.core.events import StopHealing
from riel.service.core.healing import MAX_RETRYING, choose_probe, may_heal, may_probe, resume_of
from riel.service.runtime.listeners import TurnListeners
from riel.service.runtime.maintenance.pacing import paced
from riel.service.runtime.resilience.port_guard import PortGuard
from riel.service.runtime.resilience.port_guards import PortGuards
from riel.service.runtime.worker import Worker

_REPLICAS_AGREE_WITHIN = 600.0


class Healer:
    def __init__(
        self,
        worker: Worker,
        guards: PortGuards,
        store: HealingStore,
        clock: Clock,
        listeners: TurnListeners,
        look_every: float,
    ) -> None:
        self._worker = worker
        self._guards = guards
        self._clock = clock
        self._store = store
        self._look_every = look_every
        self._letters_changed = Wakeup()
        self._seen: dict[str, tuple[object, bool]] = {}
        """Each port's adapter, and whether its breaker was closed, at the last look."""
        self._policies: object = None
        self._configured_at = 0.0
        listeners.on_letters.append(lambda turn, before: self._letters_changed.set())

    async def run(self) -> None:
        while True:
            async with paced():
                guards = self._guards
                backlogs = await self._store.ports(guards.paused_flows)
                for port, guard in list(guards.ports.items()):
                    renewed = self._was_renewed(guard)
                    if port in backlogs and not guard.paused and (port in guards.policies):
                        await self._heal(guard, backlogs[port], renewed=renewed)
                if guards.policies is not self._policies:
                    self._policies, self._configured_at = guards.policies, self._clock()
                for port in backlogs:
                    if port not in guards.policies or not guards.policies[port].heal:
                        await self._leave_to_a_person(port)
            await self._letters_changed.wait(self._look_every if backlogs else self._look_every * 10)

    async def _leave_to_a_person(self, port: str) -> None:
        """Stops the healing of dead letters whose port is gone, or has had healing turned off."""
        before = self._clock()
        if self._store.shared:
            # A dead letter that is newer than this replica's config may be of a port that the others have just gained.
            before = max(self._configured_at, before - _REPLICAS_AGREE_WITHIN)
        for letter in await self._store.parked_before(port, self._guards.paused_flows, before, MAX_RETRYING):
            with suppress(RielError):
                await self._worker.apply(letter.run, StopHealing(letter.step))

    def _was_renewed(self, guard: PortGuard) -> bool:
        """A start, a reload or a reset of the breaker may have mended the port."""
        closed = guard.breaker.state == CLOSED
        adapter, was_closed = self._seen.get(guard.port, (None, True))
        self._seen[guard.port] = guard.adapter, closed
        return adapter is not guard.adapter or (closed and not was_closed)

    async def _heal(self, guard: PortGuard, backlog: HealingBacklog, *, renewed: bool) -> None:
        """Resumes the port's dead letters that are due. If none can go, resumes one as a probe."""
        now, breaker, paused = self._clock(), guard.breaker, self._guards.paused_flows
        if not may_heal(guard.policy, breaker, backlog, now):
            return
        worked_at = guard.worked_at
        due = await self._store.due(guard.port, paused, worked_at, now, MAX_RETRYING - backlog.retrying)
        if due and breaker.state == CLOSED:
            await self._resume(due, worked_at)
            return
        if may_probe(guard.policy, breaker, backlog, now, renewed=renewed):
            probes = await self._store.probes(guard.port, paused) or due
            if probe := choose_probe(probes, backlog, now, renewed=renewed):
                await self._resume([probe], worked_at=0.0)

    async def _resume(self, letters: Sequence[DeadLetter], worked_at: float) -> None:
        async def resume(letter: DeadLetter) -> None:
            # A person, or another replica, may have resumed the run first.
            with suppress(RielError):
                await self._worker.apply(letter.run, resume_of(letter, worked_at, self._clock()))

        async with anyio.create_task_group() as tasks:
            for letter in letters:
                tasks.start_soon(resume, letter)
