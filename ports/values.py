"""Small values that every layer shares. Times are seconds since the epoch; durations are seconds."""

import math
import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, WithJsonSchema

Json: TypeAlias = Any
"""A JSON value is None, a bool, an int, a float, a str, or a list or string-keyed dict of them."""

_UNITS = {"d": 86400.0, "h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001}
_DURATION = re.compile(r"\s*(\d{1,12}(?:\.\d+)?)\s*(ms|s|m|h|d)\s*", re.IGNORECASE)


def parse_duration(text: object) -> float:
    if text == 0 and not isinstance(text, bool):
        return 0.0
    match = _DURATION.fullmatch(text) if isinstance(text, str) else None
    if match is None:
        raise ValueError(f"{text!r} is not a duration; write a number and a unit: 250ms, 30s, 5m, 2h or 30d")
    return float(match[1]) * _UNITS[match[2].lower()]


def format_duration(seconds: float) -> str:
    """Returns the shortest exact spelling that `parse_duration` reads back."""
    for unit, size in _UNITS.items():
        if seconds >= size and seconds % size == 0:
            return f"{int(seconds // size)}{unit}"
    return f"{seconds:.3f}".rstrip("0").rstrip(".") + "s"


def iso_time(moment: float) -> str:
    fraction, whole = math.modf(moment)  # `datetime` too rounds only the fraction, which is exact.
    second, microsecond = divmod(int(whole) * 1_000_000 + round(fraction * 1e6), 1_000_000)
    return f"{_iso_second(second)}.{microsecond // 1000:03}Z"


@lru_cache(maxsize=4)
def _iso_second(second: int) -> str:
    return datetime.fromtimestamp(second, UTC).isoformat().removesuffix("+00:00")


Duration: TypeAlias = Annotated[
    float,
    BeforeValidator(parse_duration),
    WithJsonSchema({"type": "string", "examples": ["250ms", "30s", "5m", "2h", "30d"]}),
]
"""A settings field written as `30s` or `5m` and read as seconds."""
