"""Remembers who may reach what, and forgets it everywhere as soon as any of it changes."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import asyncpg

from ian_common.database import Database
from ian_common.ids import new_uuid

T = TypeVar("T")

_CHANGED = "access_changed"
_APPEARED = "chain_appeared"
_FORGOTTEN = "access_forgotten"
# Each listener holds this lock, shared, so that Postgres can say who is listening.
_LISTENER_LOCK = 0x1A4A6E41
_LISTENERS = (
    "SELECT pid FROM pg_locks JOIN pg_database ON pg_database.oid = database"
    " WHERE locktype = 'advisory' AND objid = $1 AND datname = current_database()"
)
# Bounds the staleness when a connection dies without either end noticing.
_LIFETIME_SECONDS = 5
# From this age one request loads an entry again, so that a crowd never finds it gone at once.
_RENEWAL_SECONDS = 4


@dataclass(slots=True)
class _Entry:
    value: Any
    loaded_at: float
    good_for: float = _RENEWAL_SECONDS


async def listening_processes(db: Database) -> set[int]:
    """One for each running service."""
    return {pid for (pid,) in await db.fetch(_LISTENERS, _LISTENER_LOCK)}


class AccessCache:
    """Tables that bear on access notify `access_changed` from a trigger, so no change is missed.

    Nothing is cached unless `listen` is connected.
    """

    def __init__(self, database_url: str) -> None:
        self._database_url = database_url
        self._entries = OrderedDict[Hashable, _Entry]()
        self._listening = False
        self._confirmations: dict[str, asyncio.Queue[int]] = {}
        self.new_chains = 0
        """Rises when a chain appears. It belongs in the key of what that could make untrue."""

    async def get(self, key: Hashable, load: Callable[[], Awaitable[T]]) -> T:
        """The cached value, or what `load` returns. None is never cached."""
        # A value loaded across a change goes into the dictionary that the change discarded.
        entries = self._entries
        now = time.monotonic()
        if entry := entries.get(key):
            if now < entry.loaded_at + entry.good_for:
                cached: T = entry.value
                return cached
            entry.good_for = _LIFETIME_SECONDS
        value = await load()
        if self._listening and value is not None:
            entries[key] = _Entry(value, now)
            entries.move_to_end(key)
            # Some keys are never asked for again.
            while next(iter(entries.values())).loaded_at < now - _LIFETIME_SECONDS:
                entries.popitem(last=False)
        return value

    def forget(self) -> None:
        self._entries = OrderedDict()

    def note_new_chain(self, *_: object) -> None:
        self.new_chains += 1

    async def announce_change(self, db: Database) -> None:
        """Call after a commit. Once it returns, no process answers from what it knew before.

        It waits for each listener to confirm, or else for as long as an entry can live.
        """
        self.forget()
        token = new_uuid()
        confirmations = self._confirmations[token] = asyncio.Queue[int]()
        try:
            listeners = await listening_processes(db)
            await db.execute("SELECT pg_notify($1, $2)", _CHANGED, token)
            with suppress(TimeoutError):
                async with asyncio.timeout(_LIFETIME_SECONDS):
                    while listeners:
                        listeners.discard(await confirmations.get())
        finally:
            del self._confirmations[token]

    async def listen(self) -> None:
        """Follow changes until the connection is lost."""
        connection = await asyncpg.connect(self._database_url)
        to_confirm = asyncio.Queue[str | None]()

        def on_change(_: object, pid: int, channel: str, token: object) -> None:
            self.forget()
            if token:
                to_confirm.put_nowait(str(token))

        def on_loss(_: object) -> None:
            self._listening = False
            self.forget()
            to_confirm.put_nowait(None)

        try:
            connection.add_termination_listener(on_loss)
            await connection.add_listener(_CHANGED, on_change)
            await connection.add_listener(_APPEARED, self.note_new_chain)
            await connection.add_listener(_FORGOTTEN, self._on_confirmation)
            await connection.execute("SELECT pg_advisory_lock_shared($1)", _LISTENER_LOCK)
            self.forget()
            self._listening = True
            while token := await to_confirm.get():
                await connection.execute("SELECT pg_notify($1, $2)", _FORGOTTEN, token)
        finally:
            on_loss(connection)
            connection.terminate()

    def _on_confirmation(self, _: object, pid: int, channel: str, token: object) -> None:
        if confirmations := self._confirmations.get(str(token)):
            confirmations.put_nowait(pid)
