"""Cleans up after a command that erased a run's content."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from riel.service.runtime.listeners import TurnListeners


@asynccontextmanager
async def releasing_erased_space(
    listeners: TurnListeners, release_space: Callable[[], Awaitable[object]]
) -> AsyncIterator[None]:
    """Calls `release_space` at the end if a turn erased a run. `riel serve` cleans up only after its own erasures."""
    erased: list[str] = []
    listeners.on_erasure.append(lambda turn, before: erased.append(before.id))
    yield
    if erased:
        await release_space()
