"""The `Upkeep`, in SQL that both databases run. Each transaction is small, so that runs never wait long for one."""

from functools import partial

from riel.adapters.store.changes import erase_content
from riel.adapters.store.database import Database
from riel.adapters.store.sql import Tx, ids_of, placeholders
from riel.adapters.store.totals import FINAL, roll_up_runs
from riel.adapters.store.waits import delete_old_events

_BATCH_SIZE = 500
_NO_OPEN_LETTER = "NOT EXISTS (SELECT 1 FROM dead_letters WHERE run = runs.id AND status || '' IN ('open', 'retrying'))"


class SqlUpkeep:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.release_space = database.backend.release_space

    async def roll_up(self, at_least: int) -> None:
        query = f"SELECT id FROM runs WHERE folded IS NULL AND id > ? AND {FINAL} AND {_NO_OPEN_LETTER}"

        def settled_runs(after: str, tx: Tx) -> list[str]:
            return ids_of(tx, f"{query} ORDER BY id LIMIT ?", (after, _BATCH_SIZE))

        after = ""
        while len(runs := await self._database.long_read(partial(settled_runs, after))) >= min(at_least, _BATCH_SIZE):
            await self._database.write(partial(roll_up_runs, runs=runs))
            after = runs[-1]

    async def prune(self, ended_before: float, now: float) -> int:
        query = "SELECT id FROM runs WHERE folded = 1 AND erased_at IS NULL AND ended_at < ? ORDER BY ended_at LIMIT ?"
        runs = await self._database.long_read(lambda tx: ids_of(tx, query, (ended_before, _BATCH_SIZE)))

        def erase(tx: Tx) -> None:
            among = placeholders(len(runs))
            tx.execute(f"UPDATE runs SET erased_at = ?, version = version + 1 WHERE id IN ({among})", (now, *runs))
            tx.execute(f"DELETE FROM dead_letters WHERE run IN ({among})", runs)
            tx.execute(f"DELETE FROM children WHERE parent IN ({among})", runs)
            erase_content(tx, runs)

        if runs:
            await self._database.write(erase)
        return len(runs) + await self._prune_events(ended_before)

    async def _prune_events(self, before: float) -> int:
        any_old = "SELECT 1 FROM events WHERE run IS NULL AND at < ? LIMIT 1"
        if not await self._database.long_read(lambda tx: tx.rows(any_old, (before,))):
            return 0
        return await self._database.write(lambda tx: delete_old_events(tx, before, _BATCH_SIZE))
