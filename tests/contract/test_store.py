"""What the worker relies on, and the datastore on top of it, in each database."""

import asyncio

import pytest
from msgspec.structs import replace

from riel.adapters.datastore.adapter import Datastore
from riel.adapters.store.runs import SqlStore
from riel.ports import AdapterSettings, Call, CallError
from riel.ports.records import OutboxEvent, RunRecord, RunStatus, StepKey
from riel.ports.store import Change, Commit, QueueEntry
from tests.support.outbound import context_on


@pytest.fixture
def store(database):
    return SqlStore(database)


@pytest.fixture
def datastore(database, tmp_path):
    return Datastore(AdapterSettings(), context_on(database, port="customers", folder=tmp_path, clock=lambda: 0.0))


def record(run, version=1, **fields):
    return replace(RunRecord(run, "flow", f"key of {run}", "v1", 100.0, version=version), **fields)


def change(run, version=1, *, fields=None, **parts):
    return Change(record(run, version, **fields or {}), f"{run}{version}", 200.0, **parts)


async def test_a_run_is_read_back_as_stored_whole_or_from_a_version(store):
    fields = {"status": RunStatus.WAITING, "wake_at": 1798235511.8335667, "owner": "me", "deadline": 400.0}
    await store.commit(change("a"))
    await store.commit(change("a", 2, fields=fields))

    stored = await store.load("a")
    assert (stored.record, stored.journal) == (record("a", 2, **fields), ["a1", "a2"])
    assert (await store.load("a", 1)).journal == ["a2"]
    assert await store.load("nobody") is None


async def test_one_key_makes_one_run_in_a_group_or_later(store):
    copies = [change(f"r{n:03}", fields={"key": "same"}) for n in range(100)]
    commits = [*await asyncio.gather(*map(store.commit, copies[:99])), await store.commit(copies[99])]

    assert commits == [Commit(), *[Commit(stored=False, repeat_of="r000")] * 99]
    assert (await store.commit(change("other", fields={"key": "same", "flow": "another"}))).stored
    assert await store.count_unfinished() == 2


async def test_a_stale_change_is_refused_whole_and_spares_its_neighbours(store, database):
    for run in "abc":
        await store.commit(change(run))
    await store.commit(change("b", 2))

    together = [change(run, 2, outbox_events=[OutboxEvent("parked", 1.0, run=run)]) for run in "abc"]
    commits = await asyncio.gather(*map(store.commit, together))

    assert [commit.stored for commit in commits] == [True, False, True]
    assert await database.read(lambda tx: tx.rows("SELECT COUNT(*) FROM outbox")) == [(2,)]


async def test_a_change_that_keeps_the_record_raises_the_version_unless_it_is_stale(store):
    for run in "abc":
        await store.commit(change(run))
    await store.commit(change("b", 2))

    together = [change("a", 2, keeps_record=True), change("b", 2, keeps_record=True), change("c", 2), change("d")]
    assert [commit.stored for commit in await asyncio.gather(*map(store.commit, together))] == [True, False, True, True]
    # Each run is ahead by what the other lacks, so only the pairs of id and version show that both are stale.
    swapped = [change("b", 2, keeps_record=True), change("d", 3, keeps_record=True)]
    assert not any(commit.stored for commit in await asyncio.gather(*map(store.commit, swapped)))

    stored = await store.load("a")
    assert (stored.record, stored.journal) == (record("a", 2), ["a1", "a2"])
    assert [(await store.load(run)).record.version for run in "bcd"] == [2, 2, 1]


async def test_a_write_that_raises_is_undone_and_spares_its_neighbours(store, database):
    def fail(tx):
        tx.execute("INSERT INTO documents VALUES ('half', '1')")
        raise LookupError

    failed, commit = await asyncio.gather(database.write(fail), store.commit(change("a")), return_exceptions=True)

    assert isinstance(failed, LookupError)
    assert commit.stored
    assert await store.read_document("half") is None


async def test_the_runs_of_a_lane_become_first_in_order_of_arrival(store):
    ordered = {"order_by": "ana"}
    firsts = [(await store.commit(change(run, fields=ordered, joins_lane="ana"))).first_in_lane for run in "cab"]
    assert firsts == ["c", None, None]
    assert [(await store.load(run)).waits_in_lane for run in "cab"] == [False, True, True]

    left = await store.commit(change("c", 2, fields=ordered | {"ended_at": 1.0}, leaves_lane="ana"))

    assert left.first_in_lane == "a"
    assert (await store.due(200.0, 10))[0] == ["a"]
    assert not (await store.commit(change("a", 2, fields=ordered))).stored, "decided while the run waited in its lane"


