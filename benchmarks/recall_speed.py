"""Recall on a chain of 100,000 embedded thoughts. IANAGENTS_BENCH_THOUGHTS sets another size."""

import os
import time

import psutil

from benchmarks.timing import heading, measure, report
from tests.support.processes import eventually

THOUGHTS = int(os.environ.get("IANAGENTS_BENCH_THOUGHTS", 100_000))
CHAIN = "recall"
WARM_UP = 20
CASES = {
    "recall": ("/v1/recall", "query", {}, 500),
    "recall, filtered by a tag": ("/v1/recall", "query", {"tags_any": ["tag-7"]}, 500),
    "semantic search": ("/v1/thoughts/semantic", "query", {}, 500),
    "search, ranked by v3": ("/v1/thoughts/search", "text", {"rank_by": "v3", "limit": 10}, 500),
    "recall, reranked": ("/v1/recall", "query", {"rerank": True}, 50),
}


async def run(bench):
    with bench.embedded(embedding_model="") as server, server.owner() as api:
        began = time.perf_counter()
        await measure(server.url, server.owner_key, bench.corpus.batches(CHAIN, THOUGHTS))
        eventually(lambda: not api.get(f"/v1/chains/{CHAIN}/status")["lag"]["embedder"], 7200)
        rate = THOUGHTS / (time.perf_counter() - began)
        heading(f"Recall, {THOUGHTS:,} thoughts")
        for name, (path, field, options, count) in CASES.items():
            calls = [
                ("POST", path, {"chain_key": CHAIN, field: bench.corpus.query(), **options})
                for _ in range(WARM_UP + min(count, THOUGHTS // 10))
            ]
            await measure(server.url, server.owner_key, calls[:WARM_UP])
            report(name, await measure(server.url, server.owner_key, calls[WARM_UP:]))
        resident = psutil.Process(server.process.popen.pid).memory_info().rss / 2**20
        print(f"\nEmbedded {rate:,.0f} thoughts a second. The server holds {resident:,.0f} MB.")
