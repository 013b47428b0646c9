import gc
import logging

import pytest

from tests.support.paths import ROOT
from tests.support.postgres import running_postgres
from tests.support.servers import running_moto

SHARED = ROOT.parent / "shared"


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The modules and tests live to the end, so the garbage collector skips them, and runs as seldom as in `serve`."""
    gc.set_threshold(50_000)
    collected = yield
    gc.freeze()
    return collected


def pytest_collection_modifyitems(items):
    """Tests with a longer timeout go first, so that no worker starts a long test when the others are nearly done."""
    items.sort(key=lambda item: item.get_closest_marker("timeout") is None)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def restored_logging():
    """Undoes the logging set-up of a command that a test ran in this process, which would print in later tests."""
    root, riel = logging.getLogger(), logging.getLogger("riel")
    handlers, level = root.handlers[:], riel.level
    yield
    for handler in root.handlers[:]:
        if handler not in handlers and type(handler).__module__.startswith("riel."):
            root.removeHandler(handler)
            handler.close()
            logging.captureWarnings(False)
            riel.setLevel(level)


@pytest.fixture(scope="session")
def shared():
    """The folder of outside test input."""
    if not (SHARED / "corpora").is_dir():
        pytest.skip("the outside corpora and samples are not in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def moto_server():
    with running_moto() as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """What `database` is set to, for a new database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "riel.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="module")
def no_other_aws():
    from tests.support.aws import isolate

    with pytest.MonkeyPatch.context() as monkeypatch:
        isolate(monkeypatch)
        yield


@pytest.fixture(scope="module")
def moto(moto_server, no_other_aws):
    from tests.support.moto import Moto

    return Moto(moto_server.url)
