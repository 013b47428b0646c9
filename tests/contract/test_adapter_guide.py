import sys
from types import ModuleType

from tests.support.manual import blocks
from tests.support.paths import ROOT

GUIDE = ROOT / "docs" / "writing-an-adapter.md"


async def test_the_guides_adapter_passes_the_guides_test(monkeypatch):
    adapter_source, test_source, *_ = blocks(GUIDE, "python")
    monkeypatch.setitem(sys.modules, "tickets", ModuleType("tickets"))
    exec(adapter_source, vars(sys.modules["tickets"]))
    names = {}
    exec(test_source, names)
    await names["test_a_ticket_whose_reply_was_lost_is_found"]()
