"""Child runs in the real service, on both databases."""

import json
from contextlib import asynccontextmanager

import pytest

from riel.adapters.store.upkeep import SqlUpkeep
from riel.ports.identity import Principal
from riel.ports.operations import LetterFilter, Resumption, RunFilter
from riel.ports.waits import StoredEvent
from riel.service.core.events import Discard
from riel.service.core.keys import hash_key
from riel.service.wiring.operations import operations_of
from riel.service.wiring.project import load_project
from riel.service.wiring.running import working
from riel.service.wiring.service import Overrides, open_service
from tests.support.process import eventually
from tests.support.stored_text import as_text
from tests.support.virtual import accept

PERSON = Principal("ana", "cli", "admin")
NAP = {"steps": {"nap": {"wait": "1h"}}}
DOUBLE = {"steps": {"twice": {"set": "{{ message.n * 2 }}"}}, "returns": "{{ steps.twice }}"}
PASS_ON = {"steps": {"bake": {"flow": "kitchen", "with": {"n": "{{ message.n }}"}}}}


class Project:
    def __init__(self, folder, database):
        self.config, self.database = folder / "riel.yaml", database

    def write(self, flows, **settings):
        listed = [{"name": name, **flow} for name, flow in flows.items()]
        self.config.write_text(json.dumps({"database": self.database, "flows": listed, **settings}))
        return load_project(self.config)

    @asynccontextmanager
    async def open(self):
        async with open_service(load_project(self.config), Overrides(look_every=0.1)) as self.service:
            self.operations = operations_of(self.service)
            yield self.service

    @asynccontextmanager
    async def serve(self, flows=None, **settings):
        if flows:
            self.write(flows, **settings)
        async with self.open() as service, working(service):
            yield service

    async def when(self, run, status, waiting_for=None):
        async def look():
            shown = await self.operations.run(run)
            kinds = {each.kind for each in shown.waiting_for}
            return shown.status == status and (waiting_for is None or waiting_for in kinds) and shown

        return await eventually(look)

    async def rows(self, query):
        return await self.service.database.read(lambda tx: tx.rows(query))


@pytest.fixture
def project(tmp_path, database_url):
    return Project(tmp_path, database_url)


async def test_a_thousand_children_run_from_one_loop_past_max_backlog(project):
    loop = {"for_each": "{{ message.all }}", "concurrency": 1000, "flow": "kitchen", "with": {"n": "{{ item }}"}}
    async with project.serve({"orders": {"steps": {"bake": loop}}, "kitchen": DOUBLE}, max_backlog=2) as service:
        run = await accept(service, "orders", all=list(range(1000)))
        assert await service.reader.wait_for(run, lambda state: state.head.outcome, 240) == "succeeded"
        shown = await project.operations.run(run)
        assert shown.steps["bake"].result == [n * 2 for n in range(1000)] and len(shown.children) == 1000


async def test_a_parked_child_keeps_its_version_through_a_reload_and_has_the_only_letter(project):
    async with project.serve({"orders": PASS_ON, "kitchen": DOUBLE}) as service:
        run = await accept(service, "orders", n=None)
        (child,) = (await project.when(run, "waiting", "child")).children
        assert (await project.when(child, "parked")).parent == run
        assert [letter.run for letter in (await project.operations.dead_letters(LetterFilter())).dead_letters] == [
            child
        ]

        await service.load(project.write({"orders": NAP}))
        await project.operations.resume(child, Resumption(message={"n": 4}), PERSON)
        assert (await project.when(run, "succeeded")).steps["bake"].result == 8


async def test_resuming_the_parent_resumes_its_failed_child(project):
    failing = DOUBLE | {"steps": {"twice": DOUBLE["steps"]["twice"] | {"on_error": "fail"}}}
    async with project.serve({"orders": PASS_ON, "kitchen": failing}) as service:
        run = await accept(service, "orders", n=None)
        await project.when(run, "parked")
        await project.operations.resume(run, Resumption(message={"n": 3}), PERSON)
        shown = await project.when(run, "succeeded")
        assert shown.steps["bake"].result == 6 and len(shown.children) == 1
        assert (await project.operations.dead_letters(LetterFilter())).dead_letters == []


