"""The hooks, the scheduler and `riel send`, on the real process."""

import asyncio
import json
import signal

import pytest
from click.testing import CliRunner

from riel.adapters.testing import HttpEmulator
from riel.service.cli.main import main
from tests.support.process import eventually, serving, write_project

PORTS = """
    ports:
      sink: {adapter: http, base_url: "${SINK}"}
"""
FLOW = """
    name: notes
    trigger: {adapter: webhook, verify: none, when: "{{ message.text | default('') != 'spam' }}"}
    key: "{{ message.id }}"
    order_by: all
    steps:
      post: {call: sink.post, with: {path: /notes, json: {id: "{{ message.id }}", text: "{{ message.text }}"}}}
"""
TICKS = """
    name: notes
    trigger: {adapter: schedule, cron: "* * * * * *"}
    steps:
      post: {call: sink.post, with: {path: /ticks, json: "{{ message }}"}}
"""


@pytest.fixture
async def sink():
    async with HttpEmulator() as emulator:
        yield emulator


async def test_bad_deliveries_get_a_4xx_and_a_message_that_fails_later_is_parked(tmp_path, sink):
    async with serving(write_project(tmp_path, PORTS, notes=FLOW), {"SINK": sink.url}) as riel:
        for body, expected, cause in [
            ('{"id": ', 400, "not valid JSON"),
            ('{"text": "no id"}', 400, "message.id"),
            ('{"id": " "}', 400, "blank"),
            ("[1]", 400, "key"),
            ('{"id":' * 1000 + "1" + "}" * 1000, 400, "nested"),
            (" " * (2**20 + 1), 413, "limit"),
        ]:
            status, reply = await riel.request("POST", "/hooks/notes", data=chunks(body))
            assert (status, cause in reply["error"]) == (expected, True), reply
        for headers in ({"Content-Encoding": "gzip"}, {"Content-Length": "many"}):
            reader, writer = await asyncio.open_connection(*riel.env["RIEL_LISTEN"].split(":"))
            lines = "".join(f"{name}: {value}\r\n" for name, value in ({"Content-Length": 4} | headers).items())
            writer.write(f"POST /hooks/notes HTTP/1.1\r\nHost: riel\r\n{lines}\r\njunk".encode())
            assert b" 400 " in await reader.readline()
            writer.close()
        await riel.send("notes", {"id": 1, "text": "fine"})
        assert (await riel.run_when(await riel.send("notes", {"id": 2})))["status"] == "parked"
        assert len((await riel.api("runs"))["runs"]) == 2
        assert [request.json for request in sink.requests] == [{"id": 1, "text": "fine"}]
        assert "Traceback" not in riel.log and '"level":"error"' not in riel.log


async def chunks(text):
    yield text.encode()


async def test_a_reload_swaps_a_hook_for_a_schedule_whose_ticks_run_once_across_a_kill(tmp_path, sink):
    async with serving(write_project(tmp_path, PORTS, notes=FLOW), {"SINK": sink.url}) as riel:
        write_project(tmp_path, PORTS, notes=TICKS)
        riel.process.send_signal(signal.SIGHUP)
        await eventually(lambda: sink.requests)
        assert (await riel.request("POST", "/hooks/notes", json={"id": 1}))[0] == 404
        await riel.restart()
        before = len(sink.requests)
        await eventually(lambda: len(sink.requests) >= before + 2)
    ticks = [request.json["scheduled_at"] for request in sink.requests]
    assert len(set(ticks)) == len(ticks)


async def test_sent_messages_run_in_order_and_once_whether_or_not_riel_is_serving(tmp_path, sink):
    first, second = tmp_path / "first.jsonl", tmp_path / "second.csv"
    first.write_text("\n".join(json.dumps({"id": number, "text": "a"}) for number in range(20)))
    second.write_bytes("\ufeffNotes\r\n\r\nID;Text\r\n19;a\r\n20;año\r\n;no id\r\n21;spam\r\n20;again\r\n".encode())
    async with serving(write_project(tmp_path, PORTS, notes=FLOW), {"SINK": sink.url}, start=False) as riel:
        assert (await riel.command("send", "notes", first)).out == "20 read, 20 stored, 0 duplicate, 0 rejected\n"
        assert sink.requests == []
        await riel.start()
        sent = await riel.command("send", "notes", second, "--json")
        counts = {name: sent.json[name] for name in ("read", "stored", "duplicate", "filtered", "rejected")}
        assert (sent.code, counts) == (1, {"read": 5, "stored": 1, "duplicate": 2, "filtered": 1, "rejected": 1})
        (rejection,) = sent.json["rejections"]
        assert (rejection["line"], "blank" in rejection["cause"]) == (6, True)
        assert (await riel.request("POST", "/hooks/notes", json={"id": 20}))[1]["duplicate"] is True
        await eventually(lambda: len(sink.requests) == 21)
    assert [int(request.json["id"]) for request in sink.requests] == list(range(21))
    assert sink.requests[-1].json["text"] == "año"


