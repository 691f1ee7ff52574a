"""Keeps the views of the chains in use, within a budget of memory."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import TypeVar

from ian_common.log.reader import ChainLog
from ian_memory.views.view import View

V = TypeVar("V", bound=View)


@dataclass
class _Entry:
    view: View | None = None
    size: int = 0
    erasures: int = 0
    nbytes: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class ViewCache:
    def __init__(self, budget_bytes: int) -> None:
        self._budget = budget_bytes
        self._entries: OrderedDict[tuple[int, type[View]], _Entry] = OrderedDict()
        self._nbytes = 0

    async def get(self, log: ChainLog, view_type: type[V]) -> V:
        head = await log.head()
        key = (log.chain_id, view_type)
        entry = self._entries.get(key) or self._entries.setdefault(key, _Entry())
        async with entry.lock:
            # Held aside meanwhile, so that a view which fails halfway is not used again.
            view, entry.view = entry.view, None
            if view is None or entry.erasures < head.erasures:
                view, entry.size, entry.erasures = view_type(), 0, head.erasures
            if entry.size < head.size:
                await view.catch_up(log, entry.size, head.size)
                entry.size = head.size
            entry.view = view
        if self._entries.get(key) is entry:
            self._entries.move_to_end(key)
            self._account(entry, view.nbytes())
        assert isinstance(view, view_type)
        return view

    async def close(self) -> None:
        self._entries.clear()

    def _account(self, entry: _Entry, nbytes: int) -> None:
        self._nbytes += nbytes - entry.nbytes
        entry.nbytes = nbytes
        while self._nbytes > self._budget and len(self._entries) > 1:
            self._nbytes -= self._entries.popitem(last=False)[1].nbytes
