"""Recall on a large chain, and the memory that it takes."""

from benchmarks.timing import heading, measure, report
from tests.support.api import CHAIN

WARM_UP = 20
CASES = {
    "recall": ("/v1/recall", "query", {}, 500),
    "recall, filtered by a tag": ("/v1/recall", "query", {"tags_any": ["tag-7"]}, 500),
    "semantic search": ("/v1/thoughts/semantic", "query", {}, 500),
    "search, ranked by v3": ("/v1/thoughts/search", "text", {"rank_by": "v3", "limit": 10}, 500),
    "recall, reranked": ("/v1/recall", "query", {"rerank": True}, 50),
}


async def run(bench):
    with bench.filled(bench.large) as server:
        heading(f"Recall, {bench.large:,} thoughts")
        for name, (path, field, options, count) in CASES.items():
            calls = [
                ("POST", path, {"chain_key": CHAIN, field: bench.corpus.query(), **options})
                for _ in range(WARM_UP + count)
            ]
            await measure(server.url, server.owner_key, calls[:WARM_UP])
            report(name, await measure(server.url, server.owner_key, calls[WARM_UP:]))
        await _first_calls(bench, server)
        resident = server.process.resident_mb()
        server.restart()
        recall, activation = await _first_calls(bench, server)
        print(
            f"\nWith the graph loaded too, the server holds {resident:,.0f} MB. After a restart,"
            f" the first recall takes {recall:.2f} s, the first activation {activation:.2f} s more,"
            f" and it holds {server.process.resident_mb():,.0f} MB."
        )


async def _first_calls(bench, server):
    """The seconds of a recall and then an activation."""
    seconds = []
    for path, field in [("/v1/recall", "query"), ("/v1/memory/activate", "context")]:
        call = ("POST", path, {"chain_key": CHAIN, field: bench.corpus.query()})
        seconds.append((await measure(server.url, server.owner_key, [call])).p50_ms / 1000)
    return seconds
