"""The stored embedding edges: sealed pages, each of the edges that one stretch of log gave."""

from collections.abc import AsyncIterator
from typing import NamedTuple

import numpy as np

from ian_common.database import Connection
from ian_common.log.reader import ChainLog
from ian_memory.search.view import Rows

_STORED = np.dtype("<i4")
_PAGES_AT_ONCE = 25
_JOINED_UP_TO = 256


class Page(NamedTuple):
    number: int
    """Grows in the order in which a chain's pages were committed."""
    ends: Rows
    """A pair of the graph's rows in each row."""


class Stretch(NamedTuple):
    start: int
    stop: int


async def save(db: Connection, log: ChainLog, stretch: Stretch, since: int, ends: Rows) -> None:
    """`since` is the earliest position that the stretch was compared with.

    A short page takes in the one before it, so that single writes do not leave a page each.
    """
    # An erasure locks the chain and then its pages, so this must too.
    await db.execute("SELECT FROM chains WHERE id = $1 FOR SHARE", log.chain_id)
    if last := await db.fetchrow(
        "DELETE FROM likenesses WHERE chain_id = $1"
        " AND number = (SELECT max(number) FROM likenesses WHERE chain_id = $1)"
        " AND stop <= $2 AND start >= $3 AND sealed IS NOT NULL"
        " RETURNING since, start, stop, sealed",
        log.chain_id,
        stretch.start,
        stretch.stop - _JOINED_UP_TO,
    ):
        ends = np.concatenate([_open(log, *last[1:]), ends])
        stretch, since = Stretch(last["start"], stretch.stop), min(since, last["since"])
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
        yield [Page(row[0], _open(log, *row[1:])) for row in rows]
        number = rows[-1][0]
        if len(rows) < _PAGES_AT_ONCE:
            return


async def erased(log: ChainLog) -> list[Stretch]:
    """The stretches whose pages an erasure has emptied, in order."""
    query = "SELECT start, stop FROM likenesses WHERE chain_id = $1 AND sealed IS NULL ORDER BY 1"
    return list(map(Stretch._make, await log.db.fetch(query, log.chain_id)))


async def drop_erased(db: Connection, log: ChainLog) -> None:
    await db.execute("DELETE FROM likenesses WHERE chain_id = $1 AND sealed IS NULL", log.chain_id)


def _open(log: ChainLog, start: int, stop: int, sealed: bytes) -> Rows:
    ends = np.frombuffer(log.key.open(sealed, _context(start, stop)), _STORED)
    return ends.astype(np.intp).reshape(-1, 2)


def _context(start: int, stop: int) -> bytes:
    return f"likenesses {start} {stop}".encode()
