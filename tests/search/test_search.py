import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ian_inference import selection
from ian_memory.search import ranking
from ian_memory.search.keywords import K1, B, KeywordIndex
from tests.support.api import CHAIN, contents


def test_each_filter(api):
    api.append_all(
        {"content": "one", "thought_type": "Decision", "tags": ["x", "y"], "importance": 0.7},
        {"content": "two", "thought_role": "Checkpoint", "tags": ["y"], "confidence": 0.6},
        {"content": "three", "agent_id": "b", "concepts": ["auth"], "session_id": "s"},
        {"content": "four", "occurred_at": "2026-03-21T23:00:00-00:30", "tags": ["peer:p"]},
    )
    for filters, expected in [
        ({}, "four three two one"),
        ({"thought_types": ["decision"]}, "one"),
        ({"thought_roles": ["Checkpoint"]}, "two"),
        ({"agent_ids": ["b", "nobody"]}, "three"),
        ({"tags_any": ["x", "y"]}, "two one"),
        ({"tags_all": ["x", "y"]}, "one"),
        ({"concepts_any": ["auth"]}, "three"),
        ({"session_id": "s"}, "three"),
        ({"importance_min": 0.7}, "one"),
        ({"confidence_min": 0.5}, "two"),
        ({"since": "3d"}, "three two one"),
        ({"until": "2026-03-21"}, "four"),
        ({"until": "2026-03-21T23:29:59Z"}, ""),
        ({"peer_id": "p"}, "four three two one"),
        ({"peer_id": "q"}, "three two one"),
        ({"tags_any": ["y"], "text": "two three"}, "two"),
        ({"limit": 2, "offset": 1}, "three two"),
        ({"offset": 9}, ""),
    ]:
        assert api.search(**filters) == expected.split(), filters
    page = api.post("/v1/thoughts/search", chain_key=CHAIN, limit=1)
    assert (page["total"], page["limit"], page["offset"]) == (4, 1, 0)


WORDS = {
    "春天来了，花园里开满了花": ["花园", "花"],
    "Le café": ["cafe", "cafe\u0301", "CAFÉ"],
    "Ротация паролей": ["паролей", "ПАРОЛЬ"],
    "Don’t deploy on Fridays": ["don't", "deployed", "friday"],
    "A multi-agent system, NOT one": ["multi-agent", "agents", "NOT", '"multi" (((*'],
    "Written in C++": ["C++"],
    "parseHTTPHeader lives in src/auth/jwt.py": ["parsehttpheader", "header", "jwt.py"],
    "Saw ERR-4012 🚀": ["err-4012", "4012", "🚀"],
}


def test_words_are_found_in_any_script_and_form(api):
    api.append_all(*WORDS)
    for content, queries in WORDS.items():
        for query in queries:
            for text_match in ("any", "all"):
                assert api.search(text=query, text_match=text_match) == [content], query
    assert api.search(text='"') == api.search(text="\x00", text_match="all") == []


def test_ranking_changes_only_the_order(api):
    api.append_all(
        {"content": "cache invalidation cache", "importance": 0.2},
        {"content": "the cache is warm today", "importance": 0.9},
        {"content": "invalidation of old browser sessions", "importance": 0.5},
        "unrelated",
    )

    def order(**how):
        return [each.split()[0] for each in api.search(text="cache invalidation", **how)]

    assert order() == ["invalidation", "the", "cache"]
    assert order(rank_by="relevance")[0] == "cache" and len(order(rank_by="relevance")) == 3
    assert order(rank_by="importance") == ["the", "invalidation", "cache"]
    assert order(rank_by="effective_importance") == ["the", "invalidation", "cache"]
    assert order(text_match="all") == ["cache"]


def test_traverse_pages_both_ways_without_gaps_or_repeats(api):
    saved = api.append_all(*"12345")

    def walk(**how):
        return api.post("/v1/thoughts/traverse", chain_key=CHAIN, chunk_size=2, **how)

    first = walk(anchor="head", direction="backward", include_anchor=True)
    second = walk(anchor=first["next_cursor"])
    third = walk(anchor=second["next_cursor"])
    assert [contents(each) for each in (first, second, third)] == [["5", "4"], ["3", "2"], ["1"]]
    assert (second["has_more"], third["has_more"], third["next_cursor"]) == (True, False, None)
    assert contents(walk(anchor="genesis", include_anchor=False)) == ["2", "3"]
    from_third = {"anchor": saved[2]["uuid"], "direction": "forward", "include_anchor": True}
    assert contents(walk(**from_third)) == ["3", "4"]


def test_reading_a_missing_chain_suggests_near_names(api):
    api.append("x")
    error = api.refused(404, "POST", "/v1/thoughts/search", chain_key="projcet")
    assert error["similar_chains"] == [CHAIN]


texts = st.lists(st.sampled_from("abcdef"), max_size=8)


@given(st.lists(texts, min_size=1, max_size=12), texts)
def test_scores_equal_the_bm25_formula(documents, query):
    index = KeywordIndex()
    for document in documents:
        index.add(document)
    average = sum(map(len, documents)) / len(documents)

    def score(document):
        total = 0
        for term, count in Counter(each for each in document if each in query).items():
            having = sum(term in other for other in documents)
            idf = math.log(1 + (len(documents) - having + 0.5) / (having + 0.5))
            total += idf * count * (K1 + 1) / (count + K1 * (1 - B + B * len(document) / average))
        return total

    assert index.scores(query).tolist() == pytest.approx(list(map(score, documents)), rel=1e-4)


@given(st.integers(0, 2000), st.floats(0, 1), st.sampled_from([1, 4, 1000]), st.integers(1, 20))
def test_the_best_rows_equal_a_full_sort(size, share, levels, count):
    pick = np.random.default_rng(size)
    mask, scores = pick.random(size) < share, pick.integers(levels, size=size + 3)
    ordered = sorted(np.flatnonzero(mask), key=lambda row: (scores[row], row), reverse=True)
    assert ranking.best(mask, scores, count).tolist() == ordered[:count]


def test_the_best_are_found_even_if_the_sample_holds_all_of_the_highest():
    rows = np.arange(5000)
    scores = rows * np.where(rows % selection._STRIDE, 1e-6, 1)
    expected = np.argsort(scores)[::-1][:100]
    assert selection.best(np.ones(5000, np.bool_), scores, 100).tolist() == expected.tolist()
