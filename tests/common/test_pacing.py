import asyncio
import itertools

from ian_common import pacing


async def others_turns_during(items):
    turns = 0

    async def other():
        nonlocal turns
        for turns in itertools.count(1):  # noqa: B007
            await asyncio.sleep(0)

    task = asyncio.create_task(other())
    assert [item async for item in pacing.paced(items)] == list(items)
    task.cancel()
    return turns


async def test_only_work_that_takes_long_gives_way(monkeypatch):
    monkeypatch.setattr(pacing, "perf_counter", lambda: 0)
    assert await others_turns_during(range(100)) == 0
    monkeypatch.setattr(pacing, "perf_counter", itertools.count(step=0.001).__next__)
    assert await others_turns_during(range(100)) >= 20
