"""Counts attempts per window: in this process, or in Redis for a cluster."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

from limits import RateLimitItem
from limits.aio.storage import MemoryStorage, RedisStorage, Storage
from limits.errors import StorageError

from ian_common.errors import Throttled
from ian_common.settings import Settings

T = TypeVar("T")

logger = logging.getLogger(__name__)

_REDIS_TIMEOUT_SECONDS = 1
_REDIS_REST_SECONDS = 5


class Tally(NamedTuple):
    total: int
    ends_at: float


class Throttle:
    """While Redis is down each process counts alone: limits loosen, and memory stays usable."""

    def __init__(self, settings: Settings) -> None:
        self._local = MemoryStorage()
        self._redis = None
        self._redis_rests_until = 0.0
        if url := settings.redis_url:
            self._redis = RedisStorage(
                f"async+{url.get_secret_value()}", implementation="redispy", wrap_exceptions=True
            )

    async def add(self, who: str, seconds: int, amount: int = 1) -> Tally:
        """A window opens at its first count. `who` is stored, so it must not be readable."""

        async def add_to(storage: Storage) -> Tally:
            total = await storage.incr(who, seconds, amount)
            # Redis rounds to whole seconds, which would make a window look over before it is.
            return Tally(total, max(await storage.get_expiry(who), time.time() + 1))

        return await self._in_storage(add_to)

    async def count(self, limit: RateLimitItem, who: str, what: str) -> None:
        """Raises `Throttled` past the limit."""
        tally = await self.add(limit.key_for(who), limit.get_expiry())
        if tally.total > limit.amount:
            raise too_many(what, tally.ends_at)

    async def reset(self, limit: RateLimitItem, who: str) -> None:
        await self._in_storage(lambda storage: storage.clear(limit.key_for(who)))

    async def _in_storage(self, work: Callable[[Storage], Awaitable[T]]) -> T:
        if self._redis and time.monotonic() >= self._redis_rests_until:
            try:
                async with asyncio.timeout(_REDIS_TIMEOUT_SECONDS):
                    return await work(self._redis)
            except (StorageError, TimeoutError):
                logger.warning("Redis cannot be reached, so this process counts requests alone.")
                self._redis_rests_until = time.monotonic() + _REDIS_REST_SECONDS
        return await work(self._local)


def too_many(what: str, until: float) -> Throttled:
    seconds = max(1, math.ceil(until - time.time()))
    return Throttled(f"Too many {what}. Try again in {seconds} s.", retry_after=seconds)
