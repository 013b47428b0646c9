"""Plays one seed: customers order, services fail, Riel crashes, and an operator resumes what is parked."""

import asyncio
import os
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random
from unittest.mock import patch

import anyio
import msgspec

from riel.adapters.store.database import committing
from riel.adapters.store.runs import load_run
from riel.adapters.testing.virtual_time import virtual_clock
from riel.ports.errors import RielError
from riel.ports.intake import Delivery
from riel.ports.records import DeadLetter
from riel.service.core.events import Resume
from riel.service.core.keys import hash_key
from riel.service.core.run import Run
from riel.service.runtime.pacer import Processor
from riel.service.wiring import alerts
from riel.service.wiring.project import load_project
from riel.service.wiring.running import working
from riel.service.wiring.service import Overrides, open_service
from tests.deterministic.database import FaultyBackend, new_database
from tests.deterministic.loop import run_without_sockets
from tests.deterministic.remotes import Remote, current_process

_POLICIES = (
    {},
    {"RETRY_FOR": "20s"},
    {"RETRY_FOR": "1m", "BREAKER_FAILURES": "2", "CONCURRENCY": "1"},
    {"RATE_LIMIT": "6/min", "BUDGET": "2/5m"},
)
_ORDERS_COME_FOR = 300.0
_FAULTS_LAST = 600.0
_OPERATOR_LOOKS_EVERY = 400.0
_GIVE_UP_AFTER = 12 * 3600.0


@cache
def _project(config, policy):
    with patch.dict(os.environ, _POLICIES[policy]):
        return load_project(Path(__file__).with_name(config))


@dataclass
class Order:
    message: dict
    runs: set = field(default_factory=set)
    """The runs that the order's acknowledgements named."""


def erratic_processor(random):
    """Makes some work look slow, so that turns yield, queue and are retaken at points that the seed chooses."""
    spent, chance = 0.0, random.choice([0, 0, 0.02, 0.2])

    def stopwatch():
        nonlocal spent
        if random.random() < chance:
            spent += random.choice([0.005, 0.02, 0.2])
        return spent

    async def run_in_thread(work):
        await anyio.sleep(random.random() / 10)
        return work()

    return Processor(stopwatch, stopwatch, run_in_thread)


class Process:
    """One Riel process, from its start to its crash."""

    def __init__(self, scenario):
        self.scenario, self.remotes = scenario, scenario.remotes
        self.scope = anyio.CancelScope()
        self.requests = set()

    def crash(self):
        if not self.scope.cancel_called:
            # The hung commit of a process that failed to start can reach a boundary while the next process serves.
            if self is self.scenario.process:
                self.scenario.service = None
            self.scenario.crashes += 1
            self.scope.cancel()
            for request in self.requests:
                request.cancel()

    async def at_boundary(self, number):
        if self.scenario.crashes_at(number):
            self.crash()
        await self._halt_if_dead()

    async def before_write(self, remote, calls):
        await self._halt_if_dead()
        for call in calls:
            self.scenario.check_write(remote, call)

    def met_unknown_error(self, remote, calls):
        self.scenario.unknown_errors += [(self, remote, call.key) for call in calls]

    async def _halt_if_dead(self):
        if self.scope.cancel_called:
            await anyio.sleep_forever()


