"""Embedding edges, replay and sleep."""

import random
import time

import numpy as np
import pytest

from ian_graph_worker import neighbours
from ian_graph_worker.neighbours import Embedded
from ian_inference.embedding import unit
from tests.support.api import CHAIN
from tests.support.graphs import activate, edges, fired, saved
from tests.support.processes import eventually

WORDS = "red green blue black white pink brown grey".split()


@pytest.mark.parametrize("seed", range(10))
def test_neighbours_are_the_closest_within_reach_however_they_are_batched(seed, monkeypatch):
    monkeypatch.setattr(neighbours, "REACH", 20)
    pick = random.Random(seed)
    vectors = unit(np.random.default_rng(seed).integers(1, 4, (80, 4)).astype(np.float32))
    sides = [frozenset(), frozenset({"peer:a"}), frozenset({"peer:b"})]
    thoughts = [(row, row, pick.choice(sides), vectors[row]) for row in range(80) if row % 7]

    expected, whole = set(), np.round(vectors * 2048).astype(int)
    for row, _, peers, _ in thoughts:
        candidates = [
            (whole[row] @ whole[other], other)
            for other, _, others, _ in thoughts
            if row - 20 <= other < row and (peers == others or not (peers and others))
        ]
        best = sorted(candidates, reverse=True)[:3]
        expected |= {(other, row) for dot, other in best if dot >= 0.95 * 2048**2}

    found, window = set(), None
    while thoughts:
        count = pick.choice([1, 2, 30])
        new, thoughts = Embedded.of(thoughts[:count]), thoughts[count:]
        window = window.followed_by(new) if window else new
        found |= set(map(tuple, window.edges(len(new.rows), 0.95).tolist()))
    assert found == expected != set()


def test_a_graph_rebuilt_from_the_log_equals_the_live_one(new_server, llm):
    hosted = {"embedding_model": "scripted", "embedding_url": llm.url}
    with new_server(**hosted) as server, server.owner() as api:
        pick, uuids = random.Random(1), []
        for round_ in range(5):
            for _ in range(6):
                thought = {
                    "content": " ".join([*pick.sample(WORDS, 6), f"n{len(uuids)}"]),
                    "refs": pick.sample(uuids[3:], len(uuids) > 3),
                    "concepts": pick.sample("abcde", 1),
                    "session_id": pick.choice("st"),
                }
                uuids += saved(api, thought)
            link = dict(zip(("from", "to"), pick.sample(uuids[3:], 2), strict=True))
            api.post("/v1/memory/strengthen", **link, weight=round_ / 2)
            activate(api, seeds=uuids[-1:], reinforce=True, top_k=100)
            fired(api, 1)
            api.wait_for_workers(CHAIN, "graph")
            if round_ == 2:
                api.post("/v1/memory/consolidate", chain_key=CHAIN)
        api.patch(f"/v1/chains/{CHAIN}/access", access_mode="admin")
        api.delete(f"/v1/thoughts/{uuids[1]}")
        (latest,) = saved(api, " ".join(WORDS))
        api.wait_for_workers(CHAIN, "graph")
        activate(api, seeds=[latest], reinforce=True)
        eventually(lambda: activate(api, seeds=[latest])["activated"][0]["last_activated_at"])

        def everything():
            api.wait_for_workers(CHAIN, "graph")
            recalled = [activate(api, seeds=[uuid], depth=3)["activated"] for uuid in uuids]
            return api.get("/v1/memory/graph", chain_key=CHAIN, min_weight=0), recalled

        live = everything()
        assert len(server.sql("SELECT FROM likenesses")) <= 2
        kinds = {kind for *_, kind in edges(api)}
        assert kinds == {"ref", "concept", "temporal", "embedding", "manual"}
        server.sql("DELETE FROM likenesses")
        server.sql("DELETE FROM cursors WHERE consumer = 'graph'")
        server.restart()
        assert everything() == live
        assert api.verify()["verified"] and "Traceback" not in server.output


def test_alike_thoughts_are_linked_and_erasure_takes_the_stored_edge(semantic_server, semantic_api):
    api = semantic_api
    first, _, _ = saved(
        api,
        "The database connection pool is exhausted under heavy load.",
        "Grandmother bakes rhubarb pie on Sundays.",
        "Under heavy traffic the pool of database connections gets exhausted.",
    )
    api.wait_for_workers(CHAIN, "graph")
    ((later, earlier, kind),) = edges(api)
    assert (later[:5], earlier[:3], kind) == ("Under", "The", "embedding")
    stored = (
        "SELECT FROM likenesses WHERE sealed IS NOT NULL"
        " AND chain_id IN (SELECT chain_id FROM events WHERE subject = $1)"
    )
    assert semantic_server.sql(stored, first)
    api.patch(f"/v1/chains/{CHAIN}/access", access_mode="admin")
    api.delete(f"/v1/thoughts/{first}")
    assert not semantic_server.sql(stored, first) and edges(api) == {}


def test_sleep_comes_once_a_period_however_many_workers_there_are(new_server):
    period_ms = 720
    server = new_server(consolidate_hours=period_ms / 3_600_000)
    if server.mode == "cluster":
        server.add("graph-worker")
    with server, server.owner() as api:
        api.append("Never activated.", chain_key="idle")
        a, b = saved(api, "a", "b")
        started = time.monotonic()
        api.post("/v1/memory/strengthen", **{"from": a, "to": b})
        query = "SELECT chain_id FROM events WHERE kind = 'graph.consolidated'"
        eventually(lambda: len(server.sql(query)) >= 3)
        sleeps = server.sql(query)
        assert len(sleeps) <= 1000 * (time.monotonic() - started) / period_ms
        assert len({chain_id for (chain_id,) in sleeps}) == 1
