"""The source in the manual passes the contract suite, and the suite fails a source that breaks the contract."""

import subprocess
import sys

import pytest

from tests.support.manual import blocks
from tests.support.paths import ROOT


@pytest.mark.parametrize(
    ("key", "outcome"), [("start + n", "6 passed"), ("__import__('uuid').uuid4().hex", "1 failed")]
)
def test_the_guide(tmp_path, key, outcome):
    source, test = blocks(ROOT / "docs/writing-a-source.md", "python")
    (tmp_path / "feeds.py").write_text(source.replace("key=start + n", f"key={key}"))
    (tmp_path / "test_feed.py").write_text(test)
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert outcome in done.stdout, done.stdout
