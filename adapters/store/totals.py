"""SLA and traffic totals. Runs that can no longer change are rolled up into stored sums, and the rest are read live.

The table `tallies` holds the sums for each time slot, whose length is its `grain`. The table `order_tallies` holds the
sums for each `order_by` value. The column `runs.folded` marks a run that is rolled up.
"""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import msgspec

from riel.adapters.store.sql import Row, Tx, ids_of, in_batches, insert_rows, placeholders, to_json
from riel.ports.queries import SLOT_LENGTHS, GroupedTotals, RunTotals, TimeRange

FINAL = "status IN ('succeeded', 'committed', 'rolled_back', 'discarded') AND wake_at IS NULL AND owner IS NULL"
"""A settled run can no longer change. A `failed` run is not settled, because a person may yet resume it."""
_NOT_ROLLED_UP = "id IN (SELECT id FROM runs WHERE folded IS NULL)"
"""This term is a subquery, so that no planner prefers an index that holds every run."""

_Where: TypeAlias = tuple[str, list[object]]
"""A WHERE clause and its parameters."""
_ALL_TIME = TimeRange(0, 86400 * 10**7)
_SUMS = "received, errors, met, missed, latencies, cancelled"
_REPLACE = "DO UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in _SUMS.split(", "))
_MINUTE = "CAST(received_at * 1000 AS BIGINT) / 60000 * 60"
_CANCELLED = "status = 'discarded' AND met_at IS NULL AND ended_at <= deadline"
_MISSED = (
    "deadline IS NOT NULL AND (met_at > deadline OR (met_at IS NULL AND (ended_at IS NOT NULL OR deadline < ?))) "
    f"AND NOT ({_CANCELLED})"
)
_LATENCY = "CAST((met_at - received_at) * 1000000 + 0.5 AS BIGINT) || ''"
"""The microseconds until the SLA was met, as text, since PostgreSQL joins nothing else."""
_LATENCY_STEP = 1.02
"""Rolled-up latencies are rounded to within 1%, which bounds the size of a slot."""
_decode_latencies = msgspec.json.Decoder(dict[int, int]).decode


def read_totals(
    tx: Tx,
    flow: str | None,
    order_by: str | None,
    window: TimeRange | None,
    periods: Sequence[TimeRange],
    worst: int,
    now: float,
) -> GroupedTotals:
    """Implements `Queries.totals`. The slots cannot be filtered by `order_by`, so that filter reads only runs."""
    by_flow: dict[str, RunTotals] = defaultdict(RunTotals)
    by_period = [RunTotals() for _ in periods]
    starts = [period.start for period in periods]
    scope = _scope(flow, window)
    live = _both(scope, (_NOT_ROLLED_UP, []) if order_by is None else ("order_by = ?", [order_by]))
    for (name, minute), totals in _count_runs(tx, f"flow, {_MINUTE}", live, now).items():
        by_flow[name].add(totals)
        if (index := bisect_right(starts, minute) - 1) >= 0 and minute < periods[index].end:
            by_period[index].add(totals)
    if order_by is not None:
        return GroupedTotals(by_flow, by_period, {})
    for row in _slot_rows(tx, flow, window or _ALL_TIME):
        _add_row(by_flow[row[0]], row[1:])
    for period, totals in zip(periods, by_period, strict=True):
        for row in _slot_rows(tx, flow, period):
            _add_row(totals, row[1:])
    if not worst:
        return GroupedTotals(by_flow, by_period, {})
    if window is not None:
        return GroupedTotals(by_flow, by_period, _worst_in_window(tx, scope, worst, now))
    return GroupedTotals(by_flow, by_period, _worst_of_all_time(tx, list(by_flow), live, worst, now))


