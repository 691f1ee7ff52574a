"""Restarting with a large chain, verifying it, and how small reads fare meanwhile."""

import asyncio
import time

from benchmarks.client import Connection
from benchmarks.timing import Timing, heading, report
from tests.support.api import CHAIN

SEARCH = "/v1/thoughts/search"


async def run(bench):
    with bench.filled(bench.large) as server, server.owner() as api:
        api.append("A note in another chain", chain_key="small")
        api.search(text=bench.corpus.query())
        server.stop()
        began = time.perf_counter()
        server.start()
        ready = time.perf_counter() - began

        heading("Small reads meanwhile")
        search = await _beside_small_reads(server, "a first search", "POST", SEARCH, text="ba")
        verify = await _beside_small_reads(server, "verify", "GET", "/v1/integrity/verify")
        began = time.perf_counter()
        assert api.verify()["verified"]
        alone = time.perf_counter() - began
        print(
            f"\nWith {bench.large:,} thoughts: ready {ready:.1f} s after a restart, and the first "
            f"search takes {search:.2f} s. Verify does {bench.large / alone:,.0f} thoughts a "
            f"second, or {bench.large / verify:,.0f} beside the small reads."
        )


async def _beside_small_reads(server, name, method, path, **arguments):
    """How long one request on the large chain takes."""
    large, small = [await Connection.open(server.url, server.owner_key) for _ in range(2)]
    began, latencies = time.perf_counter(), []
    working = asyncio.ensure_future(large.call(method, path, chain_key=CHAIN, **arguments))
    while not working.done():
        sent = time.perf_counter()
        await small.call("GET", "/v1/thoughts/head", chain_key="small")
        latencies.append(time.perf_counter() - sent)
        await asyncio.sleep(0.005)
    await working
    seconds = time.perf_counter() - began
    report(f"during {name} of the large chain", Timing.of(latencies, seconds))
    large.close()
    small.close()
    return seconds
