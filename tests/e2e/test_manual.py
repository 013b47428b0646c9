"""The manual's examples work, its links lead somewhere, and its reference is whole."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from riel.adapters.web.api.routes import all_routes
from riel.service.cli.main import main
from riel.service.testing.case_format import CaseFile
from riel.service.wiring.project import check_file
from tests.support.examples import init
from tests.support.manual import blocks, command_lines
from tests.support.paths import ROOT
from tests.support.process import free_port
from tests.support.programs import program

TUTORIAL = ROOT / "docs/quickstart.md"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]


def name_of(page):
    return str(page.relative_to(ROOT))


def test_the_tutorial_prints_what_it_shows(tmp_path):
    program("curl")
    riel, kitchen = free_port(), free_port()
    script = "".join(blocks(TUTORIAL, "sh")).replace("8080", str(riel)).replace("9000", str(kitchen))
    # A busy machine outlasts the tutorial's pauses, so each pause waits for what the pause is for.
    patient = f"""
        trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
        reloaded() {{
            until [ riel.log -nt flows/orders.yaml ] && tail -1 riel.log | grep -q reloaded; do sleep 0.1; done
        }}
        sleep() {{
            command sleep 0.2
            while curl -s -H 'Authorization: Bearer only-for-this-tutorial' localhost:{riel}/api/v1/runs |
                grep -Eq '"status": ?"(queued|running)"'; do command sleep 0.2; done
        }}
    """
    script = patient + script.replace("sleep 2  # Riel reloads.", "reloaded")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["timeout", "110", "bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout + done.stderr
    printed = iter(done.stdout.replace("\ufeff", "").splitlines())
    for shown in "".join(blocks(TUTORIAL, "text")).splitlines():
        pattern = ".*".join(map(re.escape, shown.split("…")))
        assert any(re.fullmatch(pattern, line) for line in printed), f"{shown} is not in:\n{done.stdout}"
    lines = {"sheets/Orders.csv": 1 + 1, "sheets/Planned.csv": 1 + 4, "sms.jsonl": 4, "tickets.txt": 3}
    assert {name: len((tmp_path / "shop" / name).read_text("utf-8").splitlines()) for name in lines} == lines


def yaml_examples():
    for page in PAGES:
        for number, text in enumerate(blocks(page, "yaml")):
            yield pytest.param(page, text, id=f"{page.stem}-{number}")


@pytest.mark.parametrize(("page", "text"), list(yaml_examples()))
def test_each_yaml_example_is_valid(tmp_path, monkeypatch, request, page, text):
    for name in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(name, "a-value-from-the-environment")
    data = YAML(typ="safe").load(text)
    if "cases" in data:
        CaseFile.model_validate(data)
        return
    if "jobs" in data:
        return  # A CI job is not a file of Riel's.
    first = next(iter(data))
    if first in ("retry", "on_error", "expect"):
        data = {"customer": {"call": "crm.get"} | data}
    if all(isinstance(each, dict) and each.keys() & {"call", "placeholder"} for each in data.values()):
        data = {"name": "example", "steps": data}
    elif all(isinstance(each, dict) and "adapter" in each for each in data.values()):
        data = {"ports": data}
    if "desk.yaml" in text:
        (tmp_path / "desk.yaml").write_text(blocks(page, "text")[0])
    if "sales.asl.json" in text:
        (tmp_path / "sales.asl.json").write_bytes(
            (request.getfixturevalue("shared") / "samples/sales.asl.json").read_bytes()
        )
    for module, name in re.findall(r'function: "(\w+):(\w+)"', text):
        (tmp_path / f"{module}.py").write_text(f"def {name}(event, context): ...")
    for module in re.findall(r'adapter: "(\w+):\w+"', text):
        (tmp_path / f"{module}.py").write_text(blocks(page, "python")[0])
    YAML().dump(data, tmp_path / "example.yaml")

    assert [str(error) for error in check_file(tmp_path / "example.yaml").errors] == []


def test_the_cases_pass_on_the_flows_that_the_page_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ports = "customers: {adapter: datastore}, sheet: {adapter: csv}, whatsapp: {adapter: log}, kitchen: {adapter: log}"
    Path("riel.yaml").write_text(f"flows: [orders.yaml]\nports: {{{ports}}}")
    cases = [text for text in blocks(ROOT / "docs/testing.md", "yaml") if "cases:" in text]
    for page, text in zip(("flows", "conversations"), cases, strict=True):
        Path("orders.yaml").write_text(blocks(ROOT / f"docs/{page}.md", "yaml")[0])
        Path("cases.yaml").write_text(text)
        done = CliRunner().invoke(main, ["test", "cases.yaml"])
        assert "1 passed, 0 failed." in done.output, done.output


def test_the_commands_that_import_a_blueprint_end_in_a_passing_test(tmp_path, monkeypatch, shared):
    monkeypatch.chdir(tmp_path)
    Path("blueprint.json").write_bytes((shared / "samples/bakery.blueprint.json").read_bytes())
    lines = command_lines(ROOT / "docs/from-make.md")
    imported, validated, tested = (CliRunner().invoke(main, shlex.split(line, comments=True)) for line in lines)
    assert imported.exit_code == 0, imported.output
    assert "the environment variable GOOGLE_CREDENTIALS is not set" in validated.output
    assert "1 passed, 0 failed." in tested.output


# These commands serve, or need an account, a file or a run. test_manual_on_real_runs.py supplies the last two.
_NEEDS_MORE = re.compile(r"serve|init|import|\.live\.|blueprint|shop/|orders\.csv|social|\b(ID|RUN|[0-9a-f]{22})")


def commands_in(page):
    return [shlex.split(line, comments=True) for line in command_lines(page) if not _NEEDS_MORE.search(line)]


@pytest.mark.parametrize("page", [each for each in PAGES if each != TUTORIAL and commands_in(each)], ids=name_of)
def test_each_command_works_in_the_bakery(tmp_path, monkeypatch, page):
    monkeypatch.chdir(init(tmp_path, "bakery").parent)
    assert CliRunner().invoke(main, ["send", "orders", "samples/messages.jsonl"]).exit_code == 0
    for words in commands_in(page):
        fewer_runs = ["--runs", "50"] if words[0] == "simulate" else []
        typed = "y\n" if words[0] == "forget" else "a long password\n" * 2
        done = CliRunner().invoke(main, words + fewer_runs, input=typed)
        assert done.exit_code == 0, f"riel {shlex.join(words)}\n{done.output}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_each_link_command_and_flag_exists(page):
    text = page.read_text("utf-8")
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]

    for line in re.findall(r"(?:`|^\$? ?)riel ([a-z][^`\n#$\\|]*)", text, re.MULTILINE):
        words, command = shlex.split(line.replace('"', "").replace("'", "")), main
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(None, words.pop(0))
            assert command is not None, line
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)} | {"--help"}
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= known, line


def test_the_reference_and_the_readme_leave_nothing_out():
    reference, readme = (ROOT / "docs/reference.md").read_text("utf-8"), (ROOT / "README.md").read_text("utf-8")
    assert [name for name in main.list_commands(None) if f"`riel {name}`" not in reference] == []
    assert [route.path for route in all_routes(None) if f"`{route.path[8:]}`" not in reference] == []
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
