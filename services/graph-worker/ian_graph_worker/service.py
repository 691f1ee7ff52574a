"""Starts the graph's background work: embedding edges, and sleep consolidation."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from ian_common import clock
from ian_common.bus.sender import open_sender
from ian_common.consumer import consuming
from ian_common.platform import Platform
from ian_common.tasks import repeating
from ian_graph_worker.linker import Linker
from ian_graph_worker.sleep import SleepSettings, consolidate_due
from ian_inference.models import embedding_model
from ian_memory.search import vectors

# Nobody waits for an edge, and a longer wait means fewer commits beside the appends.
_GATHER_SECONDS = 0.2
_CHECKS_A_PERIOD = 20


@asynccontextmanager
async def running(platform: Platform) -> AsyncIterator[None]:
    period = int(SleepSettings.load().consolidate_hours * clock.HOUR)
    model = embedding_model()
    async with AsyncExitStack() as stack:
        after = vectors.CONSUMER if model else None
        await stack.enter_async_context(
            consuming(platform, Linker(model), _GATHER_SECONDS, after=after)
        )
        if period:
            sender = await stack.enter_async_context(open_sender(platform.bus, platform.settings))
            pause = period / _CHECKS_A_PERIOD / clock.SECOND
            await stack.enter_async_context(
                repeating(partial(consolidate_due, platform, sender, period), pause)
            )
        yield
