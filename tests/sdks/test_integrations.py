import asyncio
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ianagents import ApiError, IanClient
from tests.support.api import CHAIN

NAMESPACES = [("a",), ("a", "b"), ("a", "b", "c"), ("ab",), ("a ",), ("é/" * 200, "b")]
FILTERS = [None, {"n": 2}, {"n": {"$gte": 1, "$ne": 3}}, {"in": {"odd": [True]}}, {"no": None}]


@pytest.fixture
def client(api):
    with IanClient(api.key, api.url) as client:
        yield client


# The frameworks take seconds to import, which only the tests that use them should pay.
@pytest.fixture
def new_store(client):
    from ianagents.integrations.langgraph import IanStore

    return lambda **options: IanStore(CHAIN, client, **options)


@pytest.fixture
def new_session(client):
    from ianagents.integrations.openai_agents import IanSession

    return lambda name, **options: IanSession(name, CHAIN, client, **options)


def said(*texts):
    return [{"role": "user", "content": each} for each in texts]


def test_a_graph_and_an_agent_remember_across_restarts(run, full_server, full_api, llm):
    def say(message):
        for _ in ("graph", "agent"):
            llm.says(lambda request: "Porto." if "Porto" in request.prompt else "No idea.")
        program = Path(__file__).with_name("frameworks.py")
        return run(sys.executable, program, llm.url, message, api=full_api)

    say("I live in Porto.")
    full_server.restart()
    assert say("Where do I live?") == "Porto.\nPorto.\n"
    assert llm.requests[-2].prompt == "I live in Porto.\nWhere do I live?"
    assert llm.requests[-1].prompt == "I live in Porto.\nPorto.\nWhere do I live?"


def test_the_store_agrees_with_langgraphs_own(new_store):
    from langgraph.store.memory import InMemoryStore

    def found(store, prefix, wanted):
        items = store.search(prefix, filter=wanted, limit=99)
        return sorted((each.namespace, each.key, each.value["n"]) for each in items)

    ours, theirs, draw = new_store(), InMemoryStore(), random.Random(7)
    assert ours.get(("a",), "k") is None and ours.search((), query="anything") == []
    for _ in range(60):
        place, n = (draw.choice(NAMESPACES), draw.choice(["k", "K", " k", ""])), draw.randrange(5)
        for store in (ours, theirs):
            store.put(*place, {"n": n, "in": {"odd": [n % 2 == 1]}}) if n else store.delete(*place)
        assert getattr(ours.get(*place), "value", 0) == getattr(theirs.get(*place), "value", 0)
        asked = draw.choice(NAMESPACES)[: draw.randrange(3)], draw.choice(FILTERS)
        assert found(ours, *asked) == found(theirs, *asked)
    for asked in ({}, {"prefix": ("a", "*")}, {"suffix": ("b",)}, {"max_depth": 1, "offset": 1}):
        assert ours.list_namespaces(**asked) == theirs.list_namespaces(**asked)


def test_a_query_ranks_within_its_namespace_and_drops_nothing(new_store):
    store = new_store()
    store.put(("ana",), "food", {"text": "Likes olives"})
    store.put(("ana",), "secret", {"text": "Hides olives"}, index=False)
    store.put(("ana",), "home", {"text": "Lives in Porto", "rooms": 3})
    store.put(("bo",), "food", {"text": "Hates olives"})
    found = store.search(("ana",), query="olives")
    assert [each.key for each in found] == ["food", "home", "secret"]
    assert found[0].score > 0 and found[2].score is None
    assert store.search(("ana",), query="olives", offset=1, limit=1) == found[1:2]
    assert store.search(("ana",), filter={"rooms": {"$gt": 2}}) == found[1:2]


def test_writers_that_race_leave_one_item(new_store, api):
    store = new_store()
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda n: store.put(("a",), "k", {"n": n}), range(12)))
    assert len(api.search()) == 1
    before = store.get(("a",), "k")
    store.put(("a",), "k", {})
    after = store.get(("a",), "k")
    assert (after.value, after.created_at) == ({}, before.created_at)
    assert after.updated_at > before.updated_at


def test_erasing_destroys_every_version_or_is_refused(new_store, client, api):
    store = new_store(erase=True)
    for text in ("first secret", "second secret"):
        store.put(("a",), "k", {"text": text})
    with pytest.raises(ApiError, match="admin"):
        store.delete(("a",), "k")
    client.set_access(CHAIN, "admin")
    store.delete(("a",), "k")
    assert api.everything() == []


async def test_a_session_keeps_its_own_items_in_order(new_session):
    session, other, items = new_session("ana"), new_session("ana "), said("Yes", "Yes", *range(120))
    assert await session.get_items() == [] and await session.pop_item() is None
    await session.add_items(items)
    await session.add_items([])
    await other.add_items(said("Other"))
    assert await session.get_items() == items
    assert await session.get_items(2) == items[-2:] and await session.get_items(0) == []

    popped = await asyncio.gather(*(session.pop_item() for _ in range(4)))
    assert sorted(popped, key=items.index) == items[-4:]
    await session.clear_session()
    assert await session.get_items() == [] and await other.get_items() == said("Other")
