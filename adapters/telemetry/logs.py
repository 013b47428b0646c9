"""Writes logs to standard error: one JSON object a line, or plain lines on a terminal."""

import logging
import os
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from riel.ports.links import mask_links
from riel.ports.values import iso_time

_FIELDS = ("flow", "run", "trace_id", "step", "port", "status")
_STRAY = "a task, thread or callback raised an exception that nothing caught"
_MAX_QUEUED_LINES = 10_000
_FLUSH_EVERY = 0.05
_encode = msgspec.json.Encoder().encode


def start_logging(level: str) -> None:
    # Riel's lines show no thread, process or source file, and finding those is most of what a line costs.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None
    handler = _BackgroundHandler(as_json=not sys.stderr.isatty())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("riel").setLevel(level.upper())
    logging.getLogger("aiohttp.server").addFilter(_is_server_fault)
    logging.captureWarnings(True)
    logging.getLogger("asyncio").addFilter(_omit_values)
    threading.excepthook = sys.unraisablehook = _log_stray_exception


def log_plain_line(logger: logging.Logger, level: int, message: str, fields: Mapping[str, str | None]) -> None:
    """Logs a constant message, which needs no masking.

    If only Riel's handler listens, the line goes straight to it, past any filter, in a third of the usual time.
    """
    handlers = logging.root.handlers
    if len(handlers) > 1 or not handlers or not isinstance(handlers[0], _BackgroundHandler):
        logger.log(level, message, extra=fields)
    elif logger.isEnabledFor(level):
        handlers[0].write(time.time(), level, message, fields)


def _omit_values(record: logging.LogRecord) -> bool:
    """Cuts asyncio's reports short. They show the exceptions, results and arguments of tasks and callbacks."""
    record.msg = _STRAY if record.exc_info else record.getMessage().partition("\n")[0]
    record.args = ()
    return True


def _log_stray_exception(stray: "threading.ExceptHookArgs | sys.UnraisableHookArgs") -> None:
    """Replaces Python's hooks for threads and finalizers, which print an exception's text."""
    logging.getLogger("riel").error(_STRAY, exc_info=stray.exc_value)


def _is_server_fault(record: logging.LogRecord) -> bool:
    """Filters out the errors of clients that speak broken HTTP, which get a 400 and must not fill the log."""
    from aiohttp.http import HttpProcessingError
    from aiohttp.web import RequestPayloadError

    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | RequestPayloadError))


class _BackgroundHandler(logging.Handler):
    """Writes lines from a thread, so that a log that nobody reads cannot stop the service.

    Past a limit, the oldest queued lines are dropped.
    """

    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json
        self._lines: deque[str] = deque(maxlen=_MAX_QUEUED_LINES)
        self._has_lines = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._write_forever, name="riel-log", daemon=True)
        self._thread.start()

    def emit(self, record: logging.LogRecord) -> None:
        try:
            fields = {name: record.__dict__.get(name) for name in _FIELDS}
            if record.exc_info and record.exc_info[0]:
                # An exception's own text can quote a message or a secret, so only its type and place are kept.
                frames = traceback.extract_tb(record.exc_info[2])[-6:]
                fields["error"] = record.exc_info[0].__name__
                fields["at"] = " > ".join(f"{frame.filename}:{frame.lineno}" for frame in frames)
            message = mask_links(record.getMessage()).encode(errors="replace").decode()
            self.write(record.created, record.levelno, message, fields)
        except Exception:
            self.handleError(record)

    def write(self, at: float, level: int, message: str, fields: Mapping[str, object]) -> None:
        when, level_name = iso_time(at), logging.getLevelName(level).lower()
        given = {name: value for name, value in fields.items() if value is not None}
        if self._as_json:
            line = _encode({"time": when, "level": level_name, "message": message, **given}).decode()
        else:
            line = " ".join([when, f"{level_name:7}", message, *(f"{name}={value}" for name, value in given.items())])
        self._lines.append(line + "\n")
        if not self._has_lines.is_set():
            self._has_lines.set()

    def close(self) -> None:
        self._closing = True
        self._has_lines.set()
        self._thread.join(1)
        super().close()

    def _write_forever(self) -> None:
        while self._lines or not self._closing:
            self._has_lines.wait()
            if not self._closing:
                self._has_lines.clear()
            text = "".join([self._lines.popleft() for _ in range(len(self._lines))]).encode()
            with suppress(OSError):
                while text:
                    text = text[os.write(2, text) :]
            if not self._closing:
                time.sleep(_FLUSH_EVERY)