async def test_a_cancellation_that_was_only_stored_reaches_every_descendant_after_a_start(project):
    orders = {"order_by": "{{ message.n }}", "steps": {"side": {"start": "oven"}, **PASS_ON["steps"]}}
    flows = {"orders": orders, "kitchen": {"steps": {"heat": {"flow": "oven"}}}, "oven": NAP}

    async def statuses():
        return [each.status for each in (await project.operations.runs(RunFilter())).runs]

    async def all_are(status):
        return await statuses() == [status] * 4

    async with project.serve(flows) as service:
        run = await accept(service, "orders", n=1)
        await eventually(lambda: all_are("waiting"))
    async with project.open() as service:
        await service.worker.apply(run, Discard())
        assert sorted(await statuses()) == ["discarded", "waiting", "waiting", "waiting"]
    async with project.serve():
        await eventually(lambda: all_are("discarded"))


async def test_a_child_that_another_run_created_is_joined_but_not_cancelled(project):
    kitchen = {
        "key": "{{ message.n }}",
        "steps": {"twice": {"set": "{{ message.x.y }}"}},
        "returns": "{{ steps.twice }}",
    }
    async with project.serve({"orders": PASS_ON, "kitchen": kitchen}) as service:
        shared = await accept(service, "kitchen", n=1)
        cancelled, patient = [await accept(service, "orders", n=1) for _ in range(2)]
        for run in (cancelled, patient):
            assert (await project.when(run, "waiting", "child")).children == [shared]
        await project.operations.cancel(cancelled, PERSON)
        assert await service.reader.wait_for(cancelled, lambda state: not state.intents or None, 60)
        await project.operations.resume(shared, Resumption(message={"x": {"y": 5}}), PERSON)
        for run in (patient, await accept(service, "orders", n=1)):
            assert (await project.when(run, "succeeded")).steps["bake"].result == 5


@pytest.mark.parametrize("through", ["order_by", "key"])
async def test_a_child_that_would_wait_for_its_own_ancestor_is_an_error(project, through):
    back = {"steps": {"back": {"flow": "orders", "when": "{{ true }}", "with": {"n": "{{ message.n }}"}}}}
    async with project.serve({"orders": PASS_ON | {through: "{{ message.n }}"}, "kitchen": back}) as service:
        (child,) = (await project.when(await accept(service, "orders", n=1), "waiting", "child")).children
        assert "a cycle of waits" in (await project.when(child, "parked")).dead_letters[0].reason
        assert len((await project.operations.runs(RunFilter(flow="orders"))).runs) == 1


async def test_only_the_run_that_closes_a_cycle_parks_though_its_parent_is_slower(project, monkeypatch):
    back = {"steps": {"back": {"flow": "orders", "when": "{{ true }}", "with": {"n": "{{ message.n }}"}}}}
    async with project.serve({"orders": PASS_ON | {"key": "{{ message.n }}"}, "kitchen": back}) as service:
        start_child = service.intake.start_child

        async def start_and_fall_behind(*arguments):
            receipt = await start_child(*arguments)
            await project.when(receipt.run, "parked")
            return receipt

        monkeypatch.setattr(service.intake, "start_child", start_and_fall_behind)
        parent = await accept(service, "orders", n=1)
        assert await service.reader.wait_for(parent, lambda run: run.waits or run.letters or None, 60)
        assert not (await project.when(parent, "waiting", "child")).dead_letters


