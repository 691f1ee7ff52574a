"""The stored embedding edges: sealed pages, each of the edges that one stretch of log gave."""

from collections.abc import AsyncIterator
from typing import NamedTuple

import numpy as np

from ian_common.database import Connection
from ian_common.log.reader import ChainLog
from ian_memory.search.view import Rows

_STORED = np.dtype("<i4")
_PAGES_AT_ONCE = 50


class Page(NamedTuple):
    number: int
    """Grows in the order in which a chain's pages were committed."""
    ends: Rows
    """A pair of the graph's rows in each row."""


class Stretch(NamedTuple):
    start: int
    stop: int


async def save(db: Connection, log: ChainLog, stretch: Stretch, since: int, ends: Rows) -> None:
    """`since` is the earliest position that the stretch was compared with."""
    await db.execute(
        "INSERT INTO likenesses (chain_id, start, stop, since, sealed) VALUES ($1, $2, $3, $4, $5)",
        log.chain_id,
        *stretch,
        since,
        log.key.seal(ends.astype(_STORED).tobytes(), _context(*stretch)),
    )


async def pages_after(log: ChainLog, number: int) -> AsyncIterator[list[Page]]:
    while rows := await log.db.fetch(
        "SELECT number, start, stop, sealed FROM likenesses"
        " WHERE chain_id = $1 AND number > $2 AND sealed IS NOT NULL ORDER BY number LIMIT $3",
        log.chain_id,
        number,
        _PAGES_AT_ONCE,
    ):
        pages = []
        for number, start, stop, sealed in rows:
            ends = np.frombuffer(log.key.open(sealed, _context(start, stop)), _STORED)
            pages.append(Page(number, ends.astype(np.intp).reshape(-1, 2)))
        yield pages
        if len(rows) < _PAGES_AT_ONCE:
            return


async def erased(log: ChainLog) -> list[Stretch]:
    """The stretches whose pages an erasure has emptied, in order."""
    query = "SELECT start, stop FROM likenesses WHERE chain_id = $1 AND sealed IS NULL ORDER BY 1"
    return list(map(Stretch._make, await log.db.fetch(query, log.chain_id)))


async def drop_erased(db: Connection, log: ChainLog) -> None:
    await db.execute("DELETE FROM likenesses WHERE chain_id = $1 AND sealed IS NULL", log.chain_id)


def _context(start: int, stop: int) -> bytes:
    return f"likenesses {start} {stop}".encode()
