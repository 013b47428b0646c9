"""Logging is set up for a whole process, so these tests start one."""

import json
import subprocess
import sys

import pytest

PROGRAM = """
import logging, sys
from riel.adapters.telemetry.logs import log_plain_line, start_logging

start_logging(sys.argv[1])
log, fields = logging.getLogger("riel.runs"), {"flow": "orders", "trace_id": None, "status": "succeeded"}
log.info("run ended", extra=fields)
log_plain_line(log, logging.INFO, "run ended", fields)
logging.root.addHandler(logging.StreamHandler(sys.stdout))
log_plain_line(log, logging.INFO, "run ended", fields)
"""


@pytest.mark.parametrize(("level", "shown"), [("info", 1), ("warning", 0)])
def test_a_plain_line_is_like_any_other_and_reaches_a_handler_that_is_added(level, shown):
    done = subprocess.run([sys.executable, "-c", PROGRAM, level], capture_output=True, text=True, check=True)

    lines = [json.loads(line) for line in done.stderr.splitlines()]
    assert all(line.pop("time").endswith("Z") for line in lines)
    assert lines == [{"level": "info", "message": "run ended", "flow": "orders", "status": "succeeded"}] * 3 * shown
    assert done.stdout == "run ended\n" * shown
