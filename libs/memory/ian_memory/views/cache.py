"""Keeps the views of the chains in use, within a budget of memory."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import TypeVar

from ian_common.database import Database
from ian_common.log.events import Erasure, Event
from ian_common.log.reader import ChainLog, Head, deleted_among
from ian_common.tasks import log_failure
from ian_memory.views import snapshots
from ian_memory.views.view import View

V = TypeVar("V", bound=View)

# Folding fewer events than this is as quick as loading a snapshot.
_SNAPSHOT_FROM = 3000
_EMPTY = Head(0, 0)


@dataclass
class _Entry:
    log: ChainLog
    view: View | None = None
    head: Head = _EMPTY
    saved_at: Head = _EMPTY
    nbytes: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def has_outgrown(self, size: int, growth: float = 0) -> bool:
        wanted = self.view is not None and self.view.is_snapshotted
        return wanted and self.head.size - size >= max(_SNAPSHOT_FROM, growth * size)


class ViewCache:
    """A chain's views go together, since one read may need several of them.

    So the chain in use keeps its views even if they alone are over the budget.
    """

    def __init__(self, budget_bytes: int) -> None:
        self._budget = budget_bytes
        self._chains: OrderedDict[int, dict[type[View], _Entry]] = OrderedDict()
        self.nbytes = 0
        self._saving: set[asyncio.Task[None]] = set()

    async def get(self, log: ChainLog, view_type: type[V]) -> V:
        head = await log.head()
        entries = self._chains.setdefault(log.chain_id, {})
        entry = entries.get(view_type) or entries.setdefault(view_type, _Entry(log))
        view = entry.view
        # No waiting when nothing is new, as while a snapshot is being taken.
        if view is None or entry.head.size < head.size:
            async with entry.lock:
                view = await _brought_up_to(head, entry, view_type)
            # Growing by a share each time keeps the total cost linear.
            if entry.has_outgrown(entry.saved_at.size, growth=0.2):
                self._save(entry)
        # It may have been evicted while it was being built, which takes long for a large one.
        entries = self._chains.setdefault(log.chain_id, {})
        if entries.setdefault(view_type, entry) is entry:
            self._chains.move_to_end(log.chain_id)
            self._account(entry, view.nbytes())
        assert isinstance(view, view_type)
        return view

    def drop(self, chain_id: int) -> None:
        for entry in self._chains.pop(chain_id, {}).values():
            self.nbytes, entry.nbytes = self.nbytes - entry.nbytes, 0

    async def forget_deleted(self, db: Database) -> None:
        """Another gateway may have deleted them."""
        for chain_id in await deleted_among(db, self._chains):
            self.drop(chain_id)

    async def close(self) -> None:
        for entries in self._chains.values():
            for entry in entries.values():
                # An erasure has deleted any snapshot made before it.
                is_stored = entry.saved_at.erasures == entry.head.erasures
                if entry.has_outgrown(entry.saved_at.size if is_stored else 0):
                    self._save(entry)
        await asyncio.gather(*self._saving)

    def _save(self, entry: _Entry) -> None:
        async def save() -> None:
            try:
                async with entry.lock:
                    if entry.view is not None:
                        await snapshots.save(entry.log, entry.view, entry.head)
            except Exception as error:
                log_failure("A snapshot", error)

        entry.saved_at = entry.head
        task = asyncio.create_task(save())
        self._saving.add(task)
        task.add_done_callback(self._saving.discard)

    def _account(self, entry: _Entry, nbytes: int) -> None:
        self.nbytes += nbytes - entry.nbytes
        entry.nbytes = nbytes
        while self.nbytes > self._budget and len(self._chains) > 1:
            self.drop(next(iter(self._chains)))


async def _brought_up_to(head: Head, entry: _Entry, view_type: type[View]) -> View:
    # Held aside meanwhile, so that a view which fails halfway is not used again.
    view, entry.view = entry.view, None
    if view is not None and entry.head.size < head.size and entry.head.erasures != head.erasures:
        # The count falls only when an altered one is repaired.
        has_grown = entry.head.erasures < head.erasures
        view = view if has_grown and view.erase(await _erased_since(entry, head)) else None
    if view is None:
        loaded = None
        if view_type.is_snapshotted and head.size >= _SNAPSHOT_FROM:
            loaded = await snapshots.load(entry.log, view_type, head.erasures)
        view, size = loaded or (view_type(), 0)
        entry.head = entry.saved_at = Head(size, head.erasures)
    if entry.head.size < head.size:
        await view.catch_up(entry.log, entry.head.size, head.size)
        entry.head = head
    entry.view = view
    return view


async def _erased_since(entry: _Entry, head: Head) -> list[Event]:
    """Of the events that the view has folded, those whose payloads have since gone."""
    positions = {
        position
        async for page in entry.log.pages(entry.head.size, head.size, [Erasure])
        for event in page
        if isinstance(event, Erasure)
        for position in event.positions
        if position < entry.head.size
    }
    return await entry.log.events_at(positions)
