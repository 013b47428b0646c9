"""Stores the changes of many runs with a few statements.

The table `holds` holds the queue entries, and the column `outbox.fact` holds an outbox event.
"""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import astuple

from riel.adapters.store import messages, waits
from riel.adapters.store.children import store_links
from riel.adapters.store.files import hold_files
from riel.adapters.store.map_items import store_map_items
from riel.adapters.store.sql import Row, Tx, first_value, in_batches, insert_rows, placeholders, to_json
from riel.adapters.store.waits import HEAD_START, WAITS_LOCK, Stale
from riel.ports.blobs import ID_PREFIX
from riel.ports.records import DeadLetter, OutboxEvent, RunRecord, RunStatus
from riel.ports.store import Change, Commit
from riel.ports.waits import WaitChanges, reply_name

RUN_COLUMNS = ", ".join(RunRecord.__struct_fields__)
decode_letter = msgspec.json.Decoder(DeadLetter).decode
_RUNS = f"runs ({RUN_COLUMNS})"
_STORED = Commit()
_STALE = Commit(stored=False)
_FRONT = -(2**62)
"""Runs that rejoin a lane take the places from here up, and new runs take those from 1 up."""


def _overwrite(columns: str) -> str:
    return "DO UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in columns.split())


_UPDATE_UNLESS_STALE = (
    "ON CONFLICT (id) "
    + _overwrite("flow_version version status wake_at ended_at deadline met_at first_error_at owner erased_at")
    + " WHERE runs.version = excluded.version - 1"
)
_REPLACE_LETTER = "ON CONFLICT (id) " + _overwrite("port kind status heals created_at updated_at letter relapses")


def store_changes(tx: Tx, changes: list[Change]) -> list[Commit]:
    """Stores a group of changes, and returns the outcome of each.

    `Stale` rolls the group back. `Database` then retries the group in halves, until the stale change stands alone.
    """
    # Every lane is locked at once and before any row, so that replicas cannot deadlock over the lanes.
    tx.lock(*(name for change in changes for name in _locks(change)))
    refused = _repeated_keys(tx, [change.record for change in changes if change.record.version == 1])
    accepted = [change for change in changes if change.record.id not in refused]
    rows = [_run_row(change.record) for change in accepted if not change.keeps_record]
    kept = [change.record for change in accepted if change.keeps_record]
    if len(accepted) == 1 and accepted[0].record.version == 1:
        if not insert_rows(tx, _RUNS, rows, "ON CONFLICT DO NOTHING"):
            # Another replica may have taken the key since it was looked up. A second pass then finds that run.
            key_was_taken = _repeated_keys(tx, [accepted[0].record])
            return store_changes(tx, changes) if key_was_taken else [_STALE] * len(changes)
    elif insert_rows(tx, _RUNS, rows, _UPDATE_UNLESS_STALE) + _raise_versions(tx, kept) != len(accepted):
        if len(changes) > 1:
            raise Stale
        return [_STALE]
    commits = refused | _store_related_rows(tx, accepted)
    return [commits.get(change.record.id, _STORED) for change in changes]


def _store_related_rows(tx: Tx, changes: Sequence[Change]) -> dict[str, Commit]:
    """Stores everything but the rows of `runs`. Returns the outcomes of the changes that bear on other runs."""
    commits = {}
    # Bursts close first, so that no message of this group joins a burst whose run has started without it.
    for change in changes:
        if change.erases_content:
            erase_content(tx, [change.record.id])
        if change.closes_burst:
            messages.close_burst(tx, change.record.id)
    insert_rows(tx, "journal", [(change.record.id, change.record.version, change.entry) for change in changes])
    for change in changes:
        if ID_PREFIX in change.entry:
            hold_files(tx, change.record.id, change.record.version, change.entry)
        if change.map_items and not change.erases_content:
            store_map_items(tx, change.record.id, change.map_items)
        if _meets_other_runs(change):
            commits[change.record.id] = _store_among_other_runs(tx, change)
        if change.record.owner is None and change.record.wake_at is not None:
            tx.set_timer(change.record.id, change.record.wake_at)
        for key in change.step_keys:
            tx.execute(
                "UPDATE step_keys SET state = ?, value = ? WHERE flow = ? AND key = ? AND step = ? AND holder = ?",
                (key.state, to_json(key.value), key.flow, key.key, key.step, key.holder),
            )
    _replace_queue_entries(tx, [change for change in changes if change.queue_entries is not None])
    store_links(tx, [change.child_link for change in changes if change.child_link is not None])
    store_letters(tx, [letter for change in changes for letter in change.letters])
    store_outbox_events(tx, [event for change in changes for event in change.outbox_events])
    return commits


