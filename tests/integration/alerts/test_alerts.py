import sqlite3

import anyio
import pytest

from riel.adapters.testing.virtual_time import virtual_clock
from riel.ports.operations import Resumption
from tests.support.virtual import in_virtual_time
from tests.support.watched import HOUR, MINUTE, PERSON, watched

NO_SLA = {"sla": None}


async def park_one(world):
    world.sheet.inject(400)
    return await world.order("a cake")


@in_virtual_time
async def test_a_lone_parked_run_is_alerted_reminded_of_rarely_and_cleared(tmp_path):
    async with watched(tmp_path) as world, world.serving(NO_SLA, look_every=10):
        await park_one(world)
        await anyio.sleep(10)
        (alert,), (run,) = world.alerts, await world.runs()
        assert "1 run needs a person" in alert and f"/console/runs/{run.id}" in alert
        _, shown = await world.get("/api/v1/incidents")
        assert [(each["name"], each["need_a_person"]) for each in shown["incidents"]] == [("orders", 1)]

        await anyio.sleep(4.5 * HOUR)
        assert ["Still open" in alert for alert in world.alerts] == [False, True, True, True]
        await world.operations.resume(run.id, Resumption(), PERSON)
        await anyio.sleep(2 * MINUTE)
        assert "All clear" in world.alerts[-1] and world.rows == ["a cake"]


@in_virtual_time
async def test_three_runs_in_a_row_alert_at_their_first_error_though_retries_mend_them(tmp_path):
    async with watched(tmp_path) as world, world.serving():
        for fails, alerts in ((1, 0), (1, 0), (0, 0), (1, 0), (1, 0), (1, 1)):
            world.sheet.inject(500, times=fails)
            await world.order("bread")
            await anyio.sleep(15)
            assert len(world.alerts) == alerts
        assert await world.statuses() == ["succeeded"] * 6


@in_virtual_time
async def test_a_dead_alert_channel_loses_no_alert_even_across_a_restart(tmp_path):
    async with watched(tmp_path) as world:
        await world.slack.outage("refuse")
        async with world.serving(NO_SLA):
            await park_one(world)
            await anyio.sleep(10 * MINUTE)
            _, shown = await world.get("/api/v1/incidents")
            assert "alerts" in [each["subject"] for each in shown["incidents"]]
        async with world.serving(NO_SLA):
            await world.slack.recover()
            await anyio.sleep(2 * MINUTE)
        assert sum("parked" in alert for alert in world.alerts) == 1


@in_virtual_time
async def test_the_fallback_carries_an_alert_that_the_first_channel_refuses(tmp_path):
    async with watched(tmp_path) as world, world.serving(NO_SLA, alerts={"fallback": "spare"}):
        await world.slack.outage(500)
        await park_one(world)
        await anyio.sleep(10)
        assert ["parked" in request.json["text"] for request in world.other.accepted] == [True]


@in_virtual_time
async def test_a_full_disk_acknowledges_nothing_alerts_and_recovers(tmp_path, monkeypatch):
    connections, connect = [], sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connections.append(c := connect(*a, **k)) or c)
    async with watched(tmp_path) as world, world.serving():
        await world.order("before")
        await anyio.sleep(10)
        connections[0].execute("PRAGMA max_page_count = 1")
        refused = await world.order("large " * 5000, expect=503)
        for _ in range(10):
            await anyio.sleep(1)
            assert await world.deliver(refused) == 503
        assert len(await world.runs()) == 1
        assert sum("the disk is full" in alert for alert in world.alerts) == 1

        connections[0].execute("PRAGMA max_page_count = 1000000")
        assert await world.deliver(refused) == 200
        await anyio.sleep(2 * MINUTE)
        assert world.rows == ["before", refused.body]
        assert (await world.get("/readyz"))[0] == 200
        assert any("takes writes again" in alert for alert in world.alerts)


@in_virtual_time
async def test_a_nearly_full_disk_is_alerted_once(tmp_path):
    async with watched(tmp_path) as world, world.serving(alerts={"min_free_disk": "900PB"}):
        await anyio.sleep(10 * MINUTE)
        assert ["nearly full" in alert for alert in world.alerts] == [True]


