import asyncio
from types import SimpleNamespace

import pytest

from ian_common import clock
from ian_memory.search import meaning, vectors
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.events import ThoughtAppended, ThoughtText
from tests.support.in_process import new_log


@pytest.fixture
async def chain(platform, monkeypatch):
    monkeypatch.setattr(meaning, "_PATIENCE", clock.HOUR)
    return SimpleNamespace(log=await new_log(platform))


def saved(count, at):
    index = ThoughtIndex()
    fields = dict.fromkeys(["agent_id", "thought_type", "role", "content_hash", "chain_hash"], "")
    for row in range(count):
        place = {"subject": str(row), "id": row + 1, "position": row, "at": at}
        index.apply(ThoughtAppended(payload=ThoughtText("a"), importance=0.5, **place, **fields))
    return index


async def test_a_search_waits_until_the_newest_thought_is_embedded(platform, chain):
    waiting = asyncio.create_task(meaning.wait_for_newest(chain, saved(2, clock.now())))
    for stop in (1, 2):
        await asyncio.wait([waiting], timeout=0.05)
        assert not waiting.done()
        await vectors.store(platform, chain.log, {}, range(stop), await chain.log.head())
    await asyncio.wait_for(waiting, 30)


@pytest.mark.parametrize(("count", "age"), [(50, 0), (1, 2 * clock.HOUR)])
async def test_a_search_does_not_wait_for_an_embedder_that_is_behind(chain, count, age):
    waiting = asyncio.create_task(meaning.wait_for_newest(chain, saved(count, clock.now() - age)))
    await asyncio.wait([waiting], timeout=30)
    assert waiting.done() and waiting.exception() is None
