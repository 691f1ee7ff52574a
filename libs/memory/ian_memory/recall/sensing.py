"""Has the model work on a query in its thread, while the query's words are looked up."""

import asyncio
from typing import NamedTuple

from ian_inference.embedding import NO_MODEL, Probe
from ian_memory.api.call import Call
from ian_memory.chains.directory import Chain
from ian_memory.search import meaning


class Sense(NamedTuple):
    """What the model made of a query, or why it made nothing."""

    probe: Probe | None
    notice: str | None = None


def start_sensing(call: Call, chain: Chain, query: str) -> asyncio.Task[Sense]:
    async def sense() -> Sense:
        try:
            return Sense(await meaning.required_probe(call, chain, query))
        except NO_MODEL as error:
            return Sense(None, error.message)

    return asyncio.create_task(sense())
