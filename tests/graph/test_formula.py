"""The view alone, fed with events: against the reference, and as time passes."""

import pickle
import random
from itertools import product

import numpy as np
import pytest
from msgspec.structs import replace

from ian_common.clock import DAY, HOUR
from ian_memory.graph import adjacency, spreading
from ian_memory.graph.edges import EdgeType
from ian_memory.graph.events import (
    Activation,
    EdgesForgotten,
    GraphConsolidated,
    ThoughtsActivated,
    ThoughtsLinked,
)
from ian_memory.graph.rules import Wakefulness
from ian_memory.graph.strongest import strongest
from ian_memory.graph.view import Graph
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.events import Ref, ThoughtAppended, ThoughtText
from tests.graph.reference import ReferenceGraph

START = 1000 * DAY


def appended(row, refs=(), concepts=(), session=None, importance=0.5):
    return ThoughtAppended(
        subject=str(row),
        payload=ThoughtText("text", concepts=tuple(concepts), session_id=session),
        id=row + 1,
        agent_id="tester",
        thought_type="Insight",
        role="Memory",
        importance=importance,
        pinned=importance >= 0.95,
        refs=tuple(Ref(str(earlier), "references") for earlier in refs),
        content_hash="",
        chain_hash="",
    )


def activated(*rows, at=START):
    return ThoughtsActivated(activations=(Activation((), tuple(r + 1 for r in rows)),), at=at)


def linked(a, b, weight, at=START):
    return ThoughtsLinked(ids=(a + 1, b + 1), weight=weight, at=at)


def folded(*events, graph=None):
    graph = Graph() if graph is None else graph
    for event in events:
        graph.apply(event)
    graph.settle()
    return graph


def spread(graph, visible, seeds, depth):
    walk = spreading.Spread(graph, visible, np.array(seeds))
    for _ in range(depth):
        walk.hop()
    return walk


def weights(graph, a, b):
    (slot,) = graph.edges.adjacency.find(adjacency.pair_keys(np.array([a]), np.array([b])))
    if slot < 0:
        return {}
    (row,) = graph.edges.weights(np.array([slot]))
    return {EdgeType(kind).name: weight for kind, weight in enumerate(row) if weight}


@pytest.mark.parametrize("seed", range(60))
def test_activation_equals_the_reference_on_a_random_graph(seed, monkeypatch):
    """Every other one has been through a snapshot, which holds no embedding edges."""
    monkeypatch.setattr(adjacency, "_SHORT_RUN", 16)
    monkeypatch.setattr(spreading, "_WIDE", 0)
    monkeypatch.setattr(spreading, "_PULL_RATIO", seed % 3)
    pick, graph, reference = random.Random(seed), Graph(), ReferenceGraph()
    size, index = pick.randint(2, 60), ThoughtIndex()
    for row in range(size):
        earlier = range(row)
        refs = pick.sample(earlier, min(row, pick.choice([0, 0, 1, 2])))
        concepts = pick.sample([f"c{n}" for n in range(size + 2)], pick.choice([0, 1, 1, 3]))
        session = pick.choice([None, "a", "b"])
        importance = pick.choice([0.5, 0.99, pick.random()])
        for view in (graph, index):
            view.apply(appended(row, refs, concepts, session, importance))
        reference.add(importance, refs, concepts, session)
        if row and pick.random() < 0.3:
            other = pick.choice(earlier)
            graph.edges.add(EdgeType.embedding, np.array([[other, row]]))
            reference.join(other, row, "embedding")
        if row and pick.random() < 0.3:
            a, b = pick.sample(range(row + 1), 2)
            weight = round(pick.uniform(0, 3), 2)
            graph.apply(linked(a, b, weight))
            reference.join(a, b, "manual", weight)
        together = pick.sample(range(row + 1), min(row + 1, 8))
        for _ in range(pick.choice([0, 0, 1, 3, 60])):
            graph.apply(activated(*together))
            reference.reinforce(together)
        if pick.random() < 0.3:
            graph.settle()
    graph.settle()
    if seed % 2:
        graph = pickle.loads(pickle.dumps(graph))
        assert not graph.edges.pairs["has"][:, EdgeType.embedding].any()
        alike = [(a, b) for a, b, kind in reference.weights if kind == "embedding"]
        graph.edges.add(EdgeType.embedding, np.array(alike, int).reshape(-1, 2))

    for depth in range(6):
        seeds = pick.sample(range(size), pick.randint(1, 2))
        visible = np.array([pick.random() < 0.85 for _ in range(size)])
        got = spread(graph, visible, seeds, depth)
        levels = {row: got.activation[row] for row in np.flatnonzero(got.reached())}
        assert levels == pytest.approx(reference.activation(seeds, depth, visible))
        for row, source in zip(levels, got.sources(np.array(list(levels), int)), strict=True):
            assert source in reference.sources(row, seeds, depth, visible)
        for count, with_seeds in product([1, 3, 8, 20], [True, False]):
            rows = [row for row in levels if with_seeds or row not in seeds]
            scores = sorted((reference.score(row, levels[row]) for row in rows), reverse=True)
            best = strongest(graph, index, visible, np.array(seeds), depth, count, with_seeds)
            assert list(best.scores) == pytest.approx(scores[:count])
            assert list(best.spread.activation[best.rows]) == [levels[row] for row in best.rows]
            assert best.spread.sources(best.rows) == got.sources(best.rows)