async def test_only_runs_without_an_owner_are_due_until_the_owner_is_released(store):
    for run, fields in {"a": {"wake_at": 5.0}, "b": {"wake_at": 50.0}, "c": {"wake_at": 1.0, "owner": "dead"}}.items():
        await store.commit(change(run, fields=fields))
    assert await store.due(10.0, 10) == (["a"], 50.0)

    assert await store.release_runs(9.0, "dead") == ["c"]

    assert (await store.due(10.0, 10))[0] == ["a", "c"]
    assert not (await store.commit(change("c", 2))).stored


async def test_a_wait_queue_gives_its_oldest_runs_and_its_nearest_deadline(store):
    for run, deadline in {"c": 30.0, "a": 10.0, "b": None}.items():
        await store.commit(change(run, queue_entries=[QueueEntry("port sheet", deadline, 20.0)]))
    await store.commit(change("b", 2, queue_entries=[]))

    assert await store.queues() == ["port sheet"]
    assert await store.waiting("port sheet", "me", 5) == ["a", "c"]
    assert await store.waiting("port sheet", "me", 5, after="a") == ["c"]
    assert await store.most_urgent("port sheet", 15.0) == QueueEntry("port sheet", 30.0, 20.0)


async def test_a_step_key_has_one_holder_and_passes_on_its_doubt_and_its_result(store):
    def wanted(run):
        return StepKey("flow", "k", "post", "claimed", f"{run} post")

    await store.commit(change("a"))
    claims = await asyncio.gather(store.claim(wanted("a")), store.claim(wanted("b")))
    assert [claim.holder for claim in claims] == ["a post", "a post"]

    await store.commit(change("a", 2, step_keys=[replace(wanted("a"), state="in_doubt", value={"since": 1})]))
    assert await store.claim(wanted("b")) == replace(wanted("b"), value={"since": 1})

    await store.commit(change("b", step_keys=[replace(wanted("b"), state="done", value="posted")]))
    assert await store.claim(wanted("c")) == replace(wanted("b"), state="done", value="posted")


async def test_changes_to_a_document_do_not_overwrite_each_other(store):
    await asyncio.gather(*(store.change_document("gate count", lambda n: (n or 0) + 1) for _ in range(30)))

    assert await store.read_documents("gate ") == {"gate count": 30}


async def test_a_flows_source_keeps_the_order_of_its_steps(store):
    await store.save_source("flow", "v1", {"z": 1, "a": 2})
    await store.save_source("flow", "v1", {"z": 1, "a": 2})

    assert list(await store.source("flow", "v1")) == ["z", "a"]


async def test_the_datastore_writes_once_for_an_effect_key(datastore):
    add = Call("add", {"key": 7, "value": {"name": "Año\x00"}}, "effect 1")
    assert [landing.count for landing in await datastore.check([add])] == [0]

    assert [await datastore.call(add), await datastore.call(add)] == [{"name": "Año\x00"}] * 2

    assert [landing.count for landing in await datastore.check([add])] == [1]
    assert await datastore.call(Call("get", {"key": "7"}, "")) == {"name": "Año\x00"}
    assert await datastore.call(Call("get", {"key": "8", "default": 0}, "")) == 0
    with pytest.raises(CallError, match="already exists"):
        await datastore.call(Call("add", {"key": "7", "value": 1}, "effect 2"))


async def test_a_revert_restores_the_value_unless_another_run_has_written_since(datastore):
    writes = [("put", "a", 1), ("put", "a", 2), ("put", "b", 1), ("put", "b", 2), ("put", "c", 3), ("delete", "c", 0)]
    for effect, (operation, key, value) in enumerate(writes):
        await datastore.call(Call(operation, {"key": key, "value": value}, str(effect)))

    for effect in ("1", "1", "2", "5"):
        await datastore.call(Call("revert", {"of": effect}, f"{effect}:undo"))

    assert await datastore.call(Call("list", {}, "")) == [1, 2, 3]


@pytest.mark.parametrize("key", [None, "", "  ", [], "k" * 513])
async def test_an_unusable_datastore_key_is_a_data_error(datastore, key):
    with pytest.raises(CallError) as raised:
        await datastore.call(Call("put", {"key": key, "value": 1}, "effect"))

    assert raised.value.failure.kind == "data"
