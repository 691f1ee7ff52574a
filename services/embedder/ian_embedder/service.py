"""Gives every event that offers text a vector, under the model that is set now."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import ian_memory.catalogue  # noqa: F401 - defines every event, and which of them offer text
from ian_common.consumer import consuming
from ian_common.log.reader import ChainLog
from ian_common.platform import Platform
from ian_common.tasks import repeating
from ian_embedder.mirror import Mirror
from ian_inference.embedding import NO_MODEL
from ian_inference.local_model import LocalModel
from ian_inference.models import embedding_model
from ian_memory.search import vectors
from ian_memory.search.vector_packs import SPAN, read_passages
from ian_memory.search.vector_search import qdrant

_TENDING_SECONDS = 1
# Writes that come faster than this outrun the model. Resting while they last leaves them the
# processor, and the backlog is cleared afterwards.
_BURST_PER_SECOND = 300
_GLANCE_SECONDS = 0.1
# A burst is noticed only between steps, and this many take a core about a tenth of a second.
_LOCAL_STEP = 16
_LONGEST_REST_SECONDS = 4


class Embedder:
    """Going over a range again embeds nothing twice, so that is also how Qdrant is rebuilt."""

    name = vectors.CONSUMER

    def __init__(self, platform: Platform, mirror: Mirror | None) -> None:
        self._platform, self._mirror = platform, mirror
        model = embedding_model()
        self.is_on = model is not None
        step = _LOCAL_STEP if isinstance(model, LocalModel) else vectors.STEP
        self.step = step if self.is_on else 2**62

    async def consume(self, log: ChainLog, start: int, stop: int) -> None:
        if not self.is_on:
            return
        began, size = time.monotonic(), (await log.head()).size
        try:
            await vectors.fill(self._platform, log, stop)
            if self._mirror:
                await self._mirror.copy(log, start, stop)
            elif (packed := stop // SPAN * SPAN) > start:
                await read_passages(log, packed - SPAN, packed)
        except NO_MODEL as error:
            raise ConnectionError(error.message) from None
        await _rest_during_burst(log, size, began)


async def _rest_during_burst(log: ChainLog, size: int, since: float) -> None:
    """`size` is what the log had at the time `since`."""
    until = time.monotonic() + _LONGEST_REST_SECONDS
    while (now := time.monotonic()) < until:
        grown = (await log.head()).size - size
        if grown < _BURST_PER_SECOND * max(now - since, _GLANCE_SECONDS):
            return
        size, since = size + grown, now
        await asyncio.sleep(_GLANCE_SECONDS)


@asynccontextmanager
async def running(platform: Platform) -> AsyncIterator[None]:
    index = qdrant(platform)
    mirror = Mirror(platform, index) if index else None
    await _adopt_setup(platform, uses_qdrant=mirror is not None)
    async with AsyncExitStack() as stack:
        if mirror:
            await stack.enter_async_context(repeating(mirror.tend, _TENDING_SECONDS))
        embedder = Embedder(platform, mirror)
        await stack.enter_async_context(consuming(platform, embedder, is_awaited=embedder.is_on))
        yield


async def _adopt_setup(platform: Platform, uses_qdrant: bool) -> None:
    """After a change of model or index, start every chain again. Turning off discards nothing."""
    async with platform.pool.acquire() as db, db.transaction():
        has_changed = await db.fetchval(
            "INSERT INTO embedder_setup AS setup VALUES (true, $1, $2, $2) ON CONFLICT (only_row)"
            " DO UPDATE SET model = $1, uses_qdrant = $2, used_qdrant = setup.used_qdrant OR $2"
            " WHERE (setup.model, setup.uses_qdrant) <> ($1, $2) RETURNING true",
            vectors.model_id(),
            uses_qdrant,
        )
        if has_changed and embedding_model() is not None:
            await db.execute("DELETE FROM cursors WHERE consumer = $1", vectors.CONSUMER)
            for table in ("vector_marks", "vectors"):
                await db.execute(f"DELETE FROM {table} WHERE model <> $1", vectors.model_id())
