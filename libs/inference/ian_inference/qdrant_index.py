"""Vectors in Qdrant: a point for each event, which holds two numbers and no text."""

import ssl
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from qdrant_client import AsyncQdrantClient
from qdrant_client import models as q

from ian_inference.embedding import Embedding, ModelUnavailable, Vectors
from ian_inference.vector_matrix import Matches

_TIMEOUT_SECONDS = 10


class QdrantIndex:
    """Every method raises `ModelUnavailable` when Qdrant fails."""

    def __init__(
        self,
        url: str,
        api_key: str | None,
        installation: str,
        model: str,
        ca_file: Path | None = None,
    ) -> None:
        """`installation` and `model` name the collection, so that neither is ever mixed."""
        self._client = AsyncQdrantClient(
            url,
            api_key=api_key,
            timeout=_TIMEOUT_SECONDS,
            check_compatibility=False,
            verify=ssl.create_default_context(cafile=ca_file),
        )
        self._is_a_server = url != ":memory:"
        self._prefix = f"ianagents-{installation}-"
        self._collection = self._prefix + model

    async def exists(self) -> bool:
        async with self._asking() as client:
            return await client.collection_exists(self._collection)

    async def create(self, dimensions: int) -> None:
        passages = q.VectorParams(
            size=dimensions,
            distance=q.Distance.COSINE,
            multivector_config=q.MultiVectorConfig(comparator=q.MultiVectorComparator.MAX_SIM),
        )
        async with self._asking() as client:
            await client.create_collection(self._collection, passages)
            for field in ("chain", "position") if self._is_a_server else ():
                await client.create_payload_index(
                    self._collection, field, q.PayloadSchemaType.INTEGER
                )

    async def drop_other_models(self) -> None:
        async with self._asking() as client:
            for each in (await client.get_collections()).collections:
                if each.name.startswith(self._prefix) and each.name != self._collection:
                    await client.delete_collection(each.name)

    async def put(self, chain_id: int, embeddings: Mapping[int, Embedding]) -> None:
        points = [
            q.PointStruct(
                id=_point_id(chain_id, position),
                vector=embedding.passages.astype(float).tolist(),
                payload={"chain": chain_id, "position": position},
            )
            for position, embedding in embeddings.items()
        ]
        async with self._asking() as client:
            await client.upsert(self._collection, points)

    async def remove(self, chain_id: int, positions: Collection[int] | None) -> None:
        """None stands for the whole chain."""
        must: list[q.Condition] = [_in_chain(chain_id)]
        if positions is not None:
            must.append(_at(list(positions)))
        async with self._asking() as client:
            await client.delete(self._collection, q.Filter(must=must))

    async def nearest(
        self, chain_id: int, vector: Vectors, allowed: NDArray[np.bool_], count: int
    ) -> Matches:
        async with self._asking() as client:
            reply = await client.query_points(
                self._collection,
                [vector.tolist()],
                query_filter=_filter(chain_id, allowed),
                limit=count,
                with_payload=False,
            )
        return Matches(
            np.array([UUID(str(point.id)).int % 2**64 for point in reply.points], np.int64),
            np.array([point.score for point in reply.points], np.float32),
        )

    @asynccontextmanager
    async def _asking(self) -> AsyncIterator[AsyncQdrantClient]:
        try:
            yield self._client
        except Exception as error:
            reason = getattr(error, "status_code", type(error).__name__)
            raise ModelUnavailable(
                f"Qdrant failed ({reason}), or is still being filled. Check IANAGENTS_QDRANT_URL.",
                retry_after=5,
            ) from None


def _point_id(chain_id: int, position: int) -> str:
    return str(UUID(int=chain_id << 64 | position))


def _filter(chain_id: int, allowed: NDArray[np.bool_]) -> q.Filter:
    """Lists the positions allowed or those left out, whichever are fewer."""
    if 2 * np.count_nonzero(allowed) <= len(allowed):
        return q.Filter(must=[_in_chain(chain_id), _at(np.flatnonzero(allowed).tolist())])
    known = q.FieldCondition(key="position", range=q.Range(lt=len(allowed)))
    left_out = np.flatnonzero(~allowed).tolist()
    return q.Filter(must=[_in_chain(chain_id), known], must_not=_at(left_out) if left_out else None)


def _in_chain(chain_id: int) -> q.FieldCondition:
    return q.FieldCondition(key="chain", match=q.MatchValue(value=chain_id))


def _at(positions: list[int]) -> q.FieldCondition:
    return q.FieldCondition(key="position", match=q.MatchAny(any=positions))
