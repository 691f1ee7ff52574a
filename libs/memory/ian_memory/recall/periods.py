"""Finds the days, months and years that a query names."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from ian_common import clock
from ian_memory.search.cues import MONTHS

_MONTH_NUMBERS = {name: number for number, names in enumerate(MONTHS, 1) for name in names}
_MONTH = rf"(?<month>{'|'.join(_MONTH_NUMBERS)})\b\.?"
_DAY = r"(?<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?<year>(?:19|20)\d\d)\b"
_OF = r"(?:, ?| of | de | )"
_DATE = regex.compile(
    rf"(?i)\b(?:{_YEAR}-(?<month>\d\d)(?:-(?<day>\d\d))?"
    rf"|{_DAY}{_OF}{_MONTH}(?:{_OF}{_YEAR})?"
    rf"|{_MONTH} {_DAY}(?:{_OF}{_YEAR})?"
    rf"|{_MONTH}{_OF}{_YEAR}"
    # Alone, "may" and 2048 are dates only after a preposition.
    rf"|(?<=\b(?:in|of|during|last|early|late|mid|en|de)[ -])(?:{_MONTH}(?!{_OF}\d)|{_YEAR}(?!-)))"
)
_AGO = regex.compile(
    r"(?i)\b(?:(?<unit>today|hoy|yesterday|ayer)|(?:last|this|past) (?<unit>week|month))\b"
)
_DAYS_BACK = {"today": 1, "hoy": 1, "yesterday": 2, "ayer": 2, "week": 14, "month": 62}
_MAX_PERIODS = 4
# Things are often written down some days after they happen, and seldom before.
_DAYS_AFTER, _DAYS_BEFORE = 7, 1


class Period(NamedTuple):
    start: int
    stop: int


def periods_in(query: str, now: int, latest: int) -> list[Period]:
    """A date with no year is the last such date up to `latest`."""
    recent = (_DAYS_BACK.get(match["unit"].lower(), 1) for match in _AGO.finditer(query))
    periods = [*_dates(query, latest), *(Period(now - days * clock.DAY, now) for days in recent)]
    return periods[:_MAX_PERIODS]


def without_periods(query: str) -> str:
    return _AGO.sub("", _DATE.sub("", query))


def closeness(periods: list[Period], times: NDArray[np.int64]) -> NDArray[np.float32]:
    """1 within a period, falling to 0 outside it."""
    close = np.zeros(len(times), np.float32)
    for start, stop in periods:
        away = np.maximum((start - times) / _DAYS_BEFORE, (times - stop) / _DAYS_AFTER)
        np.maximum(close, 1 - (away / clock.DAY).clip(0, 1), out=close)
    return close


def _dates(query: str, latest: int) -> Iterator[Period]:
    for match in _DATE.finditer(query):
        month = match["month"] and _MONTH_NUMBERS.get(match["month"].lower(), match["month"])
        rest = "".join(f"-{part:0>2}" for part in (month, match["day"]) if part)
        with suppress(ValueError):
            year = int(match["year"] or clock.to_datetime(latest).year)
            period = _period(f"{year:04}{rest}")
            is_ahead = not match["year"] and period.start > latest
            yield _period(f"{year - 1:04}{rest}") if is_ahead else period


def _period(iso: str) -> Period:
    first = np.datetime64(iso)
    start, stop = (int(each.astype("datetime64[D]").astype(int)) for each in (first, first + 1))
    return Period(start * clock.DAY, stop * clock.DAY)
