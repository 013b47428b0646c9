"""Writes the tables of calls in docs/connectors.md from the connector files. Run it with `python -m`."""

import re

from ruamel.yaml import YAML

from riel.adapters.catalog import Catalog
from tests.support.paths import ROOT

PAGE = ROOT / "docs/connectors.md"
_HEAD = "| Call | Arguments | What it does |\n|---|---|---|\n"


def current_page():
    page = PAGE.read_text("utf-8")
    for name, file in Catalog(ROOT).connector_files().items():
        calls = YAML(typ="safe").load(file)["calls"]
        table = _HEAD + "".join(_row(call, spec) for call, spec in calls.items())
        found = re.search(rf"^`adapter: {name}`(?:(?!^## ).)*?^((?:\|[^\n]*\n)+)", page, re.DOTALL | re.MULTILINE)
        assert found, f"{PAGE.name} needs a paragraph that starts with `adapter: {name}`, and a table below it"
        page = page[: found.start(1)] + table + page[found.end(1) :]
    return page


def _row(name, call):
    arguments = [f"`{each}`" for each in call.get("required", ())]
    if optional := ", ".join(f"`{each}`" for each in call.get("optional", ())):
        arguments.append(f"[{optional}]")
    return f"| `{name}` | {', '.join(arguments)} | {call['description']} |\n"


if __name__ == "__main__":
    PAGE.write_text(current_page(), "utf-8")
