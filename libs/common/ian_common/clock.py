"""Times are whole milliseconds since 1970, UTC, everywhere but on the wire."""

import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def now() -> int:
    return time.time_ns() // 1_000_000


def from_datetime(moment: datetime) -> int:
    """A time without an offset is taken as UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MILLISECOND


def to_datetime(instant: int) -> datetime:
    return _EPOCH + instant * _MILLISECOND


# The events of one commit share their time.
@lru_cache(maxsize=16)
def iso(instant: int) -> str:
    return to_datetime(instant).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def iso_date(instant: int) -> str:
    return to_datetime(instant).date().isoformat()
