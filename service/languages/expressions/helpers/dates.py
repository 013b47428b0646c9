"""Helpers for dates and times in the configured zone. A date is ISO text: a day alone, or a time with its offset."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from riel.ports.values import parse_duration
from riel.service.languages.expressions.data import DateText, as_text, field, quoted
from riel.service.languages.expressions.errors import OverLimit, UnusableValue
from riel.service.languages.expressions.helpers.date_parser import MONTHS, WEEKDAYS, in_zone, read_date, zone_named
from riel.service.languages.expressions.helpers.numbers import number
from riel.service.languages.expressions.limits import current_evaluation

_SECONDS = {"weeks": 604800, "days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
_CODE = re.compile(r"%(-?)(:?.?)", re.DOTALL)
_PORTABLE_CODES = frozenset("dmyYHIMSfjzZGVuwUW%")
_FOR_STRPTIME = {"F": "Y-%m-%d", "T": "H:%M:%S", "R": "H:%M", "e": "d", "L": "f", ":z": "z"}
_MAX_FORMAT = 1_000
_ZONE_NAME = re.compile(r"[A-Za-z]+(?:/[\w+-]+)*")
_MAX_ZONE_NAMES = 20


def clock_now() -> datetime:
    evaluation = current_evaluation.get()
    return datetime.fromtimestamp(evaluation.scope["_now"], evaluation.zone)


def received_day() -> date:
    """Returns the day on which the run arrived, so that a retry after midnight still means the same "tomorrow"."""
    evaluation = current_evaluation.get()
    received = field(evaluation.scope.get("run"), "received_at")
    if isinstance(received, str):
        return datetime.fromisoformat(received).astimezone(evaluation.zone).date()
    return clock_now().date()


def to_date(value: Any, zone: str | None = None, order: str | None = None) -> date:
    return read_date(value, _zone(zone), received_day, order)


def to_datetime(value: date, zone: str | None = None) -> datetime:
    """Returns the time itself, or the start of the day for a day alone."""
    return value if isinstance(value, datetime) else in_zone(datetime.combine(value, time()), _zone(zone))


def day_of(value: date) -> date:
    return value.date() if isinstance(value, datetime) else value


def to_date_text(value: date) -> DateText:
    if isinstance(value, datetime):
        return DateText(value.isoformat(timespec="milliseconds" if value.microsecond >= 1000 else "seconds"))
    return DateText(value.isoformat())


def comparable(left: Any, right: Any) -> tuple[Any, Any]:
    """Two times compare as instants. Against a day alone, a time counts as its day."""
    if not (isinstance(left, str) and isinstance(right, str)):
        return left, right
    first, second = to_date(left), to_date(right)
    if isinstance(first, datetime) and isinstance(second, datetime):
        return first.timestamp(), second.timestamp()
    return day_of(first), day_of(second)


def _zone(name: str | None) -> ZoneInfo:
    try:
        return current_evaluation.get().zone if name is None else ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise UnusableValue(f"{quoted(name)} is not a time zone; one looks like America/Mexico_City") from None


def parse_date(value: Any, format: str | None = None, zone: str | None = None, order: str | None = None) -> DateText:
    if format is None or "%" not in format:
        return to_date_text(to_date(value, zone, order or format))
    _check_format(format)
    codes = _CODE.sub(lambda match: "%" + _FOR_STRPTIME.get(match[2], match[2]), format)
    if not re.search("%[YyG]", codes):
        raise UnusableValue("the format has no year; leave the format out, or give 'dmy' or 'mdy'")
    try:
        found = _read_by_format(as_text(value).strip()[:_MAX_FORMAT], codes, _zone(zone))
    except (ValueError, re.error):
        raise UnusableValue(f"{quoted(value)} does not fit the format {format!r}") from None
    return to_date_text(in_zone(found, _zone(zone)) if re.search("%[HI]", codes) else found.date())


def _read_by_format(text: str, format: str, zone: ZoneInfo) -> datetime:
    """Reads `%Z` here, because `strptime` knows only the machine's own zone, and then forgets it."""
    if "%Z" not in format:
        return datetime.strptime(text, format)  # noqa: DTZ007
    for name in _ZONE_NAME.findall(text)[:_MAX_ZONE_NAMES]:
        try:
            found = datetime.strptime(text, format.replace("%Z", name))  # noqa: DTZ007
        except ValueError:
            continue
        return found if found.tzinfo else found.replace(tzinfo=zone_named(name, found, zone) or _full_zone(name))
    raise ValueError


def _full_zone(name: str) -> ZoneInfo:
    if "/" not in name:
        raise UnusableValue(f"{quoted(name)} names no single time zone; write it out in the format, and give `zone`")
    return _zone(name)


def _check_format(format: str) -> None:
    if len(format) > _MAX_FORMAT:
        raise OverLimit(f"a date format has a limit of {_MAX_FORMAT:,} characters")


