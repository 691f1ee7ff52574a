"""Limits the requests of each credential, per bucket and minute."""

import asyncio
import time
from dataclasses import dataclass, field

from pydantic import Field

from ian_accounts.access import Caller
from ian_accounts.throttle import Throttle, too_many
from ian_common.sealing import Key
from ian_common.settings import FromEnvironment

_WINDOW_SECONDS = 60
_SHARES = 1000


class RateSettings(FromEnvironment):
    # More than a gateway can answer: only an operator who asks for a limit should meet one.
    rate_limit: int = Field(6_000_000, gt=0, le=10**12)


@dataclass(slots=True)
class _Window:
    ends_at: float = 0
    in_hand: int = 0
    """Requests that this process has claimed and not yet used."""
    unclaimed: int = 0
    claiming: asyncio.Lock = field(default_factory=asyncio.Lock)


class RateLimiter:
    """Claims a thousandth of a limit at a time, so that a busy key rarely waits for Redis.

    A key may therefore be refused early, by what the other gateways have in hand.
    """

    def __init__(self, throttle: Throttle, key: Key, settings: RateSettings) -> None:
        self._throttle = throttle
        self._key = key
        self._default = settings.rate_limit
        self._windows: dict[tuple[str, str, int], _Window] = {}
        self._next_tidy = 0.0

    def limit_for(self, caller: Caller) -> int:
        return caller.plan.requests_per_minute or self._default

    async def admit(self, caller: Caller, bucket: str, reply_headers: dict[str, str]) -> None:
        """Count one request, or raise `Throttled`. Sets the headers either way."""
        limit = self.limit_for(caller)
        address = (caller.actor, bucket, limit)
        window = self._windows.get(address) or self._windows.setdefault(address, _Window())
        if not window.in_hand or window.ends_at <= time.time():
            await self._claim(window, *address)
        admitted = window.in_hand > 0
        window.in_hand -= admitted
        reply_headers["x-ratelimit-limit"] = str(limit)
        reply_headers["x-ratelimit-remaining"] = str(window.in_hand + window.unclaimed)
        reply_headers["x-ratelimit-bucket"] = bucket
        if not admitted:
            raise too_many(f"{bucket} requests with this key", window.ends_at)

    async def _claim(self, window: _Window, actor: str, bucket: str, limit: int) -> None:
        async with window.claiming:
            if window.ends_at > time.time() and (window.in_hand or not window.unclaimed):
                return
            share = max(1, limit // _SHARES)
            who = self._key.tag("rate", f"{actor} {bucket} {limit}").hex()
            total, window.ends_at = await self._throttle.add(who, _WINDOW_SECONDS, share)
            window.in_hand = max(0, min(share, limit - (total - share)))
            window.unclaimed = max(0, limit - total)
        self._tidy()

    def _tidy(self) -> None:
        now = time.time()
        if now >= self._next_tidy:
            self._next_tidy = now + _WINDOW_SECONDS
            self._windows = {at: each for at, each in self._windows.items() if each.ends_at > now}
