"""Keeps long work on the event loop from holding up requests."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")

# A small read waits out one of these for each of its few queries.
_SLICE_SECONDS = 0.004
# One turn of the loop moves a request on by less than one query.
_TURNS = 6


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """The same items. Other tasks get a chance after every few milliseconds of work on them."""
    began = perf_counter()
    for item in items:
        yield item
        if perf_counter() - began > _SLICE_SECONDS:
            await _give_way()
            began = perf_counter()


async def _give_way() -> None:
    """On a busy loop, whose turns are long, the long work still gets its share."""
    until = perf_counter() + _SLICE_SECONDS
    for _ in range(_TURNS):
        await asyncio.sleep(0)
        if perf_counter() > until:
            return
