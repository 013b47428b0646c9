"""Gives the console's phrases, numbers and times in the visitor's language."""

import math
import re
import tomllib
from datetime import datetime
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import msgspec

from riel.adapters.web.console.reasons import translate_reason
from riel.ports.values import Json

LANGUAGES = ("en", "es")
_LANGUAGE_RANGE = re.compile(r"\s*([a-z]+)[a-z0-9-]*\s*(?:;\s*q=([01](?:\.[0-9]*)?))?\s*")
_UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))


def language_for(accept_language: str) -> str:
    ranges = [_LANGUAGE_RANGE.fullmatch(part) for part in accept_language.lower().split(",")]
    known = [(float(found[2] or 1), found[1]) for found in ranges if found and found[1] in LANGUAGES]
    weight, language = max(known, key=lambda pair: pair[0], default=(0, ""))
    return language if weight else LANGUAGES[0]


@cache
def phrases(language: str) -> dict[str, Json]:
    """Returns a language's phrases by `section.name`. A pair is a singular and a plural."""
    sections = tomllib.loads((Path(__file__).parent / "languages" / f"{language}.toml").read_text(encoding="utf-8"))
    return {f"{section}.{name}": phrase for section, named in sections.items() for name, phrase in named.items()}


class Localizer(msgspec.Struct, frozen=True):
    """Formats text for one request. Handlers and templates call it `t`, and `t(name)` gives a phrase."""

    language: str
    zone: ZoneInfo
    now: datetime

    def __call__(self, phrase: str, n: int | None = None, **values: object) -> str:
        found = phrases(self.language)[phrase]
        text: str = found[n != 1] if isinstance(found, list) else found
        return text.format(n=self.number(n or 0), **values)

    def knows(self, phrase: str) -> bool:
        return phrase in phrases(self.language)

    def term(self, section: str, name: str) -> str:
        """Translates a name from an open set, such as a state machine's events. An unknown name stands as it is."""
        return self(f"{section}.{name}") if self.knows(f"{section}.{name}") else name

    def reason(self, text: str) -> str:
        return translate_reason(text, self.language)

    def number(self, value: float) -> str:
        return f"{value:,}".removesuffix(".0").replace(",", phrases(self.language)["format.thousands"])

    def percent(self, ratio: float, decimals: int = 1) -> str:
        """The percentage is rounded down, so that one miss never reads as 100%."""
        return f"{math.floor(round(ratio * 100 * 10**decimals, 6)) / 10**decimals:g}%"

    def duration(self, seconds: float) -> str:
        if seconds < 0.9995:
            return f"{max(seconds, 0) * 1000:.0f}\xa0ms"
        if seconds < 10:
            return f"{round(seconds, 1):g}\xa0s"
        rest = round(seconds)
        parts: list[str] = []
        for unit, size in _UNITS:
            count, rest = divmod(rest, size)
            if count or parts:
                parts.append(f"{count}\xa0{unit}" if count else "")
        return " ".join(parts[:2]).strip()

    def relative(self, moment: datetime) -> str:
        seconds = (self.now - moment).total_seconds()
        if abs(seconds) < 1:
            return self("format.now")
        unit, size = next(each for each in _UNITS if abs(seconds) >= each[1])
        return self("format.ago" if seconds > 0 else "format.in", time=f"{int(abs(seconds) // size)}\xa0{unit}")

    def day(self, moment: datetime) -> str:
        local = moment.astimezone(self.zone)
        day = f"{local.day}\xa0{self('format.months').split()[local.month - 1]}"
        return day if local.year == self.now.astimezone(self.zone).year else f"{day}\xa0{local.year}"

    def clock(self, moment: datetime, seconds: bool = True) -> str:
        return moment.astimezone(self.zone).strftime("%H:%M:%S" if seconds else "%H:%M")

    def moment(self, moment: datetime) -> str:
        return f"{self.day(moment)}, {self.clock(moment)}"
