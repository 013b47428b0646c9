"""The `sql` port in a real `riel serve` that is killed while it writes."""

import random
import sqlite3
from contextlib import closing

import anyio
import pytest

from tests.support.process import eventually, serving, write_project

ORDERS = """
name: orders
trigger: {adapter: webhook, verify: none}
key: "{{ message.n }}"
steps:
  save:
    call: db.execute
    with: {sql: "INSERT INTO orders (n) VALUES (:n) RETURNING n", params: {n: "{{ message.n }}"}}
  read:
    call: db.query
    with: {sql: "SELECT count(*) AS found FROM orders WHERE n = :n", params: {n: "{{ steps.save.rows[0].n }}"}}
    expect: [{that: "{{ result[0].found == 1 }}"}]
"""
# Each commit stays inside the server for a while, so that most kills fall in one.
SLOW_COMMITS = """
CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.2); RETURN NULL; END';
CREATE CONSTRAINT TRIGGER dawdle AFTER INSERT ON orders INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION dawdle()
"""


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
async def test_each_order_is_written_once_through_kills_and_a_lost_write_is_found(tmp_path, request, kind):
    postgres = request.getfixturevalue("postgres") if kind == "postgresql" else None
    url = postgres.new_database() if postgres else "sqlite:///shop.db"

    def sql(text):
        if postgres:
            return [int(each) for each in postgres.sql(url, text).split()]
        with closing(sqlite3.connect(tmp_path / "shop.db", isolation_level=None, timeout=30)) as file:
            return [value for (value,) in file.execute(text)]

    sql("CREATE TABLE orders (n integer)" + (f"; {SLOW_COMMITS}" if postgres else ""))
    # The server's restart can fail enough calls to open the breaker, which would usually rest for five minutes.
    port = f'{{adapter: sql, url: "{url}", settle: 0s, breaker: {{reset: 1s}}}}'
    config = write_project(tmp_path, f"ports: {{db: {port}}}", orders=ORDERS)
    runs, pauses = [], random.Random(1)
    async with serving(config) as riel:
        for _ in range(3):
            runs += [await riel.send("orders", {"n": len(runs) + each}) for each in range(8)]
            await anyio.sleep(pauses.random() * 0.01)
            await riel.restart()
        if postgres:
            runs.append(await riel.send("orders", {"n": len(runs)}))
            await eventually(lambda: sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
            postgres.stop()
            postgres.start()
        assert {(await riel.run_when(run))["status"] for run in runs} == {"succeeded"}
        assert sql("SELECT n FROM orders ORDER BY n") == list(range(len(runs)))

        assert "planned 2 of the flows' 2" in (await riel.command("doctor")).out
        sql("""DELETE FROM riel_effects WHERE result LIKE '%"n":3}%'""")
        found = (await riel.command("reconcile", "--json")).json
    assert (found["checked"], found["missing"]) == (len(runs), [{"run": runs[3], "step": "save"}])
