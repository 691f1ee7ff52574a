"""Spreading activation on a long chain, also with one concept on half of its thoughts."""

from benchmarks.client import Connection
from benchmarks.timing import heading, measure, report

THOUGHTS = 100_000
CALLS = 500
COMMON = "everywhere"


async def run(bench):
    heading(f"Activation, {THOUGHTS:,} thoughts")
    # Embedding this many would take most of the run. Refs and sessions give edges to walk.
    with bench.embedded(embedding_model="off") as server:
        pick = bench.corpus.random
        uuids = await _fill(server, bench.corpus)
        cases = {
            "From a seed": lambda: {"seeds": [pick.choice(uuids[1::2])], "depth": 1},
            "From five seeds, two hops": lambda: {"seeds": pick.sample(uuids[1::2], 5)},
            "From a context": lambda: {"context": bench.corpus.query()},
            "From a seed whose concept is on half": lambda: {"seeds": [pick.choice(uuids[::2])]},
            "From that concept, as the context": lambda: {"context": COMMON},
        }
        for name, fields in cases.items():
            for count in (20, CALLS):
                calls = [
                    ("POST", "/v1/memory/activate", {"chain_key": "graph", **fields()})
                    for _ in range(count)
                ]
                timing = await measure(server.url, server.owner_key, calls)
            report(name, timing)


async def _fill(server, corpus):
    """Every other thought has the common concept, all are in sessions, and a third have a ref."""
    connection, uuids = await Connection.open(server.url, server.owner_key), []
    for method, path, batch in corpus.batches("graph", THOUGHTS):
        for number, thought in enumerate(batch["thoughts"], len(uuids)):
            thought["concepts"] += [] if number % 2 else [COMMON]
            thought |= {"session_id": f"session-{number // 20}", "dedup": False}
            if uuids and number % 3 == 0:
                thought["refs"] = [corpus.random.choice(uuids)]
        saved = await connection.call(method, path, **batch)
        uuids += [each["uuid"] for each in saved["results"]]
    connection.close()
    return uuids
