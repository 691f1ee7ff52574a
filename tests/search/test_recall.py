import time

import pytest

from ian_common import clock
from ian_memory.context import tokens
from tests.support.api import CHAIN, contents
from tests.support.processes import eventually
from tests.support.project import Memory

NOTES = [
    "Postgres queries got slow until we added an index on orders.customer_id",
    "The logo should be teal on a white background",
    "Lunch is catered on Thursdays",
    "parseHTTPHeader drops whatever follows a second colon",
    "Tokens are checked in src/auth/jwt.py",
    "ERR-4012 means that the postcode is out of range",
    "ERR-4021 means that the parcel is too heavy",
]


def recall(api, query, **fields):
    return api.post("/v1/recall", **{"chain_key": CHAIN, "query": query} | fields)


def embedded(api, *thoughts, chain_key=CHAIN):
    saved = api.append_all(*thoughts, chain_key=chain_key)
    api.wait_for_workers(chain_key, "embedder")
    return [each["uuid"] for each in saved]


def test_goes_by_words_with_no_model_and_says_so(api):
    api.append_all(*NOTES)
    found = recall(api, "What colour is the logo?")
    assert contents(found) == [NOTES[1]] and "IANAGENTS_EMBEDDING_MODEL" in found["notice"]
    why = found["thoughts"][0]["why"]
    assert why["words"] == ["logo"] and why["similarity"] is None
    assert sum(why["signals"].values()) == pytest.approx(found["thoughts"][0]["score"], abs=0.01)
    assert contents(recall(api, "What is the weather in Oslo today?")) == []


def test_finds_identifiers_whole_and_by_their_parts(api):
    api.append_all(*NOTES)
    for query, note in [
        ("parseHTTPHeader", 3),
        ("http header", 3),
        ("src/auth/jwt.py", 4),
        ("jwt", 4),
        ("err-4012", 5),
        ("4021", 6),
    ]:
        assert contents(recall(api, query))[0] == NOTES[note], query


def test_takes_any_query_as_words(api):
    api.append_all("春天来了，花园里开满了花", "Le café", "Ротация паролей", "I don't like C++")
    for query in ["花园", "cafe\u0301", "паролей", "don't", "C++"]:
        assert len(contents(recall(api, query))) == 1, query
    for query in ['"', "NOT", "\0", "31 February 2026", "in 2026-13", "word " * 3000]:
        assert contents(recall(api, query)) == []
    for query in [" ", "\ud83d"]:
        assert (
            api.refused(422, "POST", "/v1/recall", chain_key=CHAIN, query=query)["field"] == "query"
        )
    assert api.refused(422, "POST", "/v1/recall", query="logo")["field"] == "chain_key"


def test_answers_a_superseded_thought_with_its_successor_and_honours_as_of(api):
    first = api.append("Card payments go through Stripe")
    before = clock.iso(clock.now())
    time.sleep(0.01)
    second = api.supersede(first["uuid"], "We moved to Adyen")
    api.supersede(second["uuid"], "It is Mollie now")
    (thought,) = recall(api, "card payments")["thoughts"]
    assert (thought["content"], thought["why"]["via"]) == ("It is Mollie now", first["uuid"])
    original = ["Card payments go through Stripe"]
    assert contents(recall(api, "card payments", as_of=before)) == original
    assert contents(recall(api, "Mollie", as_of=before)) == []
    assert contents(recall(api, "card payments", include_superseded=True)) == original


def test_a_reply_is_found_by_its_question_but_never_by_another_peers(api):
    api.append_all(
        {"content": "Where did you go on holiday?", "agent_id": "a", "session_id": "1"},
        {"content": "Madeira, with my sister", "agent_id": "b", "session_id": "1"},
        {"content": "Any allergies?", "agent_id": "a", "session_id": "2", "tags": ["peer:ann"]},
        {"content": "Noted, thank you", "agent_id": "b", "session_id": "2"},
    )
    assert "Madeira, with my sister" in contents(recall(api, "holiday"))
    assert len(contents(recall(api, "allergies", peer_id="ann"))) == 2
    assert contents(recall(api, "allergies", peer_id="bob")) == []


def chat(session, *turns):
    roles = ("user", "assistant") * len(turns)
    return [
        {"content": turn, "agent_id": role, "session_id": session}
        for turn, role in zip(turns, roles, strict=False)
    ]


def test_one_long_chat_does_not_crowd_out_the_others(api):
    def advice(topic):
        return " ".join(f"Step {n} of {topic} takes some care and patience." for n in range(40))

    told = ["Which kayak should I paddle on the lake?", "I sold my old green kayak to a neighbour."]
    api.append_all(
        *chat("1", told[0], advice("packing"), "And what about lunch?", advice("cooking")),
        *chat("2", told[1], advice("budgeting")),
    )
    assert contents(recall(api, "Where do I paddle a kayak?", limit=2)) == told


