"""Every name that a user can write is in the manual."""

import json
import re

import pytest

from riel.adapters.catalog import ADAPTERS, Catalog
from riel.service.config.connectors import ConnectorReader
from riel.service.config.ports import PolicyKeys
from riel.service.config.validation import keys_of
from riel.service.languages.expressions import library
from tests.support.paths import ROOT


def names_in(text):
    """Returns the words set as code in sentences and tables. A name that only an example uses is not explained."""
    prose = re.sub(r"^```.*?^```", "", text, flags=re.DOTALL | re.MULTILINE)
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", prose))))


def pages():
    """Leaves out the page for contributors, and the generated table, which names every call and explains none."""
    found = {page.stem: page.read_text("utf-8") for page in ROOT.glob("docs/*.md") if page.stem != "architecture"}
    found["guarantees"] = re.sub(r"\| Adapter \| Changes nothing .*\n(\|.*\n)*", "", found["guarantees"])
    return {name: names_in(text) for name, text in found.items()}


def keys_in(schema):
    if isinstance(schema, dict):
        for name, value in schema.items():
            if name == "properties":
                yield from value
                value = list(value.values())
            yield from keys_in(value)
    elif isinstance(schema, list):
        for each in schema:
            yield from keys_in(each)


def test_each_call_and_argument_is_on_a_page_that_names_its_adapter():
    catalog, manual = Catalog(ROOT), pages()
    adapters = {name: catalog.adapter(name) for name in ADAPTERS}
    adapters |= ConnectorReader(catalog, keys_of(PolicyKeys)).adapters()
    missing = []
    for name, adapter in adapters.items():
        known = set().union(*(words for words in manual.values() if name in words))
        for call, operation in adapter.operations.items():
            wanted = {call, *operation.required, *(operation.optional or ())}
            missing += [f"{name}.{call}: {word}" for word in sorted(wanted - known)]
    assert not missing, "; ".join(missing)


@pytest.mark.parametrize("kind", ["riel", "flow", "test"])
def test_each_key_is_on_a_page(kind):
    keys = set(keys_in(json.loads((ROOT / f"docs/schema/{kind}.schema.json").read_text("utf-8"))))
    assert len(keys) > 20
    missing = keys.difference(*pages().values())
    assert not missing, " ".join(sorted(missing))


def test_each_helper_is_on_the_page_of_expressions():
    helpers = {name for name in (*library.HELPERS, *library.TESTS) if name.isidentifier()}
    missing = helpers - pages()["expressions"]
    assert not missing, " ".join(sorted(missing))


def test_the_tables_of_helpers_give_each_argument_its_real_name():
    cells = re.findall(r"^\| (`.*?) \| ", (ROOT / "docs/expressions.md").read_text("utf-8"), re.MULTILINE)
    calls = [call for call in re.findall(r"`(\w+)\((.*?)\)`", " ".join(cells)) if call[0] in library.HELPERS]
    wrong = [
        f"{helper}({name})"
        for helper, arguments in calls
        for name in re.findall(r"(?:^|, )([a-z_]+)(?=[,=]|$)(?!, \.\.\.)", arguments)
        if not {name, "keywords"} & set(library.HELPERS[helper]._signature.parameters)
    ]
    assert len(calls) > 30 and not wrong, " ".join(wrong)
