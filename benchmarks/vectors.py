"""Gives a large chain its vectors in seconds, by repeating those of its first events.

Embedding 100,000 thoughts takes a core about ten minutes. Exact search and ranking cost the same
whatever the vectors say, so for timing a read this is as good.
"""

import asyncio
import itertools
from concurrent.futures import ThreadPoolExecutor

from ian_common.log.reader import PAGE, ChainLog
from ian_memory.search import vectors
from ian_memory.search.embeddable import texts_between
from ian_server.operator.access import on_platform
from tests.support.api import CHAIN
from tests.support.processes import eventually

EMBEDDED_FOR_REAL = 2000


def catch_up(server, api, embed_all):
    """Returns once every worker has reached the head of `CHAIN`."""

    def status():
        return api.get(f"/v1/chains/{CHAIN}/status")

    size = status()["size"]
    if not embed_all:
        eventually(lambda: size - status()["lag"]["embedder"] >= min(size, EMBEDDED_FOR_REAL), 900)
        if status()["lag"]["embedder"]:
            uuid = api.get(f"/v1/chains/{CHAIN}")["project_uuid"]
            server.stop()
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, on_platform(server.data, _repeat, uuid)).result()
            server.start()
    eventually(lambda: not any(status()["lag"].values()), 7200)


async def _repeat(platform, chain_uuid):
    chain_id = await platform.pool.fetchval("SELECT id FROM chains WHERE uuid = $1", chain_uuid)
    log = await ChainLog.open(platform.pool, platform.keyring, chain_id)
    head, first = await log.head(), await vectors.first_unstored(log)
    real = itertools.cycle((await vectors.read_embeddings(log, range(first))).values())
    for start in range(first, head.size, PAGE):
        stop = min(start + PAGE, head.size)
        repeated = dict(zip(await texts_between(log, start, stop), real, strict=False))
        await vectors.store(platform, log, repeated, range(start, stop), head)
    await platform.pool.execute(
        "UPDATE cursors SET next_position = $3 WHERE chain_id = $1 AND consumer = $2",
        chain_id,
        vectors.CONSUMER,
        head.size,
    )
