"""What a gateway keeps between calls."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, TypeVar

from ian_accounts.accounts import Accounts
from ian_accounts.authentication import Authenticator
from ian_accounts.throttle import Throttle
from ian_common.bus.sender import Sender
from ian_common.platform import Platform
from ian_memory.chains.directory import Directory
from ian_memory.views.cache import ViewCache

T = TypeVar("T")


class Runtime:
    def __init__(self, platform: Platform, cleanup: AsyncExitStack) -> None:
        self.platform = platform
        self.cleanup = cleanup
        """Closed when the gateway stops."""
        self.accounts = Accounts(platform.pool, platform.keyring.server)
        self.authenticator = Authenticator(platform)
        self.throttle = Throttle(platform.settings)
        self.directory = Directory(platform)
        self.sender = Sender(platform.bus, platform.settings)
        self.views = ViewCache(platform.settings.view_cache_mb * 2**20)
        self._parts: dict[object, Any] = {}

    def part(self, build: Callable[["Runtime"], T]) -> T:
        """A feature's own long-lived object, such as a model or a client, built on first use."""
        if build not in self._parts:
            self._parts[build] = build(self)
        part: T = self._parts[build]
        return part

    @asynccontextmanager
    async def changing_accounts(self) -> AsyncIterator[Accounts]:
        """One transaction, whose effect on access holds from this gateway's very next request."""
        async with self.platform.pool.acquire() as db, db.transaction():
            yield Accounts(db, self.platform.keyring.server)
        self.platform.access_cache.forget()


@asynccontextmanager
async def open_runtime(platform: Platform) -> AsyncIterator[Runtime]:
    async with AsyncExitStack() as cleanup:
        runtime = Runtime(platform, cleanup)
        await cleanup.enter_async_context(platform.bus.receiving_replies(runtime.sender.on_reply))
        cleanup.push_async_callback(runtime.views.close)
        yield runtime
