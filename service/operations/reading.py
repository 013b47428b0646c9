"""Reads a run back for an operator, with everything that its journal recorded."""

import msgspec

from riel.ports.errors import NotFound, RielError, Unavailable
from riel.ports.store import Store
from riel.service.core.run import Intent, Note, Run
from riel.service.core.turn import Program
from riel.service.operations.views import RunPresenter
from riel.service.runtime.loading import RunLoader, load_stored
from riel.service.runtime.versions import Versions
from riel.service.testing.recording import Recording, read_recording


class RunHistory(msgspec.Struct, frozen=True):
    """A run with its timeline notes, the call of each step, and the presenter for its flow version."""

    run: Run
    notes: list[Note]
    calls: dict[str, Intent]
    presenter: RunPresenter


class HistoryReader:
    """Loads a stored run together with the flow version that it uses."""

    def __init__(self, store: Store, versions: Versions) -> None:
        self._store = store
        self._loader = RunLoader(store)
        self._versions = versions

    async def load(self, run_id: str, notes: list[Note] | None = None, calls: dict[str, Intent] | None = None) -> Run:
        """A receipt can name a queued run whose message another run takes later. That id leads to the other run."""
        try:
            return await self._loader.load(run_id, notes, calls)
        except NotFound:
            if (taker := await self._store.taken_by(run_id)) is None:
                raise
        return await self.load(taker, notes, calls)

    async def history(self, run_id: str) -> RunHistory:
        notes, calls = list[Note](), dict[str, Intent]()
        run = await self.load(run_id, notes, calls)
        return RunHistory(run, notes, calls, RunPresenter(await self.readable_program(run)))

    async def recording(self, run_id: str) -> Recording:
        stored = await load_stored(self._store, run_id)
        return read_recording(stored.record, stored.journal)

    async def program(self, run: Run) -> Program:
        return await self._versions.get(run.record.flow, run.record.flow_version)

    async def readable_program(self, run: Run) -> Program | None:
        """Returns None if the run's flow fails to compile, since a person must still be able to look at that run."""
        try:
            return await self.program(run)
        except Unavailable:
            raise
        except RielError:
            return None
