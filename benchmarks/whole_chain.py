"""Restarting with a large chain, verifying it, and how small reads fare beside heavy work."""

import asyncio
import time

from benchmarks.client import Connection
from benchmarks.timing import Timing, heading, measure, report
from tests.support.api import CHAIN

SEARCH = ("POST", "/v1/thoughts/search", {"chain_key": CHAIN, "text": "ba"})
VERIFY = ("GET", "/v1/integrity/verify", {"chain_key": CHAIN})
LOADED = 60_000
EMBEDDING_SECONDS = 5


async def run(bench):
    with bench.filled_copy(bench.large) as server, server.owner() as api:

        def sending(*calls):
            return measure(server.url, server.owner_key, calls)

        api.append("A note in another chain", chain_key="small")
        heading("Small reads of one chain, while another is")
        server.sql("DELETE FROM view_snapshots")
        folding = await _beside_small_reads(server, "first searched", sending(SEARCH))
        server.stop()
        began = time.perf_counter()
        server.start()
        ready = time.perf_counter() - began

        search = await _beside_small_reads(server, "loaded from its snapshot", sending(SEARCH))
        await _beside_small_reads(server, "verified", sending(VERIFY))
        began = time.perf_counter()
        assert api.verify()["verified"]
        verify = time.perf_counter() - began

        batches = sending(*bench.corpus.batches(CHAIN, LOADED))
        await _beside_small_reads(server, "filled, in batches of 1,000", batches)
        await _beside_small_reads(server, "embedded", asyncio.sleep(EMBEDDING_SECONDS))
        assert 0 < api.get(f"/v1/chains/{CHAIN}/status")["lag"]["embedder"] < LOADED
        print(
            f"\nWith {bench.large:,} thoughts: ready {ready:.1f} s after a restart. The first "
            f"search takes {search:.2f} s, or {folding:.1f} s with no snapshot. Verify does "
            f"{bench.large / verify:,.0f} thoughts a second."
        )


async def _beside_small_reads(server, name, work):
    """How long `work` takes."""
    small = await Connection.open(server.url, server.owner_key)
    began, latencies = time.perf_counter(), []
    working = asyncio.ensure_future(work)
    while not working.done():
        sent = time.perf_counter()
        await small.call("GET", "/v1/thoughts/head", chain_key="small")
        latencies.append(time.perf_counter() - sent)
        await asyncio.sleep(0.005)
    await working
    seconds = time.perf_counter() - began
    report(name, Timing.of(latencies, seconds))
    small.close()
    return seconds