def run_record(row: Row) -> RunRecord:
    record = RunRecord(*row)
    record.status = RunStatus(record.status)
    return record


def store_outbox_events(tx: Tx, events: Sequence[OutboxEvent]) -> None:
    insert_rows(tx, "outbox (fact)", [(to_json(event),) for event in events])


def store_letters(tx: Tx, letters: Sequence[DeadLetter]) -> None:
    rows = [
        (
            *(letter.id, letter.run, letter.flow, letter.step, letter.port, letter.failure.kind.value),
            *(letter.status, int(letter.heals), letter.created_at, letter.updated_at),
            *(to_json(letter), letter.relapses),
        )
        for letter in letters
    ]
    insert_rows(tx, "dead_letters", rows, _REPLACE_LETTER)


def erase_content(tx: Tx, runs: Sequence[str]) -> None:
    """Deletes what can hold content: the runs' journals, own events, Map items, effects and `order_by` values."""
    among = placeholders(len(runs))
    tx.execute(f"DELETE FROM journal WHERE run IN ({among})", runs)
    tx.execute(f"DELETE FROM events WHERE run IN ({among})", runs)
    tx.execute(f"DELETE FROM map_items WHERE run IN ({among})", runs)
    tx.execute(f"DELETE FROM effects WHERE run IN ({among})", runs)
    tx.execute(f"UPDATE runs SET order_by = NULL WHERE id IN ({among})", runs)


def first_in_lane(tx: Tx, flow: str, order_by: str) -> str | None:
    run: str | None = first_value(
        tx, "SELECT run FROM lanes WHERE flow = ? AND order_by = ? ORDER BY place LIMIT 1", (flow, order_by)
    )
    return run


def _run_row(record: RunRecord) -> Row:
    """Returns the record's columns, with the status as plain text, which both drivers accept."""
    row = astuple(record)
    return (*row[:8], str(record.status), *row[9:])


def _raise_versions(tx: Tx, records: Sequence[RunRecord]) -> int:
    """Stores the records' versions, and returns how many of them were not stale."""
    raised = 0
    for batch in in_batches(records):
        among = placeholders(len(batch))
        raised += tx.execute(
            f"UPDATE runs SET version = version + 1 WHERE id IN ({among}) AND (version + 1) || ' ' || id IN ({among})",
            [record.id for record in batch] + [f"{record.version} {record.id}" for record in batch],
        )
    return raised


def _repeated_keys(tx: Tx, new: Sequence[RunRecord]) -> dict[str, Commit]:
    """Returns a refusal for each new run whose key belongs to a stored run, or to an earlier run of this group."""
    taken: dict[tuple[str, str], str] = {}
    for batch in in_batches([record.key for record in new]):
        rows = tx.rows(
            f"SELECT flow, key, COALESCE(taken_by, id) FROM runs WHERE key IN ({placeholders(len(batch))})", batch
        )
        taken.update(((flow, key), run) for flow, key, run in rows)
    repeats = {}
    for record in new:
        if (first := taken.setdefault((record.flow, record.key), record.id)) != record.id:
            repeats[record.id] = Commit(stored=False, repeat_of=first)
    return repeats


def _lane_of(change: Change) -> str | None:
    return change.joins_lane or change.leaves_lane


def _meets_other_runs(change: Change) -> bool:
    return bool(change.waits or change.gathers or _lane_of(change))


def _locks(change: Change) -> Iterator[str]:
    flow = change.record.flow
    if (lane := _lane_of(change)) is not None:
        yield f"lane {flow} {lane}"
    if change.waits is not None or change.gathers is not None or change.closes_burst:
        yield WAITS_LOCK
    for reply_flow, reply_lane in change.waits.reply_lanes if change.waits else ():
        yield f"lane {reply_flow} {reply_lane}"