def observed(graph, names):
    rows = np.arange(len(graph))
    return (
        {(a, b): held for a in rows for b in rows[:a] if (held := weights(graph, b, a))},
        [graph.concepts.members(graph.concepts.named([name])).tolist() for name in names],
        [bool(graph.concepts.named([name])) for name in names],
        graph.concepts.shared_among(rows).tolist(),
        graph.use.values.tolist(),
        graph.activated_at.values.tolist(),
    )


@pytest.mark.parametrize("seed", range(40))
def test_erasing_in_place_equals_folding_without_the_payloads(seed):
    pick, names, before = random.Random(seed), list("abcdefgh"), []
    for row in range(14):
        refs, at = pick.sample(range(row), min(row, pick.randint(0, 1))), START + row * 9 * HOUR
        before.append(appended(row, refs, pick.sample(names, 2), pick.choice([None, "x", "y"])))
        before.append(activated(*pick.sample(range(row + 1), min(row + 1, 3)), at=at))
        if row:
            link = linked(pick.randrange(row), row, 1, at)
            before.append(pick.choice([link, GraphConsolidated(at=at)]))
    doomed = {str(row) for row in pick.sample(range(14), pick.randint(1, 8))}
    after = [replace(each, payload=None) if each.subject in doomed else each for each in before]
    cut = pick.randint(10, len(before))
    graph = folded(*before[:cut])
    erased = [each for each in after[:cut] if each.subject in doomed]
    if erased:
        graph.edges.add(EdgeType.embedding, np.array([[0, 1]]))
    assert graph.erase(erased)
    assert observed(graph, names) == observed(folded(*after[:cut]), names)
    assert observed(folded(*after[cut:], graph=graph), names) == observed(folded(*after), names)


def test_a_shared_concept_is_not_stored_as_pairs():
    graph = folded(*(appended(row, concepts=["all"]) for row in range(1000)))
    assert len(graph.edges.pairs) == 0
    assert spread(graph, np.ones(1000, bool), [0], 2).reached().all()


def test_a_wide_last_hop_reaches_only_the_thoughts_that_could_lead():
    events = [
        appended(0, concepts=["near"]),
        appended(1, refs=[0], concepts=["far"]),
        appended(2, concepts=["near"]),
        appended(3, concepts=["far"], importance=0.94),
        *(appended(row, concepts=["far"], importance=0.1) for row in range(4, 5000)),
    ]
    graph, index = folded(*events), ThoughtIndex()
    for event in events:
        index.apply(event)
    best = strongest(graph, index, np.ones(5000, bool), np.array([0]), depth=2, count=3)
    assert list(best.rows) == [0, 1, 3] and best.spread.reached().sum() == 4
    assert best.spread.sources(best.rows) == ["seed", "ref", "concept"]


def test_an_embedding_edge_weighs_the_same_whenever_it_arrives():
    early, late = (folded(appended(0), appended(1)) for _ in range(2))
    early.edges.add(EdgeType.embedding, np.array([[0, 1]]))
    for graph in (early, late):
        folded(activated(0, 1), GraphConsolidated(at=START + HOUR), graph=graph)
    late.edges.add(EdgeType.embedding, np.array([[0, 1]]))
    assert weights(early, 0, 1) == weights(late, 0, 1) == {"embedding": 0.5}


def test_sleep_strengthens_an_edge_once_for_a_days_use():
    sleeps = [GraphConsolidated(at=START + 1), GraphConsolidated(at=START + 2)]
    graph = folded(appended(0), appended(1, refs=[0]), activated(0, 1), *sleeps)
    assert weights(graph, 0, 1) == {"ref": 1.1}


def test_what_use_added_halves_in_thirty_days_however_often_it_sleeps():
    for days in ([30], range(2, 31)):
        sleeps = [GraphConsolidated(at=START + day * DAY) for day in days]
        graph = folded(appended(0), appended(1, refs=[0]), *[activated(0, 1)] * 20, *sleeps)
        assert weights(graph, 0, 1) == pytest.approx({"ref": 1.5}, abs=1e-4)


def test_only_a_light_edge_that_is_long_unused_is_forgotten():
    thoughts = [appended(row, concepts=["shared"] * (row > 3)) for row in range(6)]
    links = [linked(0, 1, 0.09), linked(0, 2, 0.1), linked(0, 3, 0.09, at=START + DAY)]
    forgetting = EdgesForgotten(at=START + 30 * DAY, position=99)
    graph = folded(*thoughts, activated(4, 5), *links, forgetting)
    assert [weights(graph, 0, row) for row in (1, 2, 3)] == [{}, {"manual": 0.1}, {"manual": 0.09}]
    assert graph.upkeep[99].forgotten == 1 and len(graph.edges.pairs) == 2
    assert spread(graph, np.ones(6, bool), [4], 1).activation[5] == 0.275


def test_a_graph_sleeps_each_period_until_it_has_settled():
    assert not Wakefulness().is_due(START, HOUR)
    assert not Wakefulness(START, START).is_due(START + HOUR - 1, HOUR)
    assert Wakefulness(START, START).is_due(START + HOUR, HOUR)
    assert not Wakefulness(START, START + 200 * DAY).is_due(START + 300 * DAY, HOUR)
