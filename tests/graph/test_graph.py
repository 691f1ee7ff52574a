import random
from uuid import uuid4

import pytest

from tests.graph.reference import ReferenceGraph
from tests.support.api import CHAIN
from tests.support.graphs import activate, edges, fired, levels, saved


def test_activation_through_http_equals_the_reference(api):
    pick, reference, uuids = random.Random(4), ReferenceGraph(), []
    for row in range(40):
        refs = pick.sample(range(row), min(row, pick.choice([0, 1])))
        concepts = pick.sample("abcdefghijklmnopqrst", pick.choice([0, 1, 2]))
        session, importance = pick.choice([None, "s", "t"]), round(pick.random(), 3)
        fields = {"concepts": concepts, "session_id": session, "importance": importance}
        uuids += saved(api, {"content": f"n{row}", "refs": [uuids[n] for n in refs], **fields})
        reference.add(importance, refs, concepts, session)
    for seed in range(0, 40, 4):
        reached = reference.activation([seed], 3, [True] * 40)
        scores = {row: reference.score(row, level) for row, level in reached.items()}
        best = sorted(scores, key=lambda row: (scores[row], row), reverse=True)[:7]
        got = activate(api, seeds=[uuids[seed]], depth=3, topK=7)
        assert [each["uuid"] for each in got["activated"]] == [uuids[row] for row in best]
        assert [each["score"] for each in got["activated"]] == pytest.approx(
            [scores[row] for row in best], abs=1e-6
        )
        assert got["stats"]["nodes_reached"] == len(reached)


def test_each_type_of_edge_passes_its_share(api):
    (seed,) = saved(api, {"content": "seed", "concepts": ["Auth"], "session_id": "s"})
    *_, manual, _ = saved(
        api,
        {"content": "ref", "refs": [seed]},
        {"content": "concept", "concepts": ["auth"]},
        {"content": "temporal", "session_id": "s"},
        "manual",
        "unrelated",
    )
    link = {"from": manual, "to": seed, "weight": 2.0}
    assert api.post("/v1/memory/strengthen", **link) == link | {"bidirectional": True}
    got = activate(api, seeds=[seed], depth=1)
    expected = {"seed": 1, "manual": 0.825, "ref": 0.55, "concept": 0.275, "temporal": 0.165}
    assert levels(got) == expected
    assert [each["source"] for each in got["activated"]] == list(expected)


def test_a_context_finds_seeds_by_concept_or_else_tag_or_else_content(api):
    by_concept, by_tag, by_content, chinese = saved(
        api,
        {"content": "one", "concepts": ["ui-framework"]},
        {"content": "two", "tags": ["deploy"]},
        "Ella está celosa, and the API is up",
        "春天来了，花园里开满了花",
    )
    for context, seeds in {
        "Which UI-Framework do we deploy, celosa?": [by_concept],
        "Deploy, celosa?": [by_tag],
        "¿estás celosa?": [by_content],
        "花园": [chinese],
        "the API": [],
        "": [],
    }.items():
        assert activate(api, context=context)["seeds"] == seeds


def test_pinned_thoughts_come_whatever_the_seed(api):
    anchor, other = saved(api, {"content": "anchor", "importance": 0.95}, "other")
    assert [each["uuid"] for each in activate(api, seeds=[other])["pinned"]] == [anchor]
    assert activate(api, seeds=[other], include_pinned=False)["pinned"] == []
    assert activate(api, seeds=[anchor])["activated"][0]["base_activation"] == 1


def test_a_superseded_seed_leads_to_its_successor(api):
    (old,) = saved(api, "old")
    api.supersede(old, "new")
    assert levels(activate(api, seeds=[old])) == {"new": 0.55}


def test_thoughts_activated_together_are_bound_closer_until_a_rebuild(api):
    seed, a, b = saved(api, *({"content": name, "concepts": ["x"]} for name in ("seed", "a", "b")))
    api.post("/v1/memory/strengthen", **{"from": a, "to": b})
    for _ in range(3):
        activate(api, seeds=[seed], reinforce=True)
    fired(api, 3)
    untouched = {("a", "seed", "concept"): 0.5, ("b", "seed", "concept"): 0.5}
    assert edges(api) == untouched | {("b", "a", "concept"): 0.65, ("b", "a", "manual"): 1.15}

    assert api.post("/v1/memory/consolidate", chain_key=CHAIN)["edges_strengthened"] == 2
    top = activate(api, seeds=[seed])["activated"][0]
    assert top["base_activation"] == 0.85 and top["last_activated_at"]
    assert api.post("/v1/memory/forget", chain_key=CHAIN)["edges_forgotten"] == 0
    assert api.post("/v1/memory/rebuild", chain_key=CHAIN)["thoughts_processed"] == 3
    assert edges(api) == untouched | {("b", "a", "concept"): 0.5, ("b", "a", "manual"): 1.2}
    assert api.verify()["verified"]