def roll_up_runs(tx: Tx, runs: Sequence[str]) -> None:
    """Adds runs to the stored sums. A run that is not settled, or is rolled up already, is skipped."""
    tx.lock("tallies")
    new = ids_of(tx, f"SELECT id FROM runs WHERE id IN ({placeholders(len(runs))}) AND folded IS NULL", runs)
    if not new:
        return
    tx.execute(f"UPDATE runs SET folded = 1 WHERE id IN ({placeholders(len(new))}) AND {FINAL}", new)
    among: _Where = (f"id IN ({placeholders(len(new))}) AND folded = 1", [*new])
    slots: dict[Row, RunTotals] = defaultdict(RunTotals)
    orders: dict[Row, RunTotals] = defaultdict(RunTotals)
    for (flow, minute, order_by), totals in _count_runs(tx, f"flow, {_MINUTE}, order_by", among, 0).items():
        totals.latencies = _rounded(totals.latencies)
        slots[SLOT_LENGTHS[-1], minute, flow].add(totals)
        if order_by is not None and totals.met + totals.missed + totals.cancelled:
            orders[order_by, flow].add(totals)
    for (_, minute, flow), totals in list(slots.items()):
        for length in SLOT_LENGTHS[:-1]:
            slots[length, minute // length * length, flow].add(totals)
    for slot, totals in slots.items():
        for row in tx.rows(f"SELECT {_SUMS} FROM tallies WHERE grain = ? AND slot = ? AND flow = ?", slot):
            _add_row(totals, row)
    _add_stored_order_totals(tx, orders)
    insert_rows(tx, "tallies", _rows(slots), f"ON CONFLICT (grain, slot, flow) {_REPLACE}")
    insert_rows(tx, "order_tallies", _rows(orders), f"ON CONFLICT (order_by, flow) {_REPLACE}")


def _scope(flow: str | None, window: TimeRange | None) -> _Where:
    where: _Where = ("1 = 1", []) if flow is None else ("flow = ?", [flow])
    if window is None:
        return where
    # An id begins with the time of storing, which is never before the time of receipt.
    first_id = f"{max(window.start - 1, 0) * 1_000_000:014x}"
    return _both(where, (f"id >= ? AND {_MINUTE} >= ? AND {_MINUTE} < ?", [first_id, *window]))


def _both(one: _Where, other: _Where) -> _Where:
    return f"{one[0]} AND {other[0]}", one[1] + other[1]


def _count_runs(tx: Tx, group_by: str, where: _Where, now: float) -> dict[Any, RunTotals]:
    """Returns the totals of the matching rows of `runs`, keyed by the SQL expressions in `group_by`."""
    columns = (
        f"CASE WHEN {_MISSED} THEN 1 ELSE 0 END, CASE WHEN deadline IS NULL THEN 0 ELSE 1 END, "
        f"CASE WHEN {_CANCELLED} THEN 1 ELSE 0 END, {group_by}"
    )
    # The query groups by every column after the four sums, each named by its position.
    positions = ", ".join(str(place + 5) for place in range(columns.count(",") + 1))
    sums = f"COUNT(*), COUNT(first_error_at), COUNT(met_at), group_concat({_LATENCY}, ' ')"
    query = f"SELECT {sums}, {columns} FROM runs WHERE {where[0]} GROUP BY {positions}"
    groups: dict[Row, RunTotals] = defaultdict(RunTotals)
    for row in tx.rows(query, [now, *where[1]]):
        count, errors, reached, latencies, missed, has_sla, cancelled = row[:7]
        totals = groups[row[7:]]
        totals.received += count
        totals.errors += errors
        if missed:
            totals.missed += count
        elif cancelled:
            totals.cancelled += count
        elif has_sla:
            totals.met += reached
            totals.pending += count - reached
        if has_sla and reached:
            totals.latencies.update(max(int(latency), 0) for latency in latencies.split())
    return groups


def _slot_rows(tx: Tx, flow: str | None, span: TimeRange) -> Iterator[Row]:
    where, parameters = _scope(flow, None)
    query = f"SELECT flow, {_SUMS} FROM tallies WHERE grain = ? AND slot >= ? AND slot < ? AND {where}"
    for tile in _tile(*span, SLOT_LENGTHS):
        yield from tx.rows(query, [*tile, *parameters])


def _tile(start: int, end: int, lengths: Sequence[int]) -> list[tuple[int, int, int]]:
    """Covers a time range with the longest slots: days in the middle, then hours, then minutes at the edges.

    Each tile is a slot length, a start and an end.
    """
    if start >= end or not lengths:
        return []
    length, *finer = lengths
    first, last = (start + length - 1) // length * length, end // length * length
    if first >= last:
        return _tile(start, end, finer)
    return [*_tile(start, first, finer), (length, first, last), *_tile(last, end, finer)]


def _worst_in_window(tx: Tx, where: _Where, count: int, now: float) -> dict[tuple[str, str], RunTotals]:
    values = [value for _, value in _rank_runs(tx, where, count, now)]
    return _count_orders(tx, where, values, now)


def _worst_of_all_time(
    tx: Tx, flows: Sequence[str], live: _Where, count: int, now: float
) -> dict[tuple[str, str], RunTotals]:
    """Returns the totals of the `order_by` values that missed the SLA most.

    The candidates are the worst among the rolled-up runs and the worst among the rest. The totals of each candidate
    cover both.
    """
    chosen = _rank_runs(tx, live, count, now)
    query = "SELECT flow, order_by FROM order_tallies WHERE flow = ? ORDER BY missed DESC, received DESC LIMIT ?"
    for flow in flows:
        chosen += tx.rows(query, (flow, count))
    groups = _count_orders(tx, live, list({value for _, value in chosen}), now)
    orders: dict[Row, RunTotals] = {(value, flow): groups.get((flow, value), RunTotals()) for flow, value in chosen}
    _add_stored_order_totals(tx, orders)
    return {(flow, value): totals for (value, flow), totals in orders.items()}


def _rank_runs(tx: Tx, where: _Where, count: int, now: float) -> list[Row]:
    """Returns the flows and `order_by` values with the most missed deadlines among the matching runs."""
    return tx.rows(
        f"SELECT flow, order_by || '' FROM runs WHERE {where[0]} AND order_by <> '' AND deadline IS NOT NULL "
        f"GROUP BY 1, 2 ORDER BY SUM(CASE WHEN {_MISSED} THEN 1 ELSE 0 END) DESC, COUNT(*) DESC LIMIT ?",
        [*where[1], now, count],
    )


def _count_orders(tx: Tx, where: _Where, values: Sequence[str], now: float) -> dict[tuple[str, str], RunTotals]:
    if not values:
        return {}
    # Appending '' keeps the planner off the order_by index, which would read each value's whole history.
    among: _Where = (f"order_by || '' IN ({placeholders(len(values))})", [*values])
    return _count_runs(tx, "flow, order_by", _both(where, among), now)


def _add_stored_order_totals(tx: Tx, orders: dict[Row, RunTotals]) -> None:
    for batch in in_batches(list({value for value, _ in orders})):
        query = f"SELECT order_by, flow, {_SUMS} FROM order_tallies WHERE order_by IN ({placeholders(len(batch))})"
        for row in tx.rows(query, batch):
            if row[:2] in orders:
                _add_row(orders[row[:2]], row[2:])


def _add_row(totals: RunTotals, row: Row) -> None:
    totals.add(RunTotals(row[0], row[1], row[2], row[3], 0, Counter(_decode_latencies(row[4])), row[5]))


def _rows(groups: dict[Row, RunTotals]) -> list[Row]:
    return [
        (*key, t.received, t.errors, t.met, t.missed, to_json(dict(t.latencies)), t.cancelled)
        for key, t in groups.items()
    ]


def _rounded(latencies: Counter[int]) -> Counter[int]:
    rounded: Counter[int] = Counter()
    for latency, count in latencies.items():
        rounded[latency and round(_LATENCY_STEP ** round(math.log(latency, _LATENCY_STEP)))] += count
    return rounded