@in_virtual_time
async def test_the_digest_comes_once_a_day_and_only_with_something_unresolved(tmp_path):
    # The virtual day starts at 08:00 UTC.
    async with watched(tmp_path) as world:
        async with world.serving(NO_SLA, alerts={"digest_at": "08:10"}):
            await anyio.sleep(15 * MINUTE)
            await park_one(world)
            await anyio.sleep(MINUTE)
        await anyio.sleep(23.8 * HOUR)
        for _ in range(2):
            async with world.serving(NO_SLA, alerts={"digest_at": "08:10"}):
                await anyio.sleep(15 * MINUTE)
        (digest,) = [request for request in world.slack.accepted if "digest" in request.json["text"]]
        assert "1 run needs a person" in digest.json["text"]
        assert digest.time % (24 * HOUR) == pytest.approx(8 * HOUR + 10 * MINUTE, abs=10)


@in_virtual_time
async def test_the_heartbeat_beats_while_riel_can_store_and_alert(tmp_path):
    async with watched(tmp_path) as world, world.serving(NO_SLA, alerts={"heartbeat_url": world.other.url}):
        await anyio.sleep(4.5 * MINUTE)
        assert len(world.other.accepted) == 5
        await world.slack.outage(500)
        await park_one(world)
        await anyio.sleep(5 * MINUTE)
        assert len(world.other.accepted) == 5


@in_virtual_time
async def test_a_full_backlog_refuses_new_messages_and_drops_none(tmp_path):
    async with watched(tmp_path) as world, world.serving(NO_SLA, max_backlog=3):
        await world.operations.pause("port", "sheet", PERSON)
        accepted = [await world.order(f"order {n}") for n in range(3)]
        refused = await world.order("one too many", expect=503)
        assert await world.deliver(accepted[0]) == 200
        await anyio.sleep(10)
        assert "backlog is full" in world.alerts[0]

        await world.operations.unpause("port", "sheet", PERSON)
        await anyio.sleep(10)
        assert await world.deliver(refused) == 200
        await anyio.sleep(10)
        assert world.rows == [message.body for message in (*accepted, refused)]


@in_virtual_time
async def test_a_sender_is_told_once_when_parked_waiting_in_a_lane_or_when_riel_was_down(tmp_path):
    async with watched(tmp_path) as world:
        async with world.serving():
            world.sheet.inject(400)
            first = await world.order("first", customer=1)
            await world.order("second", customer=1)
            await anyio.sleep(4.1 * MINUTE)
            assert await world.statuses() == ["parked", "queued"]
            assert [each.body for each in world.told(first)] == ["Running late."] * 2
            assert any("late" in alert for alert in world.alerts)
            await world.order("third", customer=1)
        await anyio.sleep(HOUR)
        async with world.serving():
            restarted = virtual_clock()
            await anyio.sleep(30 * MINUTE)
        assert [each.time - restarted < 5 for each in world.told(first)] == [True] * 3


@pytest.mark.parametrize("paused", [("flow", "orders"), ("port", "sheet")])
@in_virtual_time
async def test_runs_that_a_pause_makes_late_are_counted_and_reminded_of(tmp_path, paused):
    async with watched(tmp_path) as world, world.serving(look_every=10):
        await world.operations.pause(*paused, PERSON)
        await world.order("bread")
        await world.order("cake")
        await anyio.sleep(5 * MINUTE)
        assert "late runs" in world.alerts[0] and "2 runs wait." in world.alerts[0]
        await anyio.sleep(HOUR + 5 * MINUTE)
        assert "Still open" in world.alerts[-1]


@in_virtual_time
async def test_a_signed_message_that_cannot_start_a_run_is_alerted(tmp_path):
    async with watched(tmp_path) as world, world.serving({"order_by": "{{ message.Form }}"}):
        await world.order("a secret cake", expect=400)
        await anyio.sleep(10)
        (alert,) = world.alerts
        assert "Flow orders turned away" in alert and "cake" not in alert


@in_virtual_time
async def test_a_tick_that_cannot_start_a_run_is_alerted(tmp_path):
    flow = NO_SLA | {"trigger": {"adapter": "schedule", "cron": "* * * * *"}, "key": "{{ message.id }}"}
    async with watched(tmp_path) as world, world.serving(flow):
        await anyio.sleep(MINUTE + 5)
        assert "Flow orders turned away" in world.alerts[0]
