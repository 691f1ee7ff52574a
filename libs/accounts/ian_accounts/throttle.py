"""Counts attempts per window: in this process, or in Redis for a cluster."""

import math
import time

from limits import RateLimitItem
from limits.aio.storage import MemoryStorage, RedisStorage
from limits.aio.strategies import FixedWindowRateLimiter
from limits.errors import StorageError

from ian_common.errors import Throttled, Unavailable
from ian_common.settings import Settings


class Throttle:
    def __init__(self, settings: Settings) -> None:
        url = settings.redis_url
        self._limiter = FixedWindowRateLimiter(
            RedisStorage(
                f"async+{url.get_secret_value()}", implementation="redispy", wrap_exceptions=True
            )
            if url
            else MemoryStorage()
        )

    async def count(self, limit: RateLimitItem, who: str, what: str) -> None:
        """Raises `Throttled` past the limit. `who` is stored, so it must not be readable."""
        try:
            if await self._limiter.hit(limit, who):
                return
            window = await self._limiter.get_window_stats(limit, who)
        except StorageError:
            raise Unavailable("Redis cannot be reached. Try again.", retry_after=1) from None
        seconds = max(1, math.ceil(window.reset_time - time.time()))
        raise Throttled(f"Too many {what}. Try again in {seconds} s.", retry_after=seconds)

    async def reset(self, limit: RateLimitItem, who: str) -> None:
        await self._limiter.clear(limit, who)
