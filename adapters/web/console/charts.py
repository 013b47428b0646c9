"""Lays out Home's charts. Positions are percentages, so a chart fills any width and its text stays sharp."""

import math
from collections.abc import Sequence

import msgspec

from riel.adapters.web.console.localization import Localizer
from riel.ports.operations import Period, PeriodFigures

_LATENCY_TICKS = (0.001, 0.01, 0.1, 1, 10, 60, 600, 3600, 6 * 3600, 86400, 7 * 86400, 60 * 86400)
_MOST_TICKS = 6
_TIME_LABELS = 4
_THINNEST_BAR = 1.5


class Column(msgspec.Struct, frozen=True):
    x: float
    """`x` is the middle of the column."""
    tip: str
    heights: list[float | None]
    """Each series has one height, measured from the bottom."""


class Chart(msgspec.Struct, frozen=True):
    """A chart's columns, and the position and label of each tick on its value axis and its time axis."""

    columns: list[Column]
    levels: list[tuple[float, str]]
    times: list[tuple[float, str]]
    deadline: float | None = None


def traffic(series: Sequence[PeriodFigures], period: Period, t: Localizer) -> Chart:
    """Charts all runs, and the runs that hit an error."""
    most = max(2, *(each.received for each in series))
    scale = 10 ** math.floor(math.log10(most / 2))
    half = scale * next(step for step in (1, 2, 3, 4, 5, 6, 8, 10) if 2 * step * scale >= most)
    columns = [
        Column(
            _middle(at, series),
            t("chart.traffic_tip", each.received, time=_when(each, period, t), errors=t.number(each.errors)),
            [max(50 * count / half, _THINNEST_BAR) if count else None for count in (each.received, each.errors)],
        )
        for at, each in enumerate(series)
    ]
    return Chart(columns, [(50 * step, t.number(half * step)) for step in range(3)], _times(series, period, t))


def latency(series: Sequence[PeriodFigures], period: Period, deadline: float | None, t: Localizer) -> Chart:
    """Charts p95 and the median on a logarithmic scale, since runs take milliseconds and deadlines minutes."""
    values = [value for each in series for value in (each.p50, each.p95) if value is not None]
    values += [deadline] if deadline else []
    least, most = min([1, *values]), max([0.5, *values])
    low = max((tick for tick in _LATENCY_TICKS if tick <= least), default=_LATENCY_TICKS[0])
    high = min((tick for tick in _LATENCY_TICKS if tick > max(most * 1.5, low)), default=most * 1.5)

    def height(seconds: float) -> float:
        return 100 * math.log(max(seconds, low) / low) / math.log(high / low)

    columns = []
    for at, each in enumerate(series):
        if each.p50 is None or each.p95 is None:
            columns.append(Column(_middle(at, series), "", [None, None]))
        else:
            tip = t(
                "chart.latency_tip", time=_when(each, period, t), p50=t.duration(each.p50), p95=t.duration(each.p95)
            )
            columns.append(Column(_middle(at, series), tip, [height(each.p95), height(each.p50)]))
    ticks = [tick for tick in _LATENCY_TICKS if low <= tick <= high]
    levels = [(height(tick), t.duration(tick)) for tick in ticks[:: math.ceil(len(ticks) / _MOST_TICKS)]]
    return Chart(columns, levels, _times(series, period, t), height(deadline) if deadline else None)


def _middle(at: int, series: Sequence[PeriodFigures]) -> float:
    return 100 * (at + 0.5) / len(series)


def _when(figures: PeriodFigures, period: Period, t: Localizer) -> str:
    return t.clock(figures.start, seconds=False) if period in ("minute", "hour") else t.day(figures.start)


def _times(series: Sequence[PeriodFigures], period: Period, t: Localizer) -> list[tuple[float, str]]:
    step = len(series) // _TIME_LABELS
    return [(_middle(at, series), _when(series[at], period, t)) for at in range(step // 2, len(series), step)]
