"""The manual's examples that need a run, a worker or a file of the reader's are given one."""

import asyncio
import json
import re
import shlex
import textwrap

import pytest

from tests.support.aws import StepFunctions
from tests.support.manual import blocks, command_lines
from tests.support.paths import ROOT
from tests.support.process import serving, write_project

DOCS = ROOT / "docs"
RUN_ID = r"\b(RUN_ID|RUN|ID|[0-9a-f]{22})\b"
PORTS = 'ports: {whatsapp: {adapter: log}, sheet: {adapter: csv}, ops: {adapter: log}, till: {adapter: "till:Till"}}'
ORDERS = """
    name: orders
    trigger: {adapter: webhook, verify: none}
    steps:
      hello: {call: whatsapp.send, with: {text: Hello}}
      price: {set: 20}
      row: {call: sheet.append, with: {tab: Orders, row: {Price: "{{ steps.price }}"}}}
      each: {set: "{{ steps.price / message.loaves }}"}
"""
INVOICES = "{name: invoices, trigger: {adapter: webhook, verify: none}, steps: {number: {call: till.next}}}"
TILL = """
from riel.ports import Adapter, Operation

class Till(Adapter):
    operations = {{"next": Operation()}}

    async def call(self, call):
{}
        return [token, number]
"""


@pytest.fixture(scope="module")
async def riel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    state_example = blocks(DOCS / "writing-an-adapter.md", "python")[2]
    (folder / "till.py").write_text(TILL.format(textwrap.indent(state_example, " " * 8)))
    (folder / "corrected.json").write_text('{"loaves": 2}')
    asks = blocks(DOCS / "approvals.md", "yaml")[0]
    async with serving(write_project(folder, PORTS, orders=ORDERS, invoices=INVOICES, asks=asks)) as riel:
        yield riel


@pytest.fixture(autouse=True)
def in_the_project(riel, monkeypatch):
    monkeypatch.chdir(riel.config.parent)


def commands_on_a_run(page):
    return [line for line in command_lines(DOCS / page) if re.search(RUN_ID, line)]


async def output_of(riel, line, run=""):
    done = await riel.command(*shlex.split(re.sub(RUN_ID, run, line), comments=True))
    assert done.code == 0, f"riel {line}\n{done.out}{done.err}"
    return done.out


@pytest.mark.parametrize("line", commands_on_a_run("runbook.md"))
async def test_each_command_of_the_runbook_works_on_a_dead_letter(riel, line):
    run = await riel.send("orders", {"loaves": 0})
    await riel.run_when(run, "parked")

    printed = await output_of(riel, line, run)

    assert run in printed
    if "--from" in line:
        assert "writes again: row (sheet.append)\n  stays as written: hello (whatsapp.send)\n" in printed
    if "--message" in line:
        await riel.run_when(run, "succeeded")


async def test_a_question_is_decided_by_command(riel):
    run = await riel.send("large-orders", {"loaves": 90, "customer": "Ana"})
    await riel.run_when(run, "waiting")

    await output_of(riel, *commands_on_a_run("approvals.md"), run)

    assert "Use the big oven" in json.dumps(await riel.run_when(run, "succeeded"))


async def test_a_deleted_row_is_sent_again(riel):
    run = await riel.send("orders", {"loaves": 2})
    await riel.run_when(run, "succeeded")
    sheet = riel.config.parent / "sheets/Orders.csv"
    *kept, deleted = sheet.read_text("utf-8").splitlines(keepends=True)
    sheet.write_text("".join(kept), "utf-8")

    assert "Resent 1 write." in await output_of(riel, *commands_on_a_run("reconcile.md"), run)
    assert sheet.read_text("utf-8").count(deleted) == 1


async def test_a_run_becomes_a_case_that_passes(riel):
    run = await riel.send("orders", {"loaves": 2})
    await riel.run_when(run, "succeeded")
    line, _, file = commands_on_a_run("testing.md")[0].partition(" > ")
    (case := riel.config.parent / file).parent.mkdir()

    case.write_text(await output_of(riel, line, run), "utf-8")

    assert "1 passed, 0 failed." in await output_of(riel, "test")


async def test_a_file_of_orders_is_sent(riel):
    (riel.config.parent / "orders.csv").write_text("customer,text\nAna,2 loaves\nLuis,1 cake\n")
    (line,) = [each for each in command_lines(DOCS / "triggers.md") if "orders.csv" in each]
    assert "2 read, 2 stored" in await output_of(riel, line)


async def test_an_adapters_state_goes_from_one_call_to_the_next(riel):
    runs = [await riel.run_when(await riel.send("invoices", {"n": n})) for n in range(2)]
    assert [run["steps"]["number"]["result"] for run in runs] == [[None, 1], [None, 2]]


@pytest.mark.usefixtures("no_other_aws")
async def test_the_worker_of_an_activity_does_its_task(riel):
    def bake(order):
        # The example's loop has no end, so the second task ends it.
        if (loaves := json.loads(order)["loaves"]) is None:
            raise EOFError
        return json.dumps({"baked": loaves})

    page, sfn = DOCS / "step-functions-api.md", StepFunctions(riel.url)
    (task,) = [json.loads(each) for each in blocks(page, "json") if ":activity:" in each]
    machine = await sfn.create("oven", {"StartAt": "Bake", "States": {"Bake": task}})
    worker = asyncio.ensure_future(
        asyncio.to_thread(exec, *blocks(page, "python"), {"client": sfn.client, "bake": bake})
    )

    assert await sfn.output(await sfn.start(machine, {"loaves": 2})) == {"baked": 2}

    await sfn.start(machine, {"loaves": None})
    with pytest.raises(EOFError):
        await worker
