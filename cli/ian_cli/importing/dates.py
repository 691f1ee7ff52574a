"""Dates as people and programs write them. One that could be read two ways is refused."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal, TypeAlias

from ian_common import clock

DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]

_TIME = re.compile(
    r"(?<![\d:])(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:(?P<half>[AP])\.?M\.?)?"
    r" ?(?:Z|UTC|GMT)? ?(?P<offset>[+-]\d\d(?::?\d\d)?)?"
)
_NOISE = re.compile(
    r"\b(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|\b(?:AT|OF)\b|(?<=\d)(?:ST|ND|RD|TH|T)\b"
)
_YEAR_FIRST = ("%Y %m %d", "%Y %b %d", "%Y %B %d")
_NAMED_MONTH = [
    f"{order} {year}" for year in ("%Y", "%y") for order in ("%d %b", "%d %B", "%b %d", "%B %d")
]
_ORDERS = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"], "ymd": ["%y %m %d"]}
# ISO 8601 would read the minutes of 14.30 as a fraction.
_DOTTED_TIME = re.compile(r"(?<=\d[ T])\d\d?\.\d\d(?:\.\d\d)?(?![\d.])")


def parse_date(text: str, order: DateOrder | None) -> str:
    """As ISO 8601. A time with no offset is taken as UTC. Raises `ValueError`."""
    text = " ".join(text.split())
    try:
        moment = _moment(text.upper(), order) if len(text) < 100 else None
        if moment:
            return clock.iso(clock.from_datetime(moment))
    except _Ambiguous:
        raise ValueError(
            f"{text!r} can be read as more than one day. Use --date-order dmy, mdy or ymd"
        ) from None
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{text[:100]!r} is not a date. Write it as 2026-03-21 or 2026-03-21 14:30")


class _Ambiguous(Exception):
    pass


def _moment(text: str, order: DateOrder | None) -> datetime | None:
    # Unix time up to 2033. Digits that start with 20, as in 202603211430, are a date run together.
    if re.fullmatch(r"1?\d{9}(\.\d+)?|1\d{12}", text):
        seconds = float(text)
        return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
    text = _DOTTED_TIME.sub(lambda found: found[0].replace(".", ":"), text)
    with suppress(ValueError):
        return datetime.fromisoformat(re.sub(r"^(\d{8})(?=\d)", r"\1T", text))
    time = _TIME.search(text)
    day = _day(_TIME.sub(" ", text, count=1), order)
    if day is None or time is None:
        return day
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "P")
    return datetime.fromisoformat(f"{day.date()}T{hour:02}{time['rest']}{time['offset'] or ''}")


def _day(text: str, order: DateOrder | None) -> datetime | None:
    parts = " ".join(re.findall(r"[A-Z]+|\d+", _NOISE.sub(" ", text))).replace("SEPT ", "SEP ")
    if readings := _readings(parts, [*_YEAR_FIRST, *_NAMED_MONTH]):
        return readings[0]
    # With dashes, 26-03-21 may be ISO 8601 cut short.
    orders = [order] if order else ["dmy", "mdy", *["ymd"] * ("-" in text)]
    readings = _readings(parts, [pattern for each in orders for pattern in _ORDERS[each]])
    if len(set(readings)) > 1:
        raise _Ambiguous
    return readings[0] if readings else None


def _readings(parts: str, patterns: list[str]) -> list[datetime]:
    readings = []
    for pattern in patterns:
        with suppress(ValueError):
            readings.append(datetime.strptime(parts, pattern).replace(tzinfo=UTC))
    return readings
