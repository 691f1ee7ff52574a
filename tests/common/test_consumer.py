import asyncio
from collections import defaultdict
from dataclasses import replace

from ian_common.bus.local import LocalBus
from ian_common.consumer import consuming
from tests.support.in_process import new_log


class Recorder:
    name, step = "recorder", 4

    def __init__(self, broken=()):
        self.broken = set(broken)
        self.saved = defaultdict(list)

    async def consume(self, log, start, stop):
        if log.chain_id in self.broken:
            raise OSError("this chain fails")

        async def save(_):
            self.saved[log.chain_id] += range(start, stop)

        return save


async def grown(platform, size):
    log = await new_log(platform)
    await platform.pool.execute("UPDATE chains SET size = $2 WHERE id = $1", log.chain_id, size)
    return log


async def reaches(log, position):
    async with asyncio.timeout(30):
        while (await log.cursors()).get("recorder") != position:  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def test_a_failing_chain_delays_no_other_and_catches_up_later(platform):
    failing = [await grown(platform, 3) for _ in range(6)]
    healthy = await grown(platform, 10)
    recorder = Recorder(broken=[log.chain_id for log in failing])
    async with consuming(platform, recorder):
        await reaches(healthy, 10)
        assert recorder.saved == {healthy.chain_id: list(range(10))}
        recorder.broken.clear()
        await reaches(failing[0], 3)


async def test_two_processes_save_each_event_once(platform):
    log, recorder = await grown(platform, 200), Recorder()
    other = replace(platform, bus=LocalBus())
    async with consuming(platform, recorder), consuming(other, recorder):
        await reaches(log, 200)
    assert recorder.saved[log.chain_id] == list(range(200))


async def test_an_awaited_consumer_does_not_gather_a_quiet_chains_first_commit(platform):
    log, recorder = await grown(platform, 3), Recorder()
    async with consuming(platform, recorder, gather_seconds=3600, is_awaited=True):
        await reaches(log, 3)
    assert recorder.saved[log.chain_id] == [0, 1, 2]