class Scenario:
    config = "riel.yaml"
    needs = {"rows": "remember", "confirm": "rows", "kitchen": "rows", "welcome": "confirm"}

    def __init__(self, seed, crash_at=None):
        """With `crash_at`, the only crash is at that commit boundary."""
        self.random = random = Random(seed)
        self.project = _project(self.config, random.randrange(len(_POLICIES)))
        self.database = new_database()
        failure_rate = random.choice((0.0, 0.05, 0.2, 0.4))
        self.remotes = {
            name: Remote(name, Random(random.random()), 0.0 if name == "notices" else failure_rate)
            for name in ("sheet", "whatsapp", "kitchen", "notices", "pager")
        }
        self.orders = [
            Order({"id": f"m{n}", "customer": f"c{random.randrange(4)}", "items": list(range(random.randint(1, 3)))})
            for n in range(random.randint(2, 8))
        ]
        self._crash_rate = random.choice((0.0, 0.005, 0.02, 0.08))
        self._crash_at = crash_at
        self.service = self.process = None
        self.crashes = 0
        self.downtimes = []
        """The stretches of time in which Riel was down."""
        self.unknown_errors = []
        self.parked = {}
        """Each dead letter that the operator found, by its id."""
        self.live_violations = []
        """The violations that can only be seen as they happen."""
        self.verdicts = Counter()

    def play(self):
        run_without_sockets(self._play())
        return self

    @property
    def hindrances(self):
        """The stretches of time in which Riel was down, or its store was full or hung."""
        return self.downtimes + self.database.full + self.database.hung

    def stored(self, run_id):
        stored = self.database.read(lambda tx: load_run(tx, run_id))
        if stored is None:
            return None
        run = Run(stored.record)
        run.replay(stored.journal)
        return run

    def rows(self, query):
        return self.database.connection.execute(query).fetchall()

    def crashes_at(self, boundary):
        if self._crash_at is not None:
            return boundary == self._crash_at
        return virtual_clock() < self.live_violations_end_at and self.random.random() < self._crash_rate

    def check_write(self, remote, call):
        """Checks, as a write leaves, that what is on disk allows the write."""
        if remote.name == "pager":
            return
        run = self.stored(call.run)
        intent = run and next((each for each in run.intents.values() if each.key == call.key), None)
        if not intent or run.progress[intent.id].state != "sending":
            self.live_violations.append(f"acted in doubt: {call.key} was sent before its intent was on disk")
            return
        need = self.needs.get(intent.step.partition("[")[0])
        if need and self.project.flows[run.record.flow].program.decider.steps(run)[need].status != "ok":
            self.live_violations.append(
                f"acted in doubt: {intent.step} started before the success of {need} was on disk"
            )
        # After a crash Riel may never have heard of the error.
        if (self.process, remote, call.key) in self.unknown_errors:
            self.live_violations.append(f"acted in doubt: {call.key} was retried after an unknown error")

    async def _play(self):
        self.began = now = virtual_clock()
        self.live_violations_end_at = now + _FAULTS_LAST
        for name, remote in self.remotes.items():
            if name != "notices":
                remote.plan_outages(now, self.live_violations_end_at)
        self.database.hang_rate = self.random.choice((0.0, 0.0, 0.01, 0.05))
        self.database.hangs_until = self.live_violations_end_at
        if self.random.random() < 0.2:
            began = self.random.uniform(now, now + _ORDERS_COME_FOR)
            self.database.full.append((began, began + self.random.uniform(1, 60)))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._supervise)
            tasks.start_soon(self._crash_at_random_times)
            with anyio.move_on_after(_GIVE_UP_AFTER):
                await self.act()
            tasks.cancel_scope.cancel()

    async def act(self):
        """Does what the people do."""
        async with anyio.create_task_group() as senders:
            burst = self.random.choice((0.05, 5.0, _ORDERS_COME_FOR))
            for order in self.orders:
                for _ in range(self.random.choice((1, 1, 2, 3))):
                    senders.start_soon(self._deliver, order, self.random.uniform(0, burst))
        await self.operate()

    async def _supervise(self):
        """Starts Riel, and starts it again after each crash."""
        while True:
            self.process = process = Process(self)
            current_process.set(process)
            backend = FaultyBackend(self.database, self.random, process.at_boundary)
            overrides = Overrides(
                clock=virtual_clock,
                random=Random(self.random.random()),
                database=lambda: committing(backend),  # noqa: B023
                look_every=30.0,
                processor=erratic_processor(Random(self.random.random())),
            )
            with process.scope, suppress(RielError):
                async with open_service(self.project, overrides) as service:
                    alerts.install(service)
                    async with working(service):
                        self.service = None if process.scope.cancel_called else service
                        await anyio.sleep_forever()
            stopped_at = virtual_clock()
            await anyio.sleep(self.random.choice((0.1, 1.0, 1.0, 10.0, 300.0)))
            self.downtimes.append((stopped_at, virtual_clock()))

    async def _crash_at_random_times(self):
        """Crashes between commits too, while calls are in flight."""
        while self._crash_rate and self._crash_at is None and virtual_clock() < self.live_violations_end_at:
            await anyio.sleep(self.random.expovariate(self._crash_rate / 2))
            if self.service is not None and virtual_clock() < self.live_violations_end_at:
                self.process.crash()

    async def _request(self, ask):
        """Returns a request's result, or None if the request is refused or Riel dies under it."""
        if self.service is None:
            return None
        request = asyncio.ensure_future(ask(self.service))
        self.process.requests.add(request)
        await asyncio.wait([request])
        with suppress(RielError):
            return None if request.cancelled() else request.result()
        return None

    async def insist(self, ask, after):
        """Makes a request after a pause, and again until Riel answers."""
        await anyio.sleep(after)
        while (answer := await self._request(ask)) is None:
            await anyio.sleep(self.random.uniform(1, 30))
        return answer

    async def _deliver(self, order, after):
        receipt = await self.insist(lambda service: service.intake.accept("orders", Delivery(order.message)), after)
        order.runs.add(receipt.run)

    async def operate(self):
        """Resumes the dead letters that do not heal by themselves, until nothing is left to do."""
        quiet = False
        while True:
            await anyio.sleep(_OPERATOR_LOOKS_EVERY)
            for (text,) in self.rows("SELECT letter FROM dead_letters WHERE status = 'open' ORDER BY id"):
                letter = msgspec.json.decode(text, type=DeadLetter)
                self.parked.setdefault(letter.id, letter)
                if not letter.heals:
                    await self._resume(letter)
            was_quiet = quiet
            busy = self.rows("SELECT 1 FROM runs WHERE ended_at IS NULL OR wake_at IS NOT NULL OR owner IS NOT NULL")
            outages = [ended for remote in self.remotes.values() for _, ended, _ in remote.outages]
            quiet = (
                not busy and self.service is not None and virtual_clock() > max([self.live_violations_end_at, *outages])
            )
            if quiet and was_quiet:
                return

    async def _resume(self, letter):
        verdict = None
        if letter.doubt == "unknown":
            verdict = "landed" if self.remotes[letter.port].count(letter.effect_key) else "resend"
            self.verdicts[verdict] += 1
        # Resuming a parent's step resumes its child too, whose key is the hash of that step's effect key.
        child = hash_key(f"{self.stored(letter.run).record.key}:{letter.flow}:{letter.step}")
        self.unknown_errors = [
            each for each in self.unknown_errors if each[2] != letter.effect_key and not each[2].startswith(child)
        ]
        await self._request(lambda service: service.worker.apply(letter.run, Resume(letter.step, verdict)))


def writes_by(remote, *names):
    """Returns when each combination of these arguments was written."""
    times = defaultdict(list)
    for at, _, args in remote.writes:
        times[tuple(args.get(name) for name in names)].append(at)
    return times