def test_tells_what_the_user_said_from_what_the_assistant_did(api):
    api.append_all(*chat("1", "The hotel is Ibis"), *chat("2", "Hello", "The hotel is Ritz"))
    for query, hotel in [("Can you name my hotel?", "Ibis"), ("The hotel you gave me?", "Ritz")]:
        assert hotel in contents(recall(api, query))[0]


def test_heeds_the_dates_authors_and_types_that_a_query_names(api):
    api.append_all(
        {"content": "Release went well", "occurred_at": "2025-03-04", "agent_id": "ana"},
        {"content": "Release went badly", "occurred_at": "2025-06-10", "agent_id": "bruno"},
        {"content": "Keep it monthly", "thought_type": "Decision"},
    )
    assert contents(recall(api, "the release in March 2025"))[0] == "Release went well"
    assert contents(recall(api, "What happened on 10 June 2025?")) == ["Release went badly"]
    assert contents(recall(api, "What did Ana say of the release?"))[0] == "Release went well"
    assert contents(recall(api, "What have we decided?")) == ["Keep it monthly"]


def test_keeps_within_max_tokens_and_passes_over_what_is_too_long(api):
    api.append_all("deploy " * 500, *(f"deploy number {n} went out" for n in range(8)))
    found = recall(api, "deploy", max_tokens=40)
    assert 0 < sum(map(tokens.estimate, contents(found))) <= 40
    assert len(found["thoughts"]) + found["omitted"] == 9


def test_spans_chains_but_only_those_within_reach(api, server):
    api.append("The cache is Redis", chain_key="one")
    api.append("The cache expires hourly", chain_key="two")
    found = api.post("/v1/recall", chain_keys=["one", "two", "one"], query="Redis cache")
    assert [thought["chain_key"] for thought in found["thoughts"]] == ["one", "two"]
    with server.register() as stranger:
        stranger.append("Mine")
        stranger.refused(404, "POST", "/v1/recall", chain_keys=[CHAIN, "one"], query="cache")


def test_finds_a_paraphrase_and_nothing_for_an_unrelated_question(semantic_api):
    embedded(semantic_api, *NOTES)
    found = recall(semantic_api, "database performance")
    assert contents(found)[0] == NOTES[0] and found["notice"] is None
    assert found["thoughts"][0]["why"]["words"] == [] and NOTES[2] not in contents(found)
    assert contents(recall(semantic_api, "Who won the 1998 World Cup?")) == []
    for query in ["?", "the", "\0", "\u200b", "花" * 5000]:
        recall(semantic_api, query, rerank=True)


def test_finds_a_thought_the_moment_that_it_is_acknowledged(semantic_api):
    embedded(semantic_api, *NOTES)
    for word in ["zeppelin", "marmalade", "obsidian"]:
        semantic_api.append(f"The next release is called {word}")
        assert word in contents(recall(semantic_api, word))[0]


def test_reranking_nudges_the_order(semantic_api):
    embedded(semantic_api, *NOTES)
    query = "Which error means that a parcel weighs too much?"
    found = eventually(
        lambda: (r := recall(semantic_api, query, rerank=True))["notice"] is None and r
    )
    assert contents(found)[0] == NOTES[6] and found["thoughts"][0]["why"]["signals"]["rerank"] > 0


def test_v3_changes_only_the_order_of_a_search(semantic_api):
    notes = ["The database is slow under load", "Slow cookers make slow stew", "Nothing else"]
    embedded(semantic_api, *notes)
    assert semantic_api.search(text="slow Postgres", rank_by="relevance") == [notes[1], notes[0]]
    assert semantic_api.search(text="slow Postgres", rank_by="v3") == [notes[0], notes[1]]
    assert semantic_api.search(text="slow Postgres", rank_by="v3", offset=1) == [notes[1]]
    assert semantic_api.search(text="zebra", rank_by="v3") == []
    assert len(semantic_api.search(rank_by="v3")) == 3


async def test_the_tool_gives_what_the_route_does(api):
    api.append_all(*NOTES)
    async with api.mcp() as tools:
        found = await tools.call("recall", chain_key=CHAIN, query="ERR-4012")
    assert contents(found) == contents(recall(api, "ERR-4012")) != []


def test_brings_the_entries_and_events_that_bear_on_the_question(api):
    memory = Memory.create(api)
    entry = memory.upsert("Billing service", hint="Sends the invoices")
    memory.upsert("Lisbon depot", "place")
    memory.record("outage", entry, summary="Invoices were late")
    api.append("Invoices go out monthly")
    found = recall(api, "invoices")
    assert [(e["name"], e["chain_key"]) for e in found["entries"]] == [("Billing service", CHAIN)]
    assert [event["summary"] for event in found["events"]] == ["Invoices were late"]
    tight = recall(api, "invoices", max_tokens=30)
    assert (contents(tight), tight["omitted"]) == (["Invoices go out monthly"], 2)
