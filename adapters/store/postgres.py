"""PostgreSQL through psycopg, running the same SQL as SQLite. Any number of replicas may share it."""

import asyncio
import hashlib
import logging
import random
import re
import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import lru_cache, partial
from itertools import count
from typing import Any, TypeAlias, TypeVar

import anyio
import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from riel.adapters.store.database import Database, committing
from riel.adapters.store.deadlines import TimedOut, while_answering
from riel.adapters.store.postgres_connections import (
    AsyncConnection,
    Checkout,
    Connection,
    commit,
    end_abandoned_backends,
)
from riel.adapters.store.schema import apply_migrations
from riel.adapters.store.sql import Row, Tx
from riel.ports.errors import BadInput, RielError, Unavailable
from riel.ports.support.waits import exponential_waits

log = logging.getLogger(__name__)

T = TypeVar("T")
SetTimers: TypeAlias = Callable[[Connection, Mapping[str, float]], None]

_CONNECTION_DEFAULTS: dict[str, Any] = {
    "application_name": "riel",
    "target_session_attrs": "read-write",
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
# A frozen replica must not keep its locks, and replicas that wait for each other's locks back off and try again.
# Tables here swing between empty and large faster than their statistics follow, so plans keep to the indexes.
_SESSION_SETTINGS = """
    SET idle_in_transaction_session_timeout = '5s'; SET lock_timeout = '200ms';
    SET enable_seqscan = off; SET jit = off; SET client_min_messages = warning;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
_LONGEST_LOCK = "30s"
_LONGEST_WAIT_FOR_LOCK = 60.0
_LONGEST_CONTENTION = 6.0
_LONGEST_COMMIT = 20.0
_CONNECT_WITHIN = 5
_CONNECT_WITHIN_AMONG_HOSTS = 2
_LONGEST_WAIT_AT_START = 20.0
_CONTENTION_ERRORS = (
    errors.LockNotAvailable,
    errors.DeadlockDetected,
    errors.SerializationFailure,
    errors.UniqueViolation,
)
_OUTAGE_ERRORS = (
    psycopg.OperationalError,
    psycopg.InterfaceError,
    errors.IdleInTransactionSessionTimeout,
    errors.ReadOnlySqlTransaction,
    errors.InsufficientPrivilege,
)


class PostgresTx:
    """A transaction that gathers its timers, so that they can be stored together just before the commit."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.timers: dict[str, float] = {}
        self.changed_rows = False

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> int:
        cursor = psycopg.RawCursor(self.connection).execute(_in_dialect(sql), parameters)
        self.changed_rows |= cursor.rowcount > 0 and sql.startswith(("INSERT", "UPDATE", "DELETE"))
        return cursor.rowcount

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        return psycopg.RawCursor(self.connection).execute(_in_dialect(sql), parameters).fetchall()

    def lock(self, *names: str) -> None:
        if names:
            numbers = sorted(set(map(_lock_number, names)))
            self.execute("SELECT pg_advisory_xact_lock(number) FROM unnest(?::bigint[]) AS number", (numbers,))

    def set_timer(self, run: str, at: float) -> None:
        self.timers[run] = min(at, self.timers.get(run, at))


class _ConnectionPool:
    """Opens a connection when one is needed and drops a broken one, so work goes on the moment the server is back.

    psycopg_pool does not fit, because it connects in the background. Its caller waits out a timeout and gets
    `PoolTimeout`, which does not name the cause. It also reconnects after doubling pauses: when tried with an outage of
    17 seconds, it stayed down for 10 seconds after the server was back.
    """

    def __init__(
        self, conninfo: str, count: int, begin: str, set_timers: SetTimers, on_lost: Callable[[], None]
    ) -> None:
        self._conninfo = conninfo
        self._limiter = anyio.CapacityLimiter(count)
        self._begin_statement = begin
        self._set_timers = set_timers
        self._on_lost = on_lost
        self._idle: list[Connection] = []

    async def run(self, work: Callable[[Tx], T], checkout: Checkout) -> T:
        try:
            return await anyio.to_thread.run_sync(
                self._transact, work, checkout, limiter=self._limiter, abandon_on_cancel=True
            )
        except anyio.get_cancelled_exc_class():
            checkout.abandon()
            self._on_lost()
            raise
        except errors.ProgramLimitExceeded:
            # psycopg counts this error as an outage, which would fail a whole group commit again and again.
            raise BadInput("a name or key is too long for PostgreSQL to store") from None
        except _OUTAGE_ERRORS as error:
            if not isinstance(error, _CONTENTION_ERRORS):
                self._on_lost()
            raise _unavailable(error) from None
        except psycopg.DataError as error:
            if error.sqlstate is not None:
                raise
            raise BadInput("text with a NUL character cannot be stored or searched for") from None

    def close(self) -> None:
        """Closes the idle connections, which never waits for the server."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _transact(self, work: Callable[[Tx], T], checkout: Checkout) -> T:
        pauses = _retry_pauses(0.005, 0.1, give_up_after=_LONGEST_CONTENTION)
        while True:
            pause = next(pauses)
            try:
                return self._transact_once(work, checkout)
            except _CONTENTION_ERRORS:
                if pause is None:
                    raise
            time.sleep(pause)

    def _transact_once(self, work: Callable[[Tx], T], checkout: Checkout) -> T:
        connection = self._begin_transaction(checkout)
        try:
            result = work(tx := PostgresTx(connection))
            if tx.timers:
                self._set_timers(connection, tx.timers)
            checkout.before_commit()
            commit(connection)
            return result
        except BaseException:
            if not connection.closed:
                connection.rollback()
            raise
        finally:
            if checkout.release() and not connection.closed:
                self._idle.append(connection)
            else:
                connection.close()

    def _begin_transaction(self, checkout: Checkout) -> Connection:
        while True:
            try:
                checkout.hold(connection := self._idle.pop())
                connection.execute(self._begin_statement)
            except IndexError:
                checkout.hold(connection := psycopg.connect(self._conninfo, autocommit=True))
                connection.execute(_SESSION_SETTINGS)
                end_abandoned_backends(connection)
                connection.execute(self._begin_statement)
            except _OUTAGE_ERRORS:
                checkout.release()
                connection.close()  # The server has restarted since the connection was last used.
                continue
            return connection


class Postgres:
    """The `Backend` for PostgreSQL, with separate pools for writes, reads and slow reads.

    When one connection is lost or given up, all idle ones are closed, because they may lead to a former primary.
    """

    shared = True

    def __init__(self, conninfo: str, set_timers: SetTimers) -> None:
        self.conninfo = conninfo
        writing, snapshot = "BEGIN ISOLATION LEVEL READ COMMITTED", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        self._writer = _ConnectionPool(conninfo, 1, writing, set_timers, self.close)
        self._readers = _ConnectionPool(conninfo, 2, snapshot, set_timers, self.close)
        self._long_readers = _ConnectionPool(conninfo, 2, snapshot, set_timers, self.close)

    async def write(self, work: Callable[[Tx], T]) -> T:
        return await self._writer.run(partial(_always_writing, work), Checkout())

    async def long_write(self, work: Callable[[Tx], T]) -> T:
        """Gives only the commit a deadline, since the server answers reads while a commit waits for a standby."""
        loop, scope = asyncio.get_running_loop(), anyio.CancelScope()

        def start_deadline() -> None:
            scope.deadline = loop.time() + _LONGEST_COMMIT

        checkout = Checkout(before_commit=partial(loop.call_soon_threadsafe, start_deadline))
        with scope:
            return await self._writer.run(work, checkout)
        raise TimedOut(_LONGEST_COMMIT)

    async def read(self, work: Callable[[Tx], T]) -> T:
        return await self._readers.run(work, Checkout())

    async def long_read(self, work: Callable[[Tx], T]) -> T:
        return await self._long_readers.run(work, Checkout())

    async def release_space(self) -> bool:
        """Does nothing, because autovacuum releases the space."""
        return True

    @asynccontextmanager
    async def advisory_lock(self, name: str, *, alone: bool) -> AsyncIterator[None]:
        connection = None
        try:
            try:
                connection = await AsyncConnection.connect(self.conninfo)
                await connection.execute(f"SET idle_in_transaction_session_timeout = '{_LONGEST_LOCK}'")
                statement = "SELECT pg_advisory_xact_lock(%s)" if alone else "SELECT pg_advisory_xact_lock_shared(%s)"
                connection.answer_within = _LONGEST_WAIT_FOR_LOCK
                await connection.execute(statement, (_lock_number(name),))
            except _OUTAGE_ERRORS as error:
                raise _unavailable(error) from None
            yield
        finally:
            if connection is not None:
                await connection.close()

    def close(self) -> None:
        for pool in (self._writer, self._readers, self._long_readers):
            pool.close()


@asynccontextmanager
async def open_postgres(
    url: str, set_up_timers: Callable[[Connection], None], set_timers: SetTimers, *, serving: bool = False
) -> AsyncIterator[Database]:
    """Opens and migrates a database. With `serving`, it waits a little for a database that is still starting."""
    backend = Postgres(_conninfo(url), set_timers)
    try:
        await _prepare(backend, set_up_timers, _LONGEST_WAIT_AT_START if serving else 0.0)
        async with committing(backend) as database:
            yield database
    finally:
        backend.close()


@asynccontextmanager
async def open_postgres_to_read(url: str) -> AsyncIterator[Database]:
    """Opens a database as it is: nothing is created or migrated, and no write is committed."""
    backend = Postgres(_conninfo(url), lambda connection, timers: None)
    try:
        if not await backend.read(lambda tx: tx.rows("SELECT 1 WHERE to_regclass('runs') IS NOT NULL")):
            raise RielError("Riel has not used this database yet, so there are no stored runs")
        yield Database(backend)
    finally:
        backend.close()


def connection_of(tx: Tx) -> Connection:
    assert isinstance(tx, PostgresTx)
    return tx.connection


def _always_writing(work: Callable[[Tx], T], tx: Tx) -> T:
    """Adds a write that leaves nothing behind to work that may have changed nothing.

    A commit waits for the synchronous standby only if it has written. Without that wait, a sender's repeat could be
    acknowledged on the strength of an earlier commit that no standby has.
    """
    assert isinstance(tx, PostgresTx)
    result = work(tx)
    if not tx.changed_rows:
        name = f"flush {secrets.token_hex(8)}"
        tx.execute("INSERT INTO documents VALUES (?, 'null')", (name,))
        tx.execute("DELETE FROM documents WHERE name = ?", (name,))
    return result


async def _prepare(backend: Postgres, set_up_timers: Callable[[Connection], None], wait_for: float) -> None:
    """Creates and migrates the tables. An unavailable database is tried again for `wait_for` seconds."""
    for retries, pause in enumerate(_retry_pauses(1.0, 2.0, give_up_after=wait_for)):
        try:
            await while_answering(backend, backend.long_write(partial(_set_up, set_up_timers)))
            return
        except Unavailable as error:
            if pause is None:
                raise
            if not retries:
                log.warning("%s; trying again for %.0f s", error, wait_for)
        await anyio.sleep(pause)


def _retry_pauses(first: float, longest: float, *, give_up_after: float) -> Iterator[float | None]:
    """Yields, before each attempt, the pause to take if that attempt fails, or None if the attempt is the last.

    Each pause is a random part of an exponential wait, so that replicas that collided do not collide again.
    """
    give_up_at = time.monotonic() + give_up_after
    for wait in exponential_waits(first, longest):
        time_left = give_up_at - time.monotonic()
        yield min(random.uniform(0, wait), time_left) if time_left > 0 else None


def _set_up(set_up_timers: Callable[[Connection], None], tx: Tx) -> None:
    if (encoding := connection_of(tx).info.parameter_status("server_encoding")) != "UTF8":
        raise RielError(f"the PostgreSQL database has the encoding {encoding}; create it with ENCODING 'UTF8'")
    tx.lock("migrations")
    set_up_timers(connection_of(tx))
    apply_migrations(tx, _schema_in_dialect)


def _conninfo(url: str) -> str:
    try:
        given = conninfo_to_dict(url)
        # Hosts are tried in turn, so a silent host must leave time for the next.
        timeout = _CONNECT_WITHIN_AMONG_HOSTS if "," in str(given.get("host")) else _CONNECT_WITHIN
        defaults = _CONNECTION_DEFAULTS | {"connect_timeout": timeout}
        return make_conninfo("", **defaults | given | {"client_encoding": "UTF8"})
    except psycopg.ProgrammingError:
        # psycopg's own message would quote the password.
        raise RielError(
            "`database` is not a valid URL: write postgresql://USER:PASSWORD@HOST:PORT/NAME, and percent-encode "
            "any of @ : / ? % in the password"
        ) from None


def _unavailable(error: psycopg.Error) -> Unavailable:
    """Keeps only the first line of the error, because the details can quote a row."""
    return Unavailable("PostgreSQL cannot be used: " + " ".join(str(error).partition("\n")[0].split()))


def _lock_number(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)


@lru_cache(maxsize=1024)
def _in_dialect(sql: str) -> bytes:
    """Translates a statement from SQLite's dialect.

    PostgreSQL's cast to an integer rounds, where SQLite's truncates. The parameters get the server's own spelling,
    since psycopg would otherwise parse a long statement again each time.
    """
    sql = re.sub(r"CAST\((.+?) AS BIGINT\)", r"CAST(TRUNC(\1) AS BIGINT)", sql).replace("group_concat(", "string_agg(")
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql).encode()


def _schema_in_dialect(statement: str) -> str:
    """Translates a migration's statement. Text sorts by code point, as in SQLite, whatever the database's locale."""
    statement = statement.replace(" WITHOUT ROWID", "").replace(" TEXT", ' TEXT COLLATE "C"')
    return statement.replace("INTEGER PRIMARY KEY AUTOINCREMENT", "BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY")
