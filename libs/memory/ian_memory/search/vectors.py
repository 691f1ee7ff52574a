"""Embeddings as Postgres keeps them: sealed, and erased with the payload that they came from."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256

import asyncpg
import msgspec
import numpy as np

from ian_accounts.users import Users
from ian_common.database import UNFLUSHED
from ian_common.log.reader import ChainGone, ChainLog, Head
from ian_common.platform import Platform
from ian_inference.embedding import Embedding
from ian_inference.models import embedding_model
from ian_memory.search.embeddable import texts_between

CONSUMER = "embedder"
STEP = 64
"""How many events are embedded between two commits."""

_OURS = "FROM vectors WHERE chain_id = $1 AND model = $2"
_MARK = "SELECT next_position FROM vector_marks WHERE chain_id = $1 AND model = $2"
_byte_strings = msgspec.msgpack.Decoder(list[bytes])


class Overtaken(Exception):
    """An erasure or a replay has come since the reading."""


@cache
def model_id() -> str:
    """Stands for the model in Postgres and Qdrant."""
    model = embedding_model()
    return sha256(model.name.encode()).hexdigest()[:12] if model else "off"


async def first_unstored(log: ChainLog) -> int:
    """Where embedding under this model goes on. A backfill can put it past the cursor."""
    return await log.db.fetchval(_MARK, log.chain_id, model_id()) or 0


async def read_vectors(log: ChainLog, start: int, stop: int) -> dict[int, Embedding]:
    """By rising position, and without their tokens."""
    rows = await log.db.fetch(
        f"SELECT position, sealed_passages {_OURS} AND position >= $3 AND position < $4 ORDER BY 1",
        log.chain_id,
        model_id(),
        start,
        stop,
    )
    return {position: _open(log, position, passages) for position, passages in rows}


async def read_embeddings(log: ChainLog, positions: Collection[int]) -> dict[int, Embedding]:
    rows = await log.db.fetch(
        "SELECT position, sealed_passages, sealed_tokens FROM unnest($3::bigint[]) AS wanted,"
        f" LATERAL (SELECT * {_OURS} AND position = wanted LIMIT 1) AS found",
        log.chain_id,
        model_id(),
        positions,
    )
    return {row[0]: _open(log, *row) for row in rows}


async def fill(platform: Platform, log: ChainLog, stop: int, key: str | None = None) -> int:
    """Embed and store whatever lacks a vector before `stop`, and say how many that was.

    Raises `ModelUnavailable`.
    """
    model, embedded = embedding_model(), 0
    assert model is not None
    while (start := await first_unstored(log)) < stop:
        head, end = await log.head(), min(start + STEP, stop)
        embeddings = {}
        if texts := await texts_between(log, start, end):
            key = key or await owners_key(platform, log.chain_id)
            embeddings = dict(zip(texts, await model.embed(list(texts.values()), key), strict=True))
        # Whatever an erasure or a replay overtook is read again.
        with suppress(Overtaken, asyncpg.DeadlockDetectedError):
            await store(platform, log, embeddings, range(start, end), head)
            embedded += len(embeddings)
    return embedded


async def store(
    platform: Platform,
    log: ChainLog,
    embeddings: Mapping[int, Embedding],
    span: range,
    read_at: Head,
) -> None:
    """Save the vectors of a span, unless an erasure or a replay has come since it was read."""
    try:
        async with platform.pool.acquire() as db, db.transaction():
            mark = await db.fetchval(f"{_MARK} FOR UPDATE", log.chain_id, model_id())
            if (mark or 0) < span.start:
                raise Overtaken
            # Appends wait for this commit, and what a crash undoes of it is embedded again.
            await db.execute(
                "INSERT INTO vector_marks AS mark VALUES ($1, $2, $3) ON CONFLICT (chain_id, model)"
                " DO UPDATE SET next_position = greatest(mark.next_position, $3)"
                f" RETURNING {UNFLUSHED}",
                log.chain_id,
                model_id(),
                span.stop,
            )
            await db.executemany(
                "INSERT INTO vectors VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
                _rows(log, embeddings),
            )
            if not await log.hold_off_erasure(db, read_at):
                raise Overtaken
    except asyncpg.ForeignKeyViolationError:
        raise ChainGone from None


async def owners_key(platform: Platform, chain_id: int) -> str | None:
    """The OpenAI key of the account that owns the chain's workspace, if the model wants one."""
    model = embedding_model()
    if model is None or not model.wants_key:
        return None
    owner_id = await platform.pool.fetchval(
        "SELECT owner_id FROM chains JOIN workspaces ON workspaces.id = workspace_id"
        " WHERE chains.id = $1",
        chain_id,
    )
    owner = await Users(platform.pool, platform.keyring.server).get(owner_id)
    return owner.profile.openai_api_key if owner else None


def _rows(log: ChainLog, embeddings: Mapping[int, Embedding]) -> list[tuple[object, ...]]:
    def seal(part: str, position: int, pieces: Collection[bytes]) -> bytes:
        return log.key.seal(msgspec.msgpack.encode(pieces), _context(part, position))

    return [
        (
            log.chain_id,
            model_id(),
            position,
            seal("passages", position, [passage.tobytes() for passage in embedding.passages]),
            seal("tokens", position, embedding.tokens),
        )
        for position, embedding in embeddings.items()
    ]


def _open(log: ChainLog, position: int, passages: bytes, tokens: bytes | None = None) -> Embedding:
    def unseal(part: str, sealed: bytes) -> list[bytes]:
        return _byte_strings.decode(log.key.open(sealed, _context(part, position)))

    rows = unseal("passages", passages)
    matrix = np.frombuffer(b"".join(rows), np.int8).reshape(len(rows), -1)
    return Embedding(matrix, unseal("tokens", tokens) if tokens else ())


def _context(part: str, position: int) -> bytes:
    return f"vector {part} {model_id()} {position}".encode()
