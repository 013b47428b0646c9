"""Adds the duty that removes the files which nothing holds."""

import logging

from riel.adapters.blobs.sweeper import FileSweeper
from riel.service.wiring.service import Service

log = logging.getLogger(__name__)


def install(service: Service) -> None:
    files = service.files
    sweeper = FileSweeper(service.database, files.place, service.clock, lambda: service.project.settings.retention)
    settings = service.project.settings
    may_be_unshared = service.store.shared and "files" not in settings.model_fields_set

    def on_change() -> None:
        nonlocal may_be_unshared
        sweeper.note_change()
        if may_be_unshared:
            may_be_unshared = False
            log.warning(
                "files are kept in %s, which other replicas may not see; set `files` to a folder or bucket they share",
                settings.files,
            )

    files.on_change = on_change

    service.listeners.on_erasure.append(lambda turn, before: sweeper.note_erasure())
    service.add_duty("files", sweeper.run)