def test_a_read_only_chain_or_caller_reinforces_nothing(api):
    seed, *_ = saved(api, *({"content": name, "concepts": ["x"]} for name in ("seed", "a", "b")))
    viewer_key = api.post("/auth/api-keys", name="viewer", tier="viewer")["api_key"]
    with api.using(viewer_key) as viewer:
        assert len(activate(viewer, seeds=[seed], reinforce=True)["activated"]) == 3
    api.patch(f"/v1/chains/{CHAIN}/access", access_mode="read")
    activate(api, seeds=[seed], reinforce=True)
    api.refused(403, "POST", "/v1/memory/consolidate", chain_key=CHAIN)
    api.patch(f"/v1/chains/{CHAIN}/access", access_mode="readwrite")
    activate(api, seeds=[seed], reinforce=True)
    fired(api, 1)
    assert edges(api)["b", "a", "concept"] == 0.55


def test_nothing_comes_from_another_peer_or_through_one(api):
    (mine,) = saved(api, {"content": "mine", "tags": ["peer:a"], "concepts": ["topic"]})
    theirs = {"content": "theirs", "tags": ["peer:b"], "concepts": ["topic"], "refs": [mine]}
    (theirs,) = saved(api, theirs | {"importance": 1})
    saved(api, {"content": "beyond", "refs": [theirs]})
    for start in ({"seeds": [mine, theirs]}, {"context": "topic"}, {"context": "mine theirs"}):
        got = activate(api, peer_id="a", depth=4, **start)
        assert (levels(got), got["seeds"], got["pinned"]) == ({"mine": 1}, [mine], [])
    assert api.post("/v1/memory/related", seeds=[theirs], peer_id="a")["activated"] == []
    assert edges(api, peer_id="a") == {}
    api.refused(404, "POST", "/v1/memory/strengthen", peer_id="a", **{"from": mine, "to": theirs})


def test_nothing_comes_from_another_chain(api):
    (here,) = saved(api, {"content": "here", "concepts": ["topic"]})
    there = api.append("there", chain_key="other", concepts=["topic"])["uuid"]
    assert levels(activate(api, seeds=[there, str(uuid4())])) == {}
    assert levels(activate(api, seeds=[there], context="topic")) == {"here": 1}
    api.refused(404, "POST", "/v1/memory/strengthen", **{"from": here, "to": there})
    assert api.refused(422, "POST", "/v1/memory/strengthen", **{"from": here, "to": here})


def test_a_deleted_thought_leaves_no_trace_and_no_path(api):
    (first,) = saved(api, "first")
    doomed = {"content": "doomed", "refs": [first], "concepts": ["secret"], "importance": 1}
    (doomed,) = saved(api, doomed)
    (last,) = saved(api, {"content": "last", "refs": [doomed]})
    api.post("/v1/memory/strengthen", **{"from": doomed, "to": last})
    activate(api, seeds=[first], reinforce=True)
    fired(api, 1)
    api.patch(f"/v1/chains/{CHAIN}/access", access_mode="admin")
    api.delete(f"/v1/thoughts/{doomed}")
    got = activate(api, seeds=[first, doomed], context="secret doomed", depth=4)
    assert (levels(got), got["seeds"], got["pinned"]) == ({"first": 1}, [first], [])
    assert doomed not in str(api.get("/v1/memory/graph", chain_key=CHAIN))


def test_the_drawing_is_bounded_and_says_so(api):
    saved(api, *({"content": f"n{n}", "concepts": ["all"]} for n in range(120)))
    drawing = api.get("/v1/memory/graph", chain_key=CHAIN, limit=110)
    stats = {"nodes": 110, "edges": 5000, "total_thoughts": 120, "edges_left_out": 995}
    assert drawing["stats"] == stats and {node["degree"] for node in drawing["nodes"]} == {109}
    assert edges(api, min_weight=0.51) == {}


def test_a_chain_with_no_thought_has_an_empty_graph(api):
    api.post("/v1/chains", chain_key=CHAIN)
    assert activate(api, context="anything", seeds=[str(uuid4())])["activated"] == []
    assert edges(api) == {}
    assert api.post("/v1/memory/consolidate", chain_key=CHAIN)["thoughts_processed"] == 0
    api.wait_for_workers(CHAIN, "graph")


async def test_the_tools_link_and_find_neighbours(api):
    a, b = saved(api, "a", "b")
    async with api.mcp() as tools:
        await tools.call("strengthen", **{"from": a, "to": b})
        assert levels(await tools.call("related", seeds=[a], top_k=1)) == {"b": 0.55}
        assert levels(await tools.call("activate", chain_key=CHAIN, seeds=[a], topK=1)) == {"a": 1}
