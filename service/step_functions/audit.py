"""Records in the audit log what the API's callers change."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from msgspec.structs import replace

from riel.ports.errors import Unavailable
from riel.ports.identity import Principal
from riel.ports.queries import AuditedAction

_caller: ContextVar[Principal] = ContextVar("caller")


@contextmanager
def acting_as(by: Principal) -> Iterator[None]:
    """Names the caller for the length of one request, so that the operations need not pass the caller along."""
    before = _caller.set(by if by.is_user else replace(by, name=f"{by.name} (Step Functions API)"))
    try:
        yield
    finally:
        _caller.reset(before)


class CallerAudit:
    def __init__(self, record: Callable[[AuditedAction, Principal], Awaitable[None]]) -> None:
        self._record = record

    async def record(self, action: str, flow: str | None, run: str | None = None, *, detail: str = "") -> None:
        done = AuditedAction(name=action, flow=flow, run=run, detail=detail)
        await self._record(done, _caller.get())

    async def record_if_possible(self, action: str, flow: str, run: str, *, detail: str = "") -> None:
        """Records an action that the run's history shows too, and whose reply a repeated request could not give."""
        with suppress(Unavailable):
            await self.record(action, flow, run, detail=detail)
