"""What the store's SQL is written against. One text serves SQLite and PostgreSQL, with `?` for parameters."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import lru_cache
from itertools import chain
from typing import Any, Protocol, TypeAlias, TypeVar

import msgspec

from riel.ports.values import Json

T = TypeVar("T")
Row: TypeAlias = tuple[Any, ...]
_ROWS_PER_STATEMENT = 64
_encode = msgspec.json.Encoder().encode
from_json: Callable[[str], Json] = msgspec.json.Decoder().decode


class Tx(Protocol):
    """One open transaction."""

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """Runs a statement, and returns the number of rows that it changed."""

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]: ...

    def lock(self, *names: str) -> None:
        """Takes named locks until this transaction ends. Other transactions that ask for one of the names wait."""

    def set_timer(self, run: str, at: float) -> None:
        """Has the dispatch look at a run at the time `at`.

        Call this whenever a run is stored with a `wake_at` and no owner.
        """


class Backend(Protocol):
    """Runs a function in one transaction, away from the event loop.

    A fault of the database is raised as `Unavailable`. A backend sets no deadlines: `Database` cancels what is late.
    """

    shared: bool
    """Whether other processes serve from the same database."""

    async def write(self, work: Callable[[Tx], T]) -> T: ...

    async def long_write(self, work: Callable[[Tx], T]) -> T:
        """Runs a write that may take any time, such as a copy of a whole database."""

    async def read(self, work: Callable[[Tx], T]) -> T:
        """Runs `work` on one snapshot."""

    async def long_read(self, work: Callable[[Tx], T]) -> T:
        """Runs a read that may be slow on a separate connection, so that it cannot hold up the reads of runs."""

    async def release_space(self) -> bool:
        """Implements `Upkeep.release_space`."""

    def advisory_lock(self, name: str, *, alone: bool) -> AbstractAsyncContextManager[None]:
        """Takes a lock among replicas, for the length of one call. Holders that are not `alone` share the lock."""


def to_json(value: object) -> str:
    return _encode(value).decode()


def first_value(tx: Tx, sql: str, parameters: Sequence[object] = ()) -> Any:
    rows = tx.rows(sql, parameters)
    return rows[0][0] if rows else None


def ids_of(tx: Tx, query: str, parameters: Sequence[object] = ()) -> list[str]:
    """Returns the sorted run ids in a query's column `id`.

    The ids come joined in one row, because after each row the thread has to win the GIL back from the event loop.
    """
    joined = first_value(tx, f"SELECT group_concat(id, ' ') FROM ({query}) AS found", parameters)
    return sorted((joined or "").split())


def placeholders(count: int) -> str:
    return ",".join("?" * count)


def insert_rows(tx: Tx, into: str, rows: Sequence[Sequence[object]], on_conflict: str = "") -> int:
    """Inserts rows, and returns the number changed.

    One statement carries many rows, because after each statement the thread has to win the GIL back from the event
    loop.
    """
    changed = 0
    for batch in in_batches(rows):
        changed += tx.execute(_insert(into, len(batch[0]), len(batch), on_conflict), list(chain.from_iterable(batch)))
    return changed


def in_batches(items: Sequence[T]) -> list[Sequence[T]]:
    """Splits items into batches that each fit one statement."""
    return [items[start : start + _ROWS_PER_STATEMENT] for start in range(0, len(items), _ROWS_PER_STATEMENT)]


@lru_cache(maxsize=512)
def _insert(into: str, width: int, count: int, on_conflict: str) -> str:
    return f"INSERT INTO {into} VALUES {','.join([f'({placeholders(width)})'] * count)} {on_conflict}"