def _store_among_other_runs(tx: Tx, change: Change) -> Commit:
    """Stores what a change does to lanes, bursts and waits, and makes due the runs that can thereby go on."""
    record, now = change.record, change.at
    due = [] if change.waits is None else _store_waits(tx, record.id, change.waits, now)
    first, awaited = None, False
    gathered_by = None if change.gathers is None else messages.gather(tx, change)
    if gathered_by is not None:
        awaited = True
    elif change.joins_lane is not None:
        first, awaited = _join_lane(tx, change, change.joins_lane)
    elif change.leaves_lane is not None:
        first = _leave_lane(tx, record.flow, change.leaves_lane, record.id, now)
    if awaited and record.version == 1 and change.joins_lane is not None:
        due += waits.add_arrivals(tx, reply_name(record.flow), change.joins_lane, record.received_at, record.id)
        first = None  # The message has its first turn only once the waits have looked at it.
    return Commit(gathered_by is None, None, first, gathered_by, waits.wake(tx, due, now))


def _store_waits(tx: Tx, run: str, changes: WaitChanges, now: float) -> list[str]:
    """Returns the runs that have something to pick up."""
    due: list[str] = []
    messages.reserve_messages(tx, changes.taken)
    for message in changes.taken:
        if (lane := messages.take_message(tx, message, run, now)) is not None:
            due += filter(None, [_leave_lane(tx, *lane, message, now)])
    waits.store_wait_changes(tx, run, changes)
    for step, wait in waits.open_waits(changes).items():
        if wait.kind == "reply":
            messages.offer_queued_messages(tx, run, step, wait)
    for reply_lane in changes.reply_lanes:
        due += _release_first_message(tx, *reply_lane, run)
    for event in changes.events:
        due += waits.insert_event(tx, event) or ()
    return [*due, run] if waits.has_arrivals(tx, run) else due


def _release_first_message(tx: Tx, flow: str, order_by: str, waiter: str) -> list[str]:
    """Returns the lane's first message if that may have waited for a child's reply wait to look at it."""
    first = first_in_lane(tx, flow, order_by)
    # The new version refuses any commit that was decided while the message was still on offer.
    release = "UPDATE runs SET version = version + 1 WHERE id = ? AND status = 'queued'"
    return [first] if first is not None and first != waiter and tx.execute(release, (first,)) else []


def _join_lane(tx: Tx, change: Change, order_by: str) -> tuple[str | None, bool]:
    """Returns the run if it is first in the lane, and whether some run waits for a reply from this lane."""
    flow, run, now = change.record.flow, change.record.id, change.at
    ((last, awaited),) = tx.rows(
        "SELECT MAX(place), (SELECT COUNT(*) FROM waits WHERE name = ? AND key = ?) "
        "FROM lanes WHERE flow = ? AND order_by = ?",
        (reply_name(flow), order_by, flow, order_by),
    )
    jumps_ahead = change.rejoins_at_front and last is not None
    place = _place_at_front(tx, flow, order_by) if jumps_ahead else max(last or 0, 0) + 1
    tx.execute("INSERT INTO lanes VALUES (?, ?, ?, ?)", (flow, order_by, place, run))
    if last is not None:
        return None, bool(awaited)
    tx.execute("UPDATE runs SET wake_at = ? WHERE id = ?", (now, run))
    tx.set_timer(run, now + HEAD_START)
    return run, bool(awaited)


def _place_at_front(tx: Tx, flow: str, order_by: str) -> int:
    """Returns the place behind the run that has the turn, and behind any run that rejoined earlier."""
    tx.execute("UPDATE lanes SET place = ? WHERE run = ?", (_FRONT, first_in_lane(tx, flow, order_by)))
    query = "SELECT MAX(place) FROM lanes WHERE flow = ? AND order_by = ? AND place < 0"
    return int(first_value(tx, query, (flow, order_by))) + 1


def _leave_lane(tx: Tx, flow: str, order_by: str, run: str, now: float) -> str | None:
    was_first = first_in_lane(tx, flow, order_by) == run
    tx.execute("DELETE FROM lanes WHERE run = ?", (run,))
    following = first_in_lane(tx, flow, order_by) if was_first else None
    if following is not None:
        # The new version refuses any commit that was decided while the following run still waited in the lane.
        tx.execute("UPDATE runs SET wake_at = ?, version = version + 1 WHERE id = ?", (now, following))
        tx.set_timer(following, now + HEAD_START)
    return following


def _replace_queue_entries(tx: Tx, changes: Sequence[Change]) -> None:
    for batch in in_batches([change.record.id for change in changes if change.record.version > 1]):
        tx.execute(f"DELETE FROM holds WHERE run IN ({placeholders(len(batch))})", batch)
    rows = [
        (entry.queue, change.record.id, entry.deadline, entry.probe_every)
        for change in changes
        for entry in change.queue_entries or ()
    ]
    insert_rows(tx, "holds", rows)
