"""The `sql` adapter. A write stores its effect key and result in its own transaction, so it happens exactly once."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial

import msgspec
from pydantic import Field, PositiveInt, SecretStr, field_validator

from riel.adapters.common.arguments import as_text, mapping_argument
from riel.adapters.common.extras import extra_warnings, import_extra
from riel.adapters.sql.database import Database, Transaction
from riel.adapters.sql.rows import Rows
from riel.adapters.sql.sqlite import Sqlite
from riel.adapters.sql.statements import Statement, argument_faults
from riel.ports.errors import CallError, Kind
from riel.ports.outbound import Adapter, AdapterSettings, Call, Context, Landing, Operation
from riel.ports.values import Duration, Json
from riel.ports.warnings import Warns

_SQLITE = "sqlite:///"
_TABLE = "riel_effects"
_CREATE = f"CREATE TABLE {_TABLE} (effect_key text PRIMARY KEY, result text NOT NULL, expires_at bigint NOT NULL)"
_PRUNED_AT_ONCE = 10_000
_EXPIRED = f"SELECT effect_key FROM {_TABLE} WHERE expires_at < :now LIMIT {_PRUNED_AT_ONCE}"
_PRUNE = f"DELETE FROM {_TABLE} WHERE effect_key IN ({_EXPIRED})"
_PRUNE_EVERY = 600.0
_EXPLAINED = ("select", "insert", "update", "delete", "with", "merge", "values", "replace")
_NEEDS_REAL_VALUES = ("IndeterminateDatatype", "AmbiguousFunction", "AmbiguousParameter", "DatatypeMismatch")


class SqlSettings(AdapterSettings):
    url: SecretStr = Field(description="postgresql://USER:PASSWORD@HOST/NAME, or sqlite:///FILE beside riel.yaml.")
    max_rows: PositiveInt = Field(1000, description="A result with more rows is a `data` error.")
    keep: Duration = Field(90 * 86400.0, ge=86400.0, description="How long the record of each write is kept.")

    @field_validator("url")
    @classmethod
    def _names_a_database(cls, secret: SecretStr) -> SecretStr:
        url = secret.get_secret_value().strip()
        if not url.startswith(("postgresql://", "postgres://", _SQLITE)) or url in (_SQLITE, f"{_SQLITE}:memory:"):
            raise ValueError("must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE")
        return SecretStr(url)


class Sql(Warns, Adapter):
    Settings = SqlSettings
    operations = {
        "query": Operation(
            required=("sql",),
            optional=("params",),
            writes=False,
            in_doubt="retry",
            argument_faults=partial(argument_faults, writes=False),
        ),
        "execute": Operation(
            required=("sql",),
            optional=("params",),
            in_doubt="check",
            check_batch=100,
            argument_faults=partial(argument_faults, writes=True),
        ),
    }
    policy = {"concurrency": 4, "settle": "1s"}

    def __init__(self, settings: SqlSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._tidied_at: float | None = None

    @classmethod
    def warnings(cls, settings: SqlSettings) -> Iterable[tuple[str, str]]:
        return () if settings.url.get_secret_value().startswith(_SQLITE) else extra_warnings("psycopg", "postgres")

    @cached_property
    def _database(self) -> Database:
        url = self.settings.url.get_secret_value()
        if url.startswith(_SQLITE):
            return Sqlite(self.context.folder / url.removeprefix(_SQLITE))
        import_extra("psycopg", "postgres")
        from riel.adapters.sql.postgres import Postgres

        return Postgres(url)

    async def call(self, call: Call) -> Json:
        statement, rows = self._statement(call.args.get("sql")), Rows(self.settings.max_rows)
        values = statement.values(mapping_argument(call.args, "params"))
        if call.operation == "query":
            async with self._database.transaction("read") as transaction:
                await transaction.run(statement.text, values, rows)
            return rows.records
        try:
            await self._tidy()
            async with self._database.transaction("write") as transaction:
                await transaction.lock(call.key)
                if (earlier := await self._recorded(transaction, call)).count:
                    return earlier.result
                result = {"count": await transaction.run(statement.text, values, rows), "rows": rows.records}
                expires_at = int(self.context.clock() + self.settings.keep)
                record = f"INSERT INTO {_TABLE} (effect_key, result, expires_at) VALUES (:key, :result, :expires_at)"
                await self._run(transaction, record, key=call.key, result=as_text(result), expires_at=expires_at)
        except CallError as error:
            if error.failure.kind is Kind.CONFIG:
                self._tidied_at = None  # The missing table may be Riel's own.
            raise
        return result

    async def check(self, calls: Sequence[Call]) -> Sequence[Landing]:
        async with self._database.transaction("check") as transaction:
            # A commit whose answer was lost may still be under way. Its lock ends when it does.
            for key in sorted(call.key for call in calls):
                await transaction.lock(key)
            has_table = await transaction.has_table(_TABLE)
            landings = [await self._recorded(transaction, call) if has_table else Landing(0) for call in calls]
        forgotten_before = self.context.clock() - self.settings.keep
        for call, landing in zip(calls, landings, strict=True):
            if not landing.count and 0 < call.first_sent_at < forgotten_before:
                raise CallError(Kind.DATA, "the write is older than `keep`, so only a person can tell if it landed")
        return landings

    async def diagnose(self, uses: Sequence[Call]) -> str:
        """Has the database plan each of the flows' statements, which finds a wrong name and runs nothing."""
        async with self._database.transaction("read") as transaction:
            can_record = await transaction.has_table(_TABLE) or await transaction.may_create_tables()
        if not can_record and any(use.operation == "execute" for use in uses):
            raise CallError(Kind.CONFIG, f"`execute` needs the table {_TABLE}, and this user may not create it")
        statements = {use.args["sql"]: self._statement(use.args["sql"]) for use in uses if use.args.get("sql")}
        if any(each.verb in ("create", "alter") for each in statements.values()):
            return "the database can be read; the statements were not tried, since the flows change its tables"
        planned = 0
        for sql, statement in statements.items():
            try:
                if statement.verb in _EXPLAINED:
                    async with self._database.transaction("check") as transaction:
                        await transaction.run(f"EXPLAIN {statement.text}", [None] * len(statement.names), Rows(10**6))
                    planned += 1
            except CallError as error:
                if error.failure.name not in _NEEDS_REAL_VALUES:
                    raise CallError(error.failure.kind, f"{error}, in: {' '.join(sql.split())[:80]}") from None
        return f"the database can be read, and it has planned {planned} of the flows' {len(statements)} statements"

    async def close(self) -> None:
        if "_database" in vars(self):
            await self._database.close()

    async def _tidy(self) -> None:
        """Makes Riel's table if it is missing, and now and then removes the records that have expired."""
        now = self.context.clock()
        if self._tidied_at is not None and abs(now - self._tidied_at) < _PRUNE_EVERY:
            return
        async with self._database.transaction("write") as transaction:
            await transaction.lock(_TABLE)
            # IF NOT EXISTS would need the right to create tables even when the table is there.
            if not await transaction.has_table(_TABLE):
                await self._run(transaction, _CREATE)
                await self._run(transaction, f"CREATE INDEX {_TABLE}_expiry ON {_TABLE} (expires_at)")
            pruned = await transaction.run(self._statement(_PRUNE).text, [int(now)], Rows(0))
        self._tidied_at = now if pruned < _PRUNED_AT_ONCE else None

    async def _recorded(self, transaction: Transaction, call: Call) -> Landing:
        found = await self._run(transaction, f"SELECT result FROM {_TABLE} WHERE effect_key = :key", key=call.key)
        return Landing(1, msgspec.json.decode(found[0]["result"])) if found else Landing(0)

    async def _run(self, transaction: Transaction, sql: str, **params: Json) -> list[dict[str, Json]]:
        statement, rows = self._statement(sql), Rows(1, most_bytes=None)
        await transaction.run(statement.text, statement.values(params), rows)
        return rows.records

    def _statement(self, sql: Json) -> Statement:
        try:
            return Statement.parse(sql, self._database.placeholder)
        except ValueError as error:
            raise CallError(Kind.DATA, f"`sql` {error}") from None
