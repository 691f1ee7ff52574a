"""What a gateway keeps between calls."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any, TypeVar

from ian_accounts.accounts import Accounts
from ian_accounts.authentication import Authenticator
from ian_accounts.rate_limits import RateLimiter, RateSettings
from ian_accounts.throttle import Throttle
from ian_common.bus.sender import Sender, open_sender
from ian_common.log.reader import FORGET_SECONDS
from ian_common.platform import Platform
from ian_common.tasks import repeating
from ian_memory.chains.deletion import discard_abandoned
from ian_memory.chains.directory import Directory
from ian_memory.views.cache import ViewCache

T = TypeVar("T")

_SWEEP_SECONDS = 3600


class Runtime:
    def __init__(self, platform: Platform, sender: Sender, cleanup: AsyncExitStack) -> None:
        self.platform = platform
        self.cleanup = cleanup
        """Closed when the gateway stops."""
        self.accounts = Accounts(platform.pool, platform.keyring.server)
        self.authenticator = Authenticator(platform)
        self.throttle = Throttle(platform.settings)
        self.rate_limiter = RateLimiter(self.throttle, platform.keyring.server, RateSettings.load())
        self.directory = Directory(platform)
        self.sender = sender
        self.views = ViewCache(platform.settings.view_cache_mb * 2**20)
        self._parts: dict[object, Any] = {}

    def part(self, build: Callable[["Runtime"], T]) -> T:
        """A feature's own long-lived object, such as a model or a client, built on first use."""
        if build not in self._parts:
            self._parts[build] = build(self)
        part: T = self._parts[build]
        return part


@asynccontextmanager
async def open_runtime(platform: Platform) -> AsyncIterator[Runtime]:
    async with AsyncExitStack() as cleanup:
        sender = await cleanup.enter_async_context(open_sender(platform.bus, platform.settings))
        runtime = Runtime(platform, sender, cleanup)
        cleanup.push_async_callback(runtime.views.close)
        sweep = partial(discard_abandoned, platform.pool)
        await cleanup.enter_async_context(repeating(sweep, _SWEEP_SECONDS))
        forget = partial(runtime.views.forget_deleted, platform.pool)
        await cleanup.enter_async_context(repeating(forget, FORGET_SECONDS))
        yield runtime
