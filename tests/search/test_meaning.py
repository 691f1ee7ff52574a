import asyncio

import pytest

from ian_common import clock
from ian_memory.search import meaning, vectors
from ian_memory.search.vector_search import ExactSearch, QdrantSearch
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.events import ThoughtAppended, ThoughtText
from tests.support.in_process import new_log

EXACT, QDRANT = ExactSearch(views=None), QdrantSearch(index=None)


@pytest.fixture
async def log(platform, monkeypatch):
    monkeypatch.setattr(meaning, "_PATIENCE", clock.HOUR)
    return await new_log(platform)


def saved(count, at):
    index = ThoughtIndex()
    fields = dict.fromkeys(["agent_id", "thought_type", "role", "content_hash", "chain_hash"], "")
    for row in range(count):
        place = {"subject": str(row), "id": row + 1, "position": row, "at": at}
        index.apply(ThoughtAppended(payload=ThoughtText("a"), importance=0.5, **place, **fields))
    return index


def start_waiting(*arguments):
    return asyncio.create_task(meaning.wait_for_newest(*arguments))


async def test_a_search_waits_until_the_newest_thought_is_embedded(platform, log):
    waiting = start_waiting(EXACT, log, saved(2, clock.now()))
    for stop in (1, 2):
        await asyncio.wait([waiting], timeout=0.05)
        assert not waiting.done()
        await vectors.store(platform, log, {}, range(stop), await log.head())
    await asyncio.wait_for(waiting, 30)


@pytest.mark.parametrize(("count", "age"), [(50, 0), (1, 2 * clock.HOUR)])
async def test_a_search_does_not_wait_for_an_embedder_that_is_behind(log, count, age):
    waiting = start_waiting(EXACT, log, saved(count, clock.now() - age))
    await asyncio.wait([waiting], timeout=30)
    assert waiting.done() and waiting.exception() is None


async def test_with_qdrant_it_waits_for_the_copy_too(platform, log):
    await vectors.store(platform, log, {}, range(1), await log.head())
    waiting = start_waiting(QDRANT, log, saved(1, clock.now()))
    await asyncio.wait([waiting], timeout=0.05)
    assert not waiting.done()
    await log.db.execute("INSERT INTO cursors VALUES ($1, $2, 1)", vectors.CONSUMER, log.chain_id)
    await asyncio.wait_for(waiting, 30)