async def test_two_runs_that_would_queue_behind_each_other_do_not_hang(project):
    def flow(other):
        call = {"flow": other, "when": "{{ message.first }}", "with": {"first": False}, "on_error": "ignore"}
        return {
            "order_by": "{{ 'all' }}",
            "steps": {"go": {"wait_for": {"event": "go", "key": "now", "within": "1h", "hold": True}}, "other": call},
        }

    async with project.serve({"a": flow("b"), "b": flow("a")}) as service:
        runs = [await accept(service, name, first=True) for name in "ab"]
        for run in runs:
            await project.when(run, "waiting", "event")
        await service.store.add_event(StoredEvent("go", hash_key("now"), None, service.clock()))
        steps = [(await project.when(run, "succeeded")).steps["other"] for run in runs]
        assert any(step.error and "a cycle of waits" in step.error.reason for step in steps)


async def test_a_confidential_parent_leaves_nothing_in_its_children_or_their_events(project):
    side = {"start": "kitchen", "with": {"n": "{{ message.n }}"}}
    lost = {"flow": "broken", "with": {"n": "{{ message.n }}"}, "on_error": "ignore"}
    orders = {"confidential": True, "steps": {"side": side, "lost": lost, **PASS_ON["steps"]}}
    broken = {"steps": {"sum": {"set": "{{ message.n + 1 }}", "on_error": "fail"}}}
    flows = {"orders": orders, "kitchen": DOUBLE | {"order_by": "{{ message.n }}"}, "broken": broken}
    async with project.serve(flows) as service:
        shown = await project.when(await accept(service, "orders", n="a secret cake"), "succeeded")
        for run in (*shown.children, shown.id):
            assert await service.reader.wait_for(run, lambda state: state.record.erased_at, 60)
        tables = ("runs", "journal", "events", "children", "dead_letters")
        stored = [as_text(await project.rows(f"SELECT * FROM {table}")) for table in tables]
        assert len(shown.children) == 3 and "secret" not in str(stored)


@pytest.mark.parametrize("kind", ["flow", "start"])
async def test_a_child_takes_a_reply_that_is_sent_to_its_root(project, kind):
    orders = {"order_by": "{{ message.sender }}", "steps": {"talk": {kind: "chat"}}}
    chat = {"steps": {"day": {"wait_for": {"reply": True, "within": "1h"}}}}
    async with project.serve({"orders": orders, "chat": chat}) as service:
        run = await accept(service, "orders", sender="ana")
        (child,) = (await project.when(run, *(("waiting", "child") if kind == "flow" else ("succeeded",)))).children
        await project.when(child, "waiting", "reply")
        await accept(service, "orders", sender="ana", day="Monday")
        assert (await project.when(child, "succeeded")).steps["day"].result["day"] == "Monday"
        assert len((await project.operations.runs(RunFilter(flow="orders"))).runs) == 1


async def test_a_message_that_a_started_child_does_not_take_gets_its_own_run(project):
    orders = {"order_by": "{{ message.sender }}", "steps": {"talk": {"start": "chat", "when": "{{ message.new }}"}}}
    chat = {"steps": {"day": {"wait_for": {"reply": "{{ reply.day != '' }}", "within": "1h"}}}}
    async with project.serve({"orders": orders, "chat": chat}) as service:
        (child,) = (await project.when(await accept(service, "orders", sender="ana", new=True), "succeeded")).children
        await project.when(child, "waiting", "reply")
        await project.when(await accept(service, "orders", sender="ana", new=False), "succeeded")
        await project.when(child, "waiting", "reply")


async def test_retention_removes_the_links_and_events_of_a_parent(project):
    async with project.serve({"orders": PASS_ON, "kitchen": DOUBLE}) as service:
        await project.when(await accept(service, "orders", n=1), "succeeded")
        assert await project.rows("SELECT 1 FROM children") and await project.rows("SELECT 1 FROM events")
        upkeep = SqlUpkeep(service.database)
        await upkeep.roll_up(1)
        assert await upkeep.prune(service.clock() + 1, service.clock()) == 2
        assert await project.rows("SELECT 1 FROM children UNION SELECT 1 FROM events") == []