def format_date(value: Any, format: str = "%Y-%m-%d", zone: str | None = None, language: str = "en") -> str:
    """Formats each code separately, so that neither the machine's locale nor its C library changes the result."""
    _check_format(format)
    if language not in MONTHS:
        raise UnusableValue(f"the language is one of {', '.join(MONTHS)}")
    if "%" not in format:
        raise UnusableValue(f"the format {format!r} has no % codes; one looks like '%d/%m/%Y %H:%M'")
    found = to_date(value)
    moment = in_zone(found, _zone(zone)) if isinstance(found, datetime) else to_datetime(found, zone)
    month, weekday, offset = MONTHS[language][moment.month - 1], WEEKDAYS[language][moment.weekday()], f"{moment:%z}"
    own = {"B": month, "b": month[:3], "A": weekday, "a": weekday[:3], "p": "AM" if moment.hour < 12 else "PM"}
    own |= {
        "s": str(int(moment.timestamp())),
        "L": f"{moment.microsecond // 1000:03}",
        ":z": f"{offset[:3]}:{offset[3:5]}",
    }
    clock = moment.time().isoformat("seconds")
    own |= {"F": moment.date().isoformat(), "T": clock, "R": clock[:5], "e": f"{moment.day:2}"}

    def fill(match: re.Match[str]) -> str:
        unpadded, code = match.groups()
        if code not in own and code not in _PORTABLE_CODES:
            raise UnusableValue(f"{match[0]!r} is not a date code")
        text = own.get(code) or moment.strftime(f"%{code}")
        return (text.lstrip("0") or "0") if unpadded else text

    return _CODE.sub(fill, format)


def date_add(
    value: Any,
    duration: Any = None,
    *,
    years: Any = 0,
    months: Any = 0,
    weeks: Any = 0,
    days: Any = 0,
    hours: Any = 0,
    minutes: Any = 0,
    seconds: Any = 0,
) -> DateText:
    """Days and longer units keep the wall-clock time across a clock change.

    Hours and shorter units are elapsed time.
    """
    from dateutil.relativedelta import relativedelta

    days = number(days) + 7 * number(weeks)
    seconds = number(seconds) + 60 * number(minutes) + 3600 * number(hours)
    if duration is not None:
        text = as_text(duration).strip().lower()
        span = parse_duration(text.lstrip("+-")) * (-1 if text.startswith("-") else 1)
        days, seconds = (days + span / 86400, seconds) if text.endswith("d") else (days, seconds + span)
    seconds += (days - int(days)) * 86400
    moved = to_date(value)
    # Adding even a zero interval would lose which occurrence of a repeated hour this is.
    if on_calendar := relativedelta(years=number(years), months=number(months), days=int(days)):
        moved += on_calendar
    if not isinstance(moved, datetime) and not seconds:
        return to_date_text(moved)
    return to_date_text((to_datetime(moved).astimezone(UTC) + timedelta(seconds=seconds)).astimezone(_zone(None)))


def date_diff(value: Any, since: Any, unit: str = "days") -> int | float:
    size = _SECONDS.get(unit.removesuffix("s") + "s")
    if size is None:
        raise UnusableValue(f"the unit is one of {', '.join(_SECONDS)}")
    end, start = to_date(value), to_date(since)
    if size >= 86400 and not (isinstance(end, datetime) and isinstance(start, datetime)):
        span = (day_of(end) - day_of(start)).total_seconds()
    else:
        span = to_datetime(end).timestamp() - to_datetime(start).timestamp()
    return _int_if_whole(span / size)


def _int_if_whole(amount: float) -> int | float:
    return int(amount) if amount.is_integer() else amount


def at_time(value: Any, time_of_day: Any) -> DateText:
    clock = f"{time_of_day}:00" if type(time_of_day) is int else as_text(time_of_day)
    return to_date_text(to_date(f"{day_of(to_date(value))} at {clock}"))


def _to_zone(value: Any, zone: str) -> DateText:
    return to_date_text(to_datetime(to_date(value)).astimezone(_zone(zone)))


HELPERS: dict[str, Callable[..., Any]] = {
    "now": lambda: to_date_text(clock_now().replace(microsecond=0)),
    "today": lambda: to_date_text(received_day()),
    "tomorrow": lambda: to_date_text(received_day() + timedelta(1)),
    "yesterday": lambda: to_date_text(received_day() - timedelta(1)),
    "parse_date": parse_date,
    "date": lambda value, order=None: to_date_text(day_of(to_date(value, order=order))),
    "format_date": format_date,
    "date_add": date_add,
    "date_diff": date_diff,
    "weekday": lambda value: to_date(value).isoweekday(),
    "at_time": at_time,
    "in_zone": _to_zone,
    "timestamp": lambda value: _int_if_whole(to_datetime(to_date(value)).timestamp()),
}
