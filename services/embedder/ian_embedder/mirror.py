"""Keeps Qdrant a copy of the stored vectors."""

import asyncio
from collections import defaultdict
from typing import TYPE_CHECKING

from ian_common.log.reader import ChainLog
from ian_common.platform import Platform
from ian_inference.embedding import ModelUnavailable
from ian_inference.models import embedding_model
from ian_memory.search import vectors

if TYPE_CHECKING:
    from ian_inference.qdrant_index import QdrantIndex

# A copy that was read just before an erasure can reach Qdrant just after it. So each erasure is
# applied again, once any such request has long since timed out.
_SETTLED = "queued_at < now() - interval '1 minute'"
_ERASURES_A_ROUND = 1000


class Mirror:
    def __init__(self, platform: Platform, index: "QdrantIndex") -> None:
        self._pool, self._index = platform.pool, index
        self._creating = asyncio.Lock()
        self._is_tidy = False

    async def copy(self, log: ChainLog, start: int, stop: int) -> None:
        if embeddings := await vectors.read_vectors(log, start, stop):
            async with self._creating:
                if not await self._index.exists():
                    await self._start_again()
                    await self._index.create(next(iter(embeddings.values())).passages.shape[1])
            await self._index.put(log.chain_id, embeddings)

    async def tend(self) -> None:
        try:
            if not self._is_tidy:
                await self._index.drop_other_models()
                self._is_tidy = True
            exists = await self._index.exists()
            if not exists and embedding_model() is not None:
                await self._start_again()
            await self._apply_erasures(exists)
        except ModelUnavailable as error:
            raise ConnectionError(error.message) from None

    async def _start_again(self) -> None:
        """The collection is new or lost. The sweep then takes each chain from its beginning."""
        await self._pool.execute(
            "DELETE FROM cursors WHERE consumer = $1 AND EXISTS"
            " (SELECT FROM vectors WHERE chain_id = cursors.chain_id AND position < next_position)",
            vectors.CONSUMER,
        )

    async def _apply_erasures(self, exists: bool) -> None:
        rows = await self._pool.fetch(
            f"SELECT id, chain_id, position, {_SETTLED} AS is_settled FROM vector_erasures"
            f" WHERE NOT applied_once OR {_SETTLED} LIMIT {_ERASURES_A_ROUND}"
        )
        if not rows:
            return
        by_chain = defaultdict(list)
        for row in rows if exists else ():
            by_chain[row["chain_id"]].append(row["position"])
        for chain_id, positions in by_chain.items():
            await self._index.remove(chain_id, None if None in positions else positions)
        await self._pool.execute(
            "WITH done AS (DELETE FROM vector_erasures WHERE id = ANY($1))"
            " UPDATE vector_erasures SET applied_once = true WHERE id = ANY($2)",
            [row["id"] for row in rows if row["is_settled"]],
            [row["id"] for row in rows if not row["is_settled"]],
        )
