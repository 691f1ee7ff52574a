"""Starts the graph's background work."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ian_common.consumer import consuming
from ian_common.platform import Platform
from ian_graph_worker.linker import Linker
from ian_inference.models import embedding_model

# Nobody waits for an edge, and a longer wait means fewer commits beside the appends.
_GATHER_SECONDS = 0.2


@asynccontextmanager
async def running(platform: Platform) -> AsyncIterator[None]:
    async with consuming(platform, Linker(embedding_model()), _GATHER_SECONDS):
        yield