def send(folder, text, *arguments, flow="steps: {one: {set: 1}}", settings=""):
    config = write_project(folder, settings, f=f"name: f\n{flow}")
    env = {"RIEL_LISTEN": "127.0.0.1:1", "RIEL_ADMIN_TOKEN": ""}
    return CliRunner(env=env).invoke(main, ["send", *(arguments or ("f", "-")), "-c", str(config)], input=text)


def test_standard_input_is_read_and_a_flow_with_no_key_is_warned_of(tmp_path):
    done = send(tmp_path, '{"a": 1}\n{"a": \n{"a": 1}\n')
    assert (done.exit_code, done.stdout) == (1, "3 read, 2 stored, 0 duplicate, 1 rejected\n")
    assert "line 2: not valid JSON" in done.stderr
    assert "no `key`" in done.stderr


def test_the_senders_own_id_is_the_key_and_a_receipt_is_no_message(tmp_path):
    flow = "trigger: {adapter: twilio, auth_token: t}\nsteps: {one: {set: 1}}"
    done = send(tmp_path, "messagesid,SmsStatus\nSM1,received\nSM1,received\nSM2,delivered\n,received\n", flow=flow)
    assert done.stdout == "4 read, 1 stored, 1 duplicate, 1 rejected, 1 filtered\n"


def test_what_a_full_store_refuses_is_counted_as_unsent(tmp_path):
    done = send(tmp_path, "{}\n" * 1200, "f", "-", "--json", settings="max_backlog: 600", flow="steps: {w: {wait: 1h}}")
    counts = json.loads(done.stdout)
    assert (done.exit_code, counts["stored"] + counts["unsent"]) == (1, 1200)
    assert counts["unsent"] > 0
    assert "backlog" in counts["error"]


@pytest.mark.parametrize(
    ("arguments", "text", "code", "cause"),
    [
        (("g", "-"), "{}", 1, "unknown flow 'g'"),
        (("f", "absent.csv"), "", 2, "absent.csv"),
        (("f", "-"), '[{"a": 1},\n{"a" 2}]', 1, "line 2 is not valid JSON"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_stored(tmp_path, arguments, text, code, cause):
    done = send(tmp_path, text, *arguments)
    assert (done.exit_code, cause in done.stderr) == (code, True), done.output
    assert not (tmp_path / "riel.db").exists()


async def test_a_delivery_is_taken_however_its_request_is_written_and_only_at_its_own_address(tmp_path, sink):
    async with serving(write_project(tmp_path, PORTS, notes=FLOW), {"SINK": sink.url}) as riel:

        async def statuses(path, number, header=""):
            reader, writer = await asyncio.open_connection(*riel.env["RIEL_LISTEN"].split(":"))
            body, found = json.dumps({"id": number, "text": "bread"}), []
            writer.write(f"POST {path} HTTP/1.1\r\nHost: riel\r\nContent-Length: {len(body)}\r\n{header}\r\n".encode())
            if header:
                found.append(int((await reader.readuntil(b"\r\n\r\n"))[9:12]))
            writer.write(body.encode())
            found.append(int((await reader.readline())[9:12]))
            writer.close()
            return found

        assert await statuses("/hooks/notes?from=web", 1) == await statuses("/hooks/not%65s", 2) == [202]
        assert await statuses("/hooks/notes", 3, "Expect: 100-continue\r\n") == [100, 202]
        for path in ("/x/hooks/notes", "/hooks/notes/", "/hooks%2Fnotes", "/hooks/hooks/notes", "/hooks/"):
            assert await statuses(path, 4) == [404], path
        await eventually(lambda: len(sink.requests) == 3)
