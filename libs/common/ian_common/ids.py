"""Identifiers."""

import os

from ian_common import clock


def new_uuid() -> str:
    """A version 7 UUID. Being ordered by time, these keep index inserts on one page."""
    r = os.urandom(10).hex()
    t = f"{clock.now():012x}"
    variant = "89ab"[int(r[3], 16) & 3]
    return f"{t[:8]}-{t[8:]}-7{r[:3]}-{variant}{r[4:7]}-{r[7:19]}"
