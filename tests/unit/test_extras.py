"""The extra `all` and the image must keep up with the dependencies."""

import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from riel.adapters import testing
from riel.adapters.common.extras import missing_extra

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = {name: needs for name, needs in PROJECT["optional-dependencies"].items() if name not in ("all", "testing")}


def names(requirements):
    return {re.match(r"[\w.-]+", each)[0].lower().replace(".", "-") for each in requirements}


def test_all_has_every_extra():
    (everything,) = PROJECT["optional-dependencies"]["all"]
    assert set(everything.removeprefix("riel[").removesuffix("]").split(",")) == EXTRAS.keys()


def test_the_image_pins_every_dependency_of_every_extra():
    pinned = [line for line in (ROOT / "deploy/requirements.txt").read_text().splitlines() if line[0] != "#"]
    assert all(re.fullmatch(r"[\w-]+==[\w.]+", line) for line in pinned)
    assert names(sum(EXTRAS.values(), PROJECT["dependencies"])) <= names(pinned)


@pytest.mark.parametrize(
    ("pip", "start"), [(True, [sys.executable, "-m", "pip"]), (None, ["uv", "pip"])], ids=["pip", "no pip"]
)
def test_a_missing_extra_gives_a_command_that_names_its_libraries_and_not_riel(monkeypatch, pip, start):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: pip)

    command = shlex.split(missing_extra("postgres").partition(": ")[2])

    assert command[: len(start) + 1] == [*start, "install"] and sys.executable in command
    assert names(command[-2:]) == {"procrastinate", "psycopg"}


def test_a_contract_suite_without_pytest_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pytest", None)
    monkeypatch.delitem(sys.modules, "riel.adapters.testing.source_contract", raising=False)

    with pytest.raises(ModuleNotFoundError, match=r"SourceContract needs the `testing` extra: .* install .*pytest"):
        _ = testing.SourceContract
