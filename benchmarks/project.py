"""Project memory with 50,000 entries, made over 10,000 generations."""

import time

from benchmarks.client import Connection
from benchmarks.timing import Timing, heading, measure, report
from tests.support.project import Memory

GENERATIONS = 10_000
ENTRIES_EACH = 5
READS = 300


async def run(bench):
    heading(f"Project memory: {ENTRIES_EACH * GENERATIONS:,} entries, {GENERATIONS:,} generations")
    with bench.embedded() as server, server.owner() as api:
        path = Memory.create(api).path
        uuids, timing = await _grow(bench.corpus, server, path)
        report("a generation of 5 entries, 10 links and an event", timing)
        bench.catch_up(server, api)
        for name, calls in _reads(bench.corpus, path, uuids).items():
            await measure(server.url, server.owner_key, calls[:10])
            report(name, await measure(server.url, server.owner_key, calls))


async def _grow(corpus, server, path):
    """Half of the links go where links have gone before, which makes hubs as real graphs have."""
    pick, uuids, linked, latencies = corpus.random, [], [], []
    connection = await Connection.open(server.url, server.owner_key)
    for generation in range(GENERATIONS):
        names = [f"{' '.join(corpus.words(2))} {generation}-{n}" for n in range(ENTRIES_EACH)]
        entries = [
            {
                "name": name,
                "type": pick.choice(["entity", "place", "thing"]),
                "hint": " ".join(corpus.words(12)),
                "characteristics": corpus.words(2),
            }
            for name in names
        ]
        links = [
            {"from": name, "to": pick.choice(among), "label": "related to"}
            for name in names
            for among in (uuids, linked or uuids)
            if among
        ]
        related = [pick.choice(uuids)] if uuids else []
        event = {"topic": "meeting", "status": f"status {generation}", "related": related}
        sent = time.perf_counter()
        reply = await connection.call(
            "POST", f"{path}/batch", entries=entries, relationships=links, events=[event]
        )
        latencies.append(time.perf_counter() - sent)
        uuids += reply["entries"]
        linked += [link["to"] for link in links]
    connection.close()
    return uuids, Timing.of(latencies, sum(latencies))


def _reads(corpus, path, uuids):
    pick = corpus.random

    def gets(route, arguments=dict, among=uuids):
        return [("GET", path + route.format(pick.choice(among)), arguments()) for _ in range(READS)]

    def any_generation():
        return {"generation": pick.randint(1, GENERATIONS)}

    around = "/entries/{}/neighborhood"
    return {
        "an entry": gets("/entries/{}"),
        "a neighborhood": gets(around),
        "a neighborhood, relationships only": gets(around, lambda: {"semantic": 0}),
        "a hub's neighborhood": gets(around, among=uuids[:ENTRIES_EACH]),
        "the graph's first page, live": gets("/graph"),
        "the graph's first page, at any generation": gets("/graph", any_generation),
        "a search": gets("/search", lambda: {"q": corpus.query()}),
        "a page of the changelog": gets("/changelog"),
        "a page of events": gets("/events"),
    }
