"""Ten times larger: one long chain, and many short ones.

Embedding is off, since a million thoughts would take a core hours. The vectors' share, which is
their memory and one scan for each recall, is measured apart on random ones.
"""

import statistics
import time
import timeit

import numpy as np

from benchmarks.timing import measure, table
from ian_inference.vector_matrix import Passages, VectorMatrix
from tests.support.api import CHAIN

BUDGET_MB = 128
THOUGHTS_EACH = 20
DIMENSIONS = 384
SEARCH = "/v1/thoughts/search"


async def run(bench):
    _show("One chain, in thoughts", await _one_chain(bench, (bench.large, 10 * bench.large)))
    chains = (bench.large // 100, bench.large // 10)
    title = f"Chains of {THOUGHTS_EACH}, with {BUDGET_MB} MB for views"
    _show(title, await _many_chains(bench, chains))


async def _one_chain(bench, sizes):
    corpus, columns = bench.corpus, {}
    with bench.embedded(embedding_model="off") as server, server.owner() as api:
        api.post("/v1/chains", chain_key=CHAIN, access_mode="admin")

        def times(method, path, fields=dict, count=100):
            calls = [(method, path, {"chain_key": CHAIN, **fields()}) for _ in range(count)]
            return measure(server.url, server.owner_key, calls)

        def by_words():
            return {"text": corpus.query(), "rank_by": "relevance", "limit": 10}

        async def seconds(method, path, fields=dict):
            return (await times(method, path, fields, count=1)).p50_ms / 1000

        for saved, size in zip((0, *sizes), sizes, strict=False):
            batches = corpus.batches(CHAIN, size - saved)
            filling = await measure(server.url, server.owner_key, batches)
            api.wait_for_workers(CHAIN)
            server.restart()
            server.sql("DELETE FROM view_snapshots")
            row = columns[size] = {"batch appends, thoughts a second": 1000 * filling.per_second}
            row["first search, with no snapshot, s"] = await seconds("POST", SEARCH, by_words)
            server.restart()
            row["first search, from its snapshot, s"] = await seconds("POST", SEARCH, by_words)
            for name, case in {
                "an append": ("POST", "/v1/thoughts", corpus.thought),
                "a search by words": ("POST", SEARCH, by_words),
                "a page of traverse": ("POST", "/v1/thoughts/traverse"),
            }.items():
                row[f"{name}, p50 ms"] = (await times(*case)).p50_ms
            row |= _footprint(server)
            row["verify, s"] = await seconds("GET", "/v1/integrity/verify")
            row |= _vectors(size)
    return columns


async def _many_chains(bench, counts):
    corpus, columns = bench.corpus, {}
    with bench.embedded(embedding_model="off", view_cache_mb=BUDGET_MB) as server:

        async def p50(calls):
            return (await measure(server.url, server.owner_key, calls)).p50_ms

        for made, count in zip((0, *counts), counts, strict=False):
            names = [f"chain-{number}" for number in range(count)]
            firsts = [each for name in names[made:] for each in corpus.batches(name, THOUGHTS_EACH)]
            row = columns[count] = {"making a chain, p50 ms": await p50(firsts)}
            searches = [("POST", SEARCH, {"chain_key": n, "text": corpus.query()}) for n in names]
            row["a search of each in turn, p50 ms"] = await p50(searches)
            picked = corpus.random.choices(names, k=500)
            appends = [
                ("POST", "/v1/thoughts", {"chain_key": n, **corpus.thought()}) for n in picked
            ]
            row["an append to any, p50 ms"] = await p50(appends)
            row["a page of chains, p50 ms"] = await p50([("GET", "/v1/chains", {})] * 50)
            row |= _footprint(server)
            server.stop()
            began = time.perf_counter()
            server.start()
            row["ready after a restart, s"] = time.perf_counter() - began
    return columns


def _footprint(server):
    ((stored,),) = server.sql("SELECT pg_database_size(current_database())")
    return {
        "the server's memory, MB": server.process.resident_mb(),
        "Postgres on disk, MB": stored / 2**20,
    }


def _vectors(count):
    random, matrix, lot = np.random.default_rng(0), VectorMatrix(), 10_000
    vectors = random.integers(-127, 128, (lot, DIMENSIONS), np.int8)
    for first in range(0, count, lot):
        matrix.extend(Passages(np.arange(first, first + lot), vectors))
    query, allowed = random.normal(size=DIMENSIONS).astype(np.float32), np.ones(count, np.bool_)
    scans = timeit.repeat(lambda: matrix.among(allowed)(query, 100), repeat=20, number=1)
    return {
        "vectors: a scan, p50 ms": 1000 * statistics.median(scans),
        "vectors: memory, MB": matrix.nbytes() / 2**20,
    }


def _show(title, columns):
    first = next(iter(columns.values()))
    rows = {name: [column[name] for column in columns.values()] for name in first}
    table(title, [f"{size:,}" for size in columns], rows)
