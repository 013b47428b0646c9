"""Plays a few hundred seeds, and shows that the checks catch faults that are put in on purpose."""

import os
import subprocess
import sys

import pytest

from riel.adapters.store import messages
from riel.adapters.store.changes import store_changes
from riel.adapters.store.runs import SqlStore
from riel.ports.store import Commit
from riel.service.core import calls
from riel.service.languages.native.kinds import wait_for
from riel.service.runtime import call_executor
from riel.service.runtime.resilience.overdue_calls import OverdueCalls
from tests.deterministic import conversation_invariants
from tests.deterministic.conversation import Conversation
from tests.deterministic.invariants import violations
from tests.deterministic.scenario import Scenario
from tests.deterministic.seeds import play
from tests.support.paths import ROOT

SEEDS = 300
CONVERSATIONS = range(1, SEEDS, 2)


@pytest.mark.parametrize("first", range(0, SEEDS, 50))
def test_the_invariants_hold_through_faults_and_crashes(first):
    """Replay a failure with `make simulation ARGS="--first SEED --seeds 1"`."""
    played = {seed: play(seed) for seed in range(first, first + 50)}
    scenarios = {seed: scenario for seed, (scenario, _) in played.items()}

    assert {seed: broken for seed, (_, broken) in played.items() if broken} == {}
    talks = [scenario for scenario in scenarios.values() if isinstance(scenario, Conversation)]
    runs = [(talk, run) for talk in talks for run in talk.runs("chat") + talk.runs("oven")]
    assert any(conversation_invariants.reply_of(talk, run) for talk, run in runs if run.head.parent)
    for happened in (
        conversation_invariants.reply_of,
        lambda talk, run: run.input.later,
        lambda talk, run: talk.result(run, "paid"),
        lambda talk, run: (talk.result(run, "owner") or {}).get("choice"),
        lambda talk, run: run.record.status == "discarded",
    ):
        assert any(happened(talk, run) for talk, run in runs)
    assert sum(scenario.crashes for scenario in scenarios.values()) > 50
    assert sum(each.faults["misdeed"] for scenario in scenarios.values() for each in scenario.remotes.values()) > 10
    assert sum(len(scenario.parked) for scenario in scenarios.values()) > 10
    assert sum(len(scenario.database.hung) for scenario in scenarios.values()) > 10


def test_a_crash_at_each_commit_boundary_in_turn_breaks_nothing():
    seed = next(seed for seed in range(SEEDS) if len(Scenario(seed).orders) == 2)
    boundaries = Scenario(seed, crash_at=0).play().database.boundaries
    assert boundaries > 20

    for boundary in range(1, boundaries + 1):
        scenario = Scenario(seed, crash_at=boundary).play()
        assert (boundary, scenario.crashes, violations(scenario)) == (boundary, 1, [])


def test_a_scenario_replays_from_its_seed_in_another_process():
    script = (
        "from tests.deterministic.seeds import play\n"
        "for seed in range(5): "
        "print([[(at, key, *args) for at, key, args in each.writes] for each in play(seed)[0].remotes.values()])"
    )
    first, second = (
        subprocess.run(
            [sys.executable, "-c", script],
            env=os.environ | {"PYTHONHASHSEED": hashing},
            cwd=ROOT,
            capture_output=True,
            check=True,
        ).stdout
        for hashing in ("1", "2")
    )

    assert b"welcome" in first
    assert first == second


def is_caught(words, seeds=range(0, 2 * SEEDS, 2)):
    return any(words in violation for seed in seeds for violation in play(seed)[1])


def test_it_catches_a_write_in_doubt_that_is_sent_again_unchecked(monkeypatch):
    for module in (calls, call_executor):
        monkeypatch.setattr(module, "must_check", lambda turn, intent: intent.purpose in ("twin", "settle"))

    assert is_caught("twice: the row")


def test_it_catches_an_acknowledgement_that_comes_before_the_commit(monkeypatch):
    commit = SqlStore.commit

    async def hasty_commit(store, change):
        if change.record.version > 1:
            return await commit(store, change)
        if first := await store.run_with_key(change.record.flow, change.record.key):
            return Commit(stored=False, repeat_of=first)
        store._database.write_together(store_changes, change).add_done_callback(lambda done: done.exception())
        return Commit()

    monkeypatch.setattr(SqlStore, "commit", hasty_commit)

    assert is_caught("was acknowledged, and is not on disk")


def test_it_catches_a_check_that_is_made_while_the_write_is_still_running(monkeypatch):
    monkeypatch.setattr(OverdueCalls, "refusal", lambda overdue, calls, checking: None)

    assert is_caught("twice: the")


def test_it_catches_a_new_order_that_is_swallowed_as_a_reply(monkeypatch):
    monkeypatch.setattr(wait_for, "last_asked_at", lambda run: 0.0)

    assert is_caught("was sent before the question", CONVERSATIONS)


def test_it_catches_a_reply_that_also_gets_a_run_of_its_own(monkeypatch):
    monkeypatch.setattr(messages, "take_message", lambda tx, message, run, now: None)

    assert is_caught("is in 2 runs and waits", CONVERSATIONS)


def test_it_catches_a_reply_that_is_missed_because_it_came_before_the_wait(monkeypatch):
    monkeypatch.setattr(messages, "offer_queued_messages", lambda tx, run, step, wait: None)

    assert is_caught("in time, and was not taken", CONVERSATIONS)


def test_the_operator_reaches_a_process_whose_predecessor_left_a_commit_hanging():
    _, broken = play(14784)
    assert broken == []
