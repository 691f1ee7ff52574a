"""Finds a chain's nearest vectors: exactly, in memory, or in Qdrant where one is set."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Protocol, TypeAlias

from pydantic import Field, FilePath, SecretStr

from ian_common.log.events import Event
from ian_common.log.reader import ChainLog
from ian_common.platform import Platform
from ian_common.settings import FromEnvironment
from ian_inference.embedding import Vectors
from ian_inference.products import multiplier
from ian_inference.vector_matrix import NO_MATCHES, Matches, VectorMatrix
from ian_memory.api.runtime import Runtime
from ian_memory.search import vectors
from ian_memory.search.vector_packs import SPAN, read_passages
from ian_memory.search.view import Mask
from ian_memory.views.cache import ViewCache
from ian_memory.views.view import View

if TYPE_CHECKING:
    from ian_inference.qdrant_index import QdrantIndex


class QdrantSettings(FromEnvironment):
    qdrant_url: str | None = Field(None, pattern=r"^(https?://[^/\s]+|:memory:$)")
    qdrant_api_key: SecretStr | None = None
    qdrant_ca_file: FilePath | None = None


_SETTINGS = QdrantSettings.load()


Nearest: TypeAlias = Callable[[Vectors, int], Awaitable[Matches]]
"""Gives this many matches for a vector. Raises `ModelUnavailable`."""


class VectorSearch(Protocol):
    async def among(self, log: ChainLog, allowed: Mask) -> Nearest:
        """Gets ready to search the positions that `allowed` marks, while a query is embedded."""

    async def first_unsearchable(self, log: ChainLog) -> int:
        """The position before which every vector can be found."""


async def no_matches(vector: Vectors, count: int) -> Matches:
    return NO_MATCHES


class _ChainVectors(View):
    """Follows the stored vectors, which come a little after the log."""

    follows = ()

    def __init__(self) -> None:
        self.matrix = VectorMatrix()
        self.stop = self._size = 0
        self._lock = asyncio.Lock()

    def apply(self, event: Event) -> None: ...

    async def catch_up(self, log: ChainLog, start: int, stop: int) -> None:
        if start == 0:
            await asyncio.to_thread(multiplier)
        self._size = stop
        await self.refresh(log)

    def erase(self, erased: Sequence[Event]) -> bool:
        self.matrix.erase(event.position for event in erased)
        # A refresh that is under way may have read a vector before it was erased.
        return not self._lock.locked()

    def nbytes(self) -> int:
        return 1024 + self.matrix.nbytes()

    async def refresh(self, log: ChainLog) -> None:
        async with self._lock:
            # No further than the log as it was folded, since only that is checked for erasures.
            stop = min(await vectors.first_unstored(log), self._size)
            while self.stop < stop:
                end = min((self.stop // SPAN + 1) * SPAN, stop)
                self.matrix.extend(await read_passages(log, self.stop, end))
                self.stop = end


class ExactSearch:
    def __init__(self, views: ViewCache) -> None:
        self._views = views

    async def among(self, log: ChainLog, allowed: Mask) -> Nearest:
        view = await self._views.get(log, _ChainVectors)
        if view.stop < len(allowed):
            await view.refresh(log)
        search = view.matrix.among(allowed)

        async def nearest(vector: Vectors, count: int) -> Matches:
            return search(vector, count)

        return nearest

    async def first_unsearchable(self, log: ChainLog) -> int:
        return await vectors.first_unstored(log)


class QdrantSearch:
    def __init__(self, index: "QdrantIndex") -> None:
        self._index = index

    async def among(self, log: ChainLog, allowed: Mask) -> Nearest:
        if not allowed.any() or not await vectors.first_unstored(log):
            return no_matches
        return lambda vector, count: self._index.nearest(log.chain_id, vector, allowed, count)

    async def first_unsearchable(self, log: ChainLog) -> int:
        """The embedder moves its cursor once Qdrant has the vectors too."""
        copied = (await log.cursors()).get(vectors.CONSUMER, 0)
        return min(copied, await vectors.first_unstored(log))


def vector_search(runtime: Runtime) -> VectorSearch:
    index = qdrant(runtime.platform)
    return QdrantSearch(index) if index else ExactSearch(runtime.views)


def qdrant(platform: Platform) -> "QdrantIndex | None":
    """The process's one client, if a Qdrant is set."""
    return qdrant_of(platform.keyring.server.tag("qdrant", "").hex()[:12])


@cache
def qdrant_of(installation: str) -> "QdrantIndex | None":
    if (url := _SETTINGS.qdrant_url) is None:
        return None
    from ian_inference.qdrant_index import QdrantIndex

    key = _SETTINGS.qdrant_api_key
    return QdrantIndex(
        url,
        key.get_secret_value() if key else None,
        installation,
        vectors.model_id(),
        _SETTINGS.qdrant_ca_file,
    )
