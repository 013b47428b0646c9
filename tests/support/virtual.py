"""Runs the real service in this process, on a virtual clock."""

import functools
from contextlib import asynccontextmanager
from random import Random
from unittest.mock import patch

from anyio._core._eventloop import get_async_backend

from riel.adapters.store.sqlite import open_sqlite
from riel.adapters.testing.virtual_time import run_in_virtual_time, virtual_clock
from riel.ports.intake import Delivery
from riel.service.runtime.pacer import Processor
from riel.service.wiring.project import load_project
from riel.service.wiring.running import working
from riel.service.wiring.service import Overrides, open_service


def in_virtual_time(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        run_in_virtual_time(test(*arguments, **fixtures))

    return run


def without_threads():
    """Virtual time would run away from a thread, such as one that stores a file, and its call would time out."""

    async def run_here(function, args, **_):
        return function(*args)

    return patch.object(get_async_backend(), "run_sync_in_worker_thread", run_here)


def virtual_overrides(project, seed=0, look_every=5.0):
    return Overrides(
        clock=virtual_clock,
        random=Random(seed),
        database=lambda: open_sqlite(project.settings.sqlite_path, inline=True, scratch=True),
        look_every=look_every,
        processor=Processor(loop_time=lambda: 0.0),
    )


@asynccontextmanager
async def at_work(config, *features):
    """Runs a service with no socket and only the given features. Leaving is a clean stop; cancelling is a crash."""
    project = load_project(config)
    async with open_service(project, virtual_overrides(project)) as service:
        for install in features:
            install(service)
        async with working(service):
            yield service


async def accept(service, flow, **message):
    return (await service.intake.accept(flow, Delivery(message))).run


async def status(service, run):
    return (await service.reader.read(run)).record.status
