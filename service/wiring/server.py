"""Runs `riel serve`: installs every feature, listens for HTTP, and reloads or stops on a signal."""

import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio

from riel.adapters.store.health import SqlHealth
from riel.adapters.telemetry.observer import Telemetry
from riel.adapters.web.listener import listening
from riel.adapters.web.probes import add_probes
from riel.ports.errors import RielError
from riel.service.project.model import Project
from riel.service.wiring import (
    access,
    alerts,
    api,
    console,
    files,
    inbound,
    meta,
    questions,
    reconcile,
    sources,
    step_functions,
    telemetry,
    twilio,
    upkeep,
)
from riel.service.wiring.project import load_project
from riel.service.wiring.running import working
from riel.service.wiring.service import Overrides, Service, open_service

log = logging.getLogger(__name__)

FEATURES = [
    access.install,
    inbound.install,
    sources.install,
    twilio.install,
    meta.install,
    api.install,
    questions.install,
    upkeep.install,
    reconcile.install,
    files.install,
    alerts.install,
    step_functions.install,
    console.install,
]
_NEED_A_RESTART = ("listen", "database", "files")
_EXIT_WITHIN = 23.5
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_SWITCH_THREADS_AFTER = 0.0005
"""The database's thread needs the GIL after each statement. At Python's 5 ms, the loop ends up waiting for it."""


@asynccontextmanager
async def serving(project: Project, overrides: Overrides | None = None) -> AsyncIterator[Service]:
    overrides = overrides or Overrides()
    observer = Telemetry(overrides.clock)
    async with open_service(project, overrides, serving=True, observer=observer) as service:
        add_probes(service.app, SqlHealth(service.database))
        telemetry.install(service, observer)
        for install in FEATURES:
            install(service)
        async with working(service, listening(service.app, project.settings.host, project.settings.port)):
            yield service


async def serve(config: Path, *, watch: bool = False) -> None:
    """Serves until SIGTERM or SIGINT, which also cut short a start or a reload that waits for the database."""
    reload_wanted, reload_requests = anyio.create_memory_object_stream[None](1)
    starting, running = anyio.CancelScope(), anyio.CancelScope()
    started = False

    def ask_for_reload() -> None:
        with suppress(anyio.WouldBlock):
            reload_wanted.send_nowait(None)

    async def handle(signals: AsyncIterator[signal.Signals]) -> None:
        while await anext(signals) == signal.SIGHUP:
            ask_for_reload()
        log.info("stopping")
        _exit_at_the_latest_after(_EXIT_WITHIN)
        (running if started else starting).cancel()

    with (
        anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals,
        reload_wanted,
        reload_requests,
        starting,
    ):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(handle, signals)
            async with serving(load_project(config)) as service:
                started = True
                # Garbage is collected less often: what is loaded by now stays, and reference counting frees each run.
                gc.freeze()
                gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
                sys.setswitchinterval(_SWITCH_THREADS_AFTER)
                log.info("serving on http://%s", service.project.settings.listen)
                with running:
                    async with anyio.create_task_group() as watching:
                        if watch:
                            watching.start_soon(_watch, service, ask_for_reload)
                        async for _ in reload_requests:
                            await reload(service, print_errors=watch)


async def _watch(service: Service, on_save: Callable[[], None]) -> None:
    from riel.adapters.watch import watch_project

    logging.getLogger("watchfiles").setLevel(logging.ERROR)
    try:
        await watch_project(service.project.path.parent, lambda: service.project.files, on_save)
    except (OSError, RuntimeError) as error:
        log.error("the project's files cannot be watched, so only SIGHUP reloads them: %s", error)


def _exit_at_the_latest_after(seconds: float) -> None:
    """Ends a stop that hangs. That is as safe as a crash, which loses nothing."""

    def exit_now() -> None:
        log.warning("the stop has taken %g seconds, so Riel exits without finishing it", seconds)
        logging.shutdown()
        os._exit(0)

    timer = threading.Timer(seconds, exit_now)
    timer.daemon = True
    timer.start()


async def reload(service: Service, *, print_errors: bool = False) -> None:
    try:
        project = load_project(service.project.path)
        for name in _NEED_A_RESTART:
            if getattr(project.settings, name) != getattr(service.project.settings, name):
                raise RielError(f"a change of `{name}` needs a restart")
        await service.load(project)
    except (RielError, OSError) as error:
        log.error("the reload was refused, and the old config keeps serving: %s", error)
        if print_errors:
            # The log holds the faults as one line of JSON, which is hard to read while editing.
            sys.stderr.write(f"{error}\n")
    else:
        log.info("reloaded %d flows and %d ports", len(project.flows), len(project.ports))
