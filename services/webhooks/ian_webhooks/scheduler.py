"""Gives each webhook that has something due a task of its own, so that none waits for another."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from ian_common import notices
from ian_common.platform import Platform
from ian_common.tasks import log_failure
from ian_memory.webhooks.deliveries import CHANNEL, Deliveries

# Only a lost notice, or the death of another process, needs a look that nothing asked for.
_LONGEST_SLEEP_SECONDS = 30
# Lets a burst of notices cost one query.
_SHORTEST_SLEEP_SECONDS = 0.02
_PAUSE_AFTER_FAILURE_SECONDS = 1


class Scheduler:
    def __init__(self, platform: Platform, drain: Callable[[int], Awaitable[None]]) -> None:
        self._settings = platform.settings
        self._deliveries = Deliveries(platform)
        self._drain = drain
        self._lanes: dict[int, asyncio.Task[None]] = {}
        self._changed = asyncio.Event()

    async def listen(self) -> None:
        await notices.listen(self._settings, CHANNEL, self._changed.set)

    async def take_turn(self) -> None:
        """Start what is due, then sleep until more may be."""
        self._changed.clear()
        sleep: float = _LONGEST_SLEEP_SECONDS
        for webhook_id, wait in (await self._deliveries.waits()).items():
            if (seconds := wait.total_seconds()) > 0:
                sleep = min(sleep, seconds)
            elif webhook_id not in self._lanes:
                self._lanes[webhook_id] = asyncio.create_task(self._run_lane(webhook_id))
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(sleep):
                await asyncio.sleep(_SHORTEST_SLEEP_SECONDS)
                await self._changed.wait()

    async def aclose(self) -> None:
        for lane in self._lanes.values():
            lane.cancel()
        await asyncio.gather(*self._lanes.values(), return_exceptions=True)

    async def _run_lane(self, webhook_id: int) -> None:
        try:
            await self._drain(webhook_id)
        except Exception as error:
            log_failure(f"Webhook {webhook_id}", error)
            await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS)
        finally:
            del self._lanes[webhook_id]
            self._changed.set()
