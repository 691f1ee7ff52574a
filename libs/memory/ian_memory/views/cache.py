"""Keeps the views of the chains in use, within a budget of memory."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import TypeVar

from ian_common.log.reader import ChainLog, Head
from ian_common.tasks import log_failure
from ian_memory.views import snapshots
from ian_memory.views.view import View

V = TypeVar("V", bound=View)

# Folding fewer events than this is as quick as loading a snapshot.
_SNAPSHOT_FROM = 3000


@dataclass
class _Entry:
    log: ChainLog
    view: View | None = None
    head: Head = field(default=Head(0, 0))
    snapshot_size: int = 0
    nbytes: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def is_worth_saving(self, growth: float) -> bool:
        unsaved = self.head.size - self.snapshot_size
        wanted = self.view is not None and self.view.is_snapshotted
        return wanted and unsaved >= max(_SNAPSHOT_FROM, growth * self.snapshot_size)


class ViewCache:
    def __init__(self, budget_bytes: int) -> None:
        self._budget = budget_bytes
        self._entries: OrderedDict[tuple[int, type[View]], _Entry] = OrderedDict()
        self._nbytes = 0
        self._saving: set[asyncio.Task[None]] = set()

    async def get(self, log: ChainLog, view_type: type[V]) -> V:
        head = await log.head()
        key = (log.chain_id, view_type)
        entry = self._entries.get(key) or self._entries.setdefault(key, _Entry(log))
        view = entry.view
        # No waiting when nothing is new, as while a snapshot is being taken.
        if view is None or entry.head.size < head.size:
            async with entry.lock:
                view = await _brought_up_to(head, entry, view_type)
            # Growing by a share each time keeps the total cost linear.
            if entry.is_worth_saving(growth=0.2):
                self._save(entry)
        if self._entries.get(key) is entry:
            self._entries.move_to_end(key)
            self._account(entry, view.nbytes())
        assert isinstance(view, view_type)
        return view

    def drop(self, chain_id: int) -> None:
        for key in [key for key in self._entries if key[0] == chain_id]:
            self._nbytes -= self._entries.pop(key).nbytes

    async def close(self) -> None:
        for entry in self._entries.values():
            if entry.is_worth_saving(growth=0):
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

        entry.snapshot_size = entry.head.size
        task = asyncio.create_task(save())
        self._saving.add(task)
        task.add_done_callback(self._saving.discard)

    def _account(self, entry: _Entry, nbytes: int) -> None:
        self._nbytes += nbytes - entry.nbytes
        entry.nbytes = nbytes
        while self._nbytes > self._budget and len(self._entries) > 1:
            self._nbytes -= self._entries.popitem(last=False)[1].nbytes


async def _brought_up_to(head: Head, entry: _Entry, view_type: type[View]) -> View:
    # Held aside meanwhile, so that a view which fails halfway is not used again.
    view, entry.view = entry.view, None
    if view is None or entry.head.erasures < head.erasures:
        loaded = None
        if view_type.is_snapshotted and head.size >= _SNAPSHOT_FROM:
            loaded = await snapshots.load(entry.log, view_type, head.erasures)
        view, entry.snapshot_size = loaded or (view_type(), 0)
        entry.head = Head(entry.snapshot_size, head.erasures)
    if entry.head.size < head.size:
        await view.catch_up(entry.log, entry.head.size, head.size)
        entry.head = head
    entry.view = view
    return view
