"""A second copy of the stored vectors, many to a row, so that a large chain loads quickly.

A pack is made when it is first wanted. It goes with any erasure in its span, and with its model.
"""

from contextlib import suppress
from dataclasses import replace

import asyncpg
import msgspec
import numpy as np

from ian_common.log.reader import ChainLog
from ian_inference.vector_matrix import Passages
from ian_memory.search.vectors import Overtaken, model_id, read_vectors

SPAN = 512
"""A pack holds this many positions, from a multiple of it."""

_POSITION = np.dtype("<i8")
_parts = msgspec.msgpack.Decoder(tuple[bytes, int, bytes])


async def read_passages(log: ChainLog, start: int, stop: int) -> Passages:
    """Of a range within one pack's span, all of which has been embedded."""
    if stop - start < SPAN:
        return Passages.of(await read_vectors(log, start, stop))
    sealed = await log.db.fetchval(
        "SELECT sealed FROM vector_packs WHERE chain_id = $1 AND model = $2 AND start = $3",
        log.chain_id,
        model_id(),
        start,
    )
    if sealed is None:
        return await _pack(log, start)
    positions, dimensions, vectors = _parts.decode(log.key.open(sealed, _context(start)))
    at = np.frombuffer(positions, _POSITION)
    return Passages(at, np.frombuffer(vectors, np.int8).reshape(len(at), dimensions))


async def _pack(log: ChainLog, start: int) -> Passages:
    assert isinstance(log.db, asyncpg.Pool)
    head, span, passages = await log.head(), (start, start + SPAN), None
    with suppress(Overtaken, asyncpg.DeadlockDetectedError):
        async with log.db.acquire() as db, db.transaction():
            # Holding the mark keeps a replay from emptying the span while it is read.
            if not await db.fetchval(
                "SELECT next_position >= $3 FROM vector_marks"
                " WHERE chain_id = $1 AND model = $2 FOR KEY SHARE",
                log.chain_id,
                model_id(),
                start + SPAN,
            ):
                raise Overtaken
            positions, vectors = passages = Passages.of(
                await read_vectors(replace(log, db=db), *span)
            )
            parts = (positions.astype(_POSITION).tobytes(), vectors.shape[1], vectors.tobytes())
            await db.execute(
                "INSERT INTO vector_packs VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
                log.chain_id,
                model_id(),
                *span,
                log.key.seal(msgspec.msgpack.encode(parts), _context(start)),
            )
            if not await log.hold_off_erasure(db, head):
                raise Overtaken
    return passages or Passages.of(await read_vectors(log, *span))


def _context(start: int) -> bytes:
    return f"vector pack {model_id()} {start}".encode()
