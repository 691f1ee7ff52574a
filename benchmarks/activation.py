"""Spreading activation on a long chain, also with one concept on half of its thoughts."""

from benchmarks.client import Connection
from benchmarks.timing import heading, measure, report

CALLS = 500
COMMON = "everywhere"
STORED = """
    SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
    WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
"""


async def run(bench):
    # Embedding this many would take most of the run. Refs and sessions give edges to walk.
    with bench.embedded(embedding_model="off") as server:
        pick, uuids = bench.corpus.random, []

        async def time(fields, count):
            calls = [
                ("POST", "/v1/memory/activate", {"chain_key": "graph", **fields()})
                for _ in range(count)
            ]
            return await measure(server.url, server.owner_key, calls)

        cases = {
            "From a seed": lambda: {"seeds": [pick.choice(uuids[1::2])], "depth": 1},
            "From five seeds, two hops": lambda: {"seeds": pick.sample(uuids[1::2], 5)},
            "From a context": lambda: {"context": bench.corpus.query()},
            "From a seed whose concept is on half": lambda: {"seeds": [pick.choice(uuids[::2])]},
            "From that concept, as the context": lambda: {"context": COMMON},
        }
        ((empty,),) = server.sql(STORED)
        print()
        for size in (bench.large // 4, bench.large):
            await _fill(server, bench.corpus, uuids, size)
            await time(cases["From a seed"], 1)
            server.restart()
            stored = server.sql(STORED)[0][0] - empty
            first = await time(cases["From a seed"], 1)
            print(
                f"{size:,} thoughts take {stored / 2**20:,.0f} MB in Postgres, snapshots included:"
                f" {stored // size:,} bytes each. The first activation after a restart takes"
                f" {first.p50_ms / 1000:.2f} s."
            )
        heading(f"Activation, {bench.large:,} thoughts")
        for name, fields in cases.items():
            await time(fields, 20)
            report(name, await time(fields, CALLS))


async def _fill(server, corpus, uuids, size):
    """Every other thought has the common concept, all are in sessions, and a third have a ref."""
    connection = await Connection.open(server.url, server.owner_key)
    for method, path, batch in corpus.batches("graph", size - len(uuids)):
        for number, thought in enumerate(batch["thoughts"], len(uuids)):
            thought["concepts"] += [] if number % 2 else [COMMON]
            thought |= {"session_id": f"session-{number // 20}", "dedup": False}
            if uuids and number % 3 == 0:
                thought["refs"] = [corpus.random.choice(uuids)]
        saved = await connection.call(method, path, **batch)
        uuids += [each["uuid"] for each in saved["results"]]
    connection.close()
