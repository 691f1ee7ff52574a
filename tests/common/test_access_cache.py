import asyncio
from itertools import count
from types import SimpleNamespace

from ian_common import access_cache
from ian_common.access_cache import AccessCache


async def test_one_request_renews_an_entry_and_none_gets_it_past_its_lifetime(monkeypatch):
    cache, loads = AccessCache(""), []
    cache._listening = True

    async def crowd_at(seconds):
        async def load():
            loads.append(seconds)
            await asyncio.sleep(0)
            return seconds

        monkeypatch.setattr(access_cache, "time", SimpleNamespace(monotonic=lambda: seconds))
        return await asyncio.gather(*(cache.get("key", load) for _ in range(3)))

    assert await crowd_at(0) == await crowd_at(3) == [0, 0, 0]
    assert await crowd_at(4.5) == [4.5, 0, 0] and loads.count(4.5) == 1
    assert await crowd_at(5.5) == [4.5] * 3
    assert await crowd_at(9.5) == [9.5] * 3


async def test_entries_past_their_lifetime_do_not_pile_up(monkeypatch):
    cache = AccessCache("")
    cache._listening = True
    monkeypatch.setattr(access_cache, "time", SimpleNamespace(monotonic=count().__next__))
    for key in range(100):
        await cache.get(key, lambda: asyncio.sleep(0, "value"))
    assert list(cache._entries) == list(range(94, 100))
