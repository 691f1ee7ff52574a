"""Remembers who may reach what, and forgets it everywhere as soon as any of it changes."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, TypeVar

import asyncpg

from ian_common.database import Database

T = TypeVar("T")

_CHANNEL = "access_changed"
# Bounds the staleness when a connection dies without either end noticing.
_LIFETIME_SECONDS = 5
_MAX_ENTRIES = 50_000


class AccessCache:
    """Tables that bear on access notify `access_changed` from a trigger, so no change is missed.

    Nothing is cached unless `listen` is connected.
    """

    def __init__(self, database_url: str) -> None:
        self._database_url = database_url
        self._entries: dict[Hashable, tuple[float, Any]] = {}
        self._listening = False

    async def get(self, key: Hashable, load: Callable[[], Awaitable[T]]) -> T:
        """The cached value, or what `load` returns. None is never cached."""
        # A value loaded across a change goes into the dictionary that the change discarded.
        entries = self._entries
        now = time.monotonic()
        if (entry := entries.get(key)) and entry[0] > now:
            cached: T = entry[1]
            return cached
        value = await load()
        if self._listening and value is not None:
            if len(entries) >= _MAX_ENTRIES:
                entries.clear()
            entries[key] = (now + _LIFETIME_SECONDS, value)
        return value

    def forget(self, *_: object) -> None:
        self._entries = {}

    async def announce_change(self, db: Database) -> None:
        """For a change that no trigger can see, because it is sealed."""
        self.forget()
        await db.execute(f"NOTIFY {_CHANNEL}")

    async def listen(self) -> None:
        """Follow changes until the connection is lost."""
        connection = await asyncpg.connect(self._database_url)
        lost = asyncio.Event()
        try:
            connection.add_termination_listener(lambda _: lost.set())
            await connection.add_listener(_CHANNEL, self.forget)
            self.forget()
            self._listening = True
            await lost.wait()
        finally:
            self._listening = False
            self.forget()
            connection.terminate()
