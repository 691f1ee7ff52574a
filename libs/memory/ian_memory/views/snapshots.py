"""Sealed copies of large views, so that a restart need not fold a whole chain.

They are pickles. That is safe because only a holder of the chain's key can seal one, and right
because a snapshot opens only under the very code that made it.
"""

import asyncio
import io
import pickle
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import asyncpg

from ian_common.errors import Damaged
from ian_common.log.events import Erasure
from ian_common.log.reader import ChainLog, Head
from ian_memory.views.view import View

_PART_BYTES = 2**20
_SHAPING_LIBRARIES = ("ianagents-server", "numpy", "pystemmer", "regex")


class _Erased(Exception):
    pass


class _Yielding(io.BytesIO):
    """Pickle holds the GIL throughout, except while it calls a file's methods in Python."""

    def write(self, data: Any) -> int:
        return super().write(data)

    def read(self, size: int | None = -1) -> bytes:
        return super().read(size)


async def save(log: ChainLog, view: View, head: Head) -> None:
    """`view` must not change until this returns."""
    name, pool = type(view).__name__, log.db
    assert isinstance(pool, asyncpg.Pool)

    def seal() -> list[tuple[int, str, int, int, bytes]]:
        file = _Yielding()
        pickle.dump(view, file, pickle.HIGHEST_PROTOCOL)
        data = file.getbuffer()
        parts = [data[at : at + _PART_BYTES] for at in range(0, len(data), _PART_BYTES)]
        sealed = (
            log.key.seal(bytes(part), _context(name, head, number, len(parts)))
            for number, part in enumerate(parts)
        )
        return [(log.chain_id, name, head.size, *part) for part in enumerate(sealed)]

    rows = await asyncio.to_thread(seal)
    # Losing a race with an erasure, a deletion or another gateway only means no snapshot.
    with suppress(
        _Erased, asyncpg.IntegrityConstraintViolationError, asyncpg.DeadlockDetectedError
    ):
        # Apart, so that an erasure never waits for these rows while this waits for the chain's.
        forget = "DELETE FROM view_snapshots WHERE chain_id = $1 AND view = $2"
        await pool.execute(forget, log.chain_id, name)
        async with pool.acquire() as db, db.transaction():
            await db.copy_records_to_table("view_snapshots", records=rows)
            if not await log.hold_off_erasure(db, head):
                raise _Erased


async def load(log: ChainLog, view_type: type[View], erasures: int) -> tuple[View, int] | None:
    """The view and how many events it has folded, unless there is no snapshot fit to use."""
    name = view_type.__name__
    rows = await log.db.fetch(
        "SELECT size, sealed FROM view_snapshots WHERE chain_id = $1 AND view = $2 ORDER BY part",
        log.chain_id,
        name,
    )
    if not rows:
        return None
    head = Head(rows[0]["size"], erasures)

    def unseal() -> View:
        file = _Yielding()
        for number, row in enumerate(rows):
            file.write(log.key.open(row["sealed"], _context(name, head, number, len(rows))))
        file.seek(0)
        view: View = pickle.load(file)
        return view

    # The count of erasures is only a column, which could be set back to revive an old snapshot.
    async for page in log.pages(head.size, (await log.head()).size, [Erasure]):
        if page:
            return None
    try:
        return await asyncio.to_thread(unseal), head.size
    except Damaged:
        return None


def _context(name: str, head: Head, part: int, parts: int) -> bytes:
    return f"snapshot {_code_version()} {name} {head.size} {head.erasures} {part}/{parts}".encode()


@cache
def _code_version() -> str:
    digest = sha256(f"{sys.version} {[version(name) for name in _SHAPING_LIBRARIES]}".encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()
