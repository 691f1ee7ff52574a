"""The bus within one process."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ian_common.bus.port import Delivery, OnCommit, OnReply, Request, Write
from ian_common.tasks import repeating

# Deciding a batch holds the event loop, so batches stay within a few tens of milliseconds.
_BATCH_BYTES = 128 * 1024


class LocalBus:
    def __init__(self) -> None:
        self._waiting: deque[Request] = deque()
        self._arrived = asyncio.Event()
        self._senders: list[OnReply] = []
        self._followers: dict[str, OnCommit] = {}

    def submit(self, request: Request) -> None:
        self._waiting.append(request)
        self._arrived.set()

    @asynccontextmanager
    async def receiving_replies(self, on_reply: OnReply) -> AsyncIterator[None]:
        self._senders.append(on_reply)
        try:
            yield
        finally:
            self._senders.remove(on_reply)

    @asynccontextmanager
    async def serving(self, write: Write) -> AsyncIterator[None]:
        async def serve_batch() -> None:
            batch = await self._take()
            for delivery, outcome in zip(batch, await write(batch), strict=True):
                if outcome is not None:
                    for on_reply in self._senders:
                        on_reply(delivery.request.id, outcome)
            for chain_id in {delivery.request.chain_id for delivery in batch}:
                for on_commit in self._followers.values():
                    on_commit(chain_id)

        async with repeating(serve_batch):
            yield

    @asynccontextmanager
    async def following(self, group: str, on_commit: OnCommit) -> AsyncIterator[None]:
        self._followers[group] = on_commit
        try:
            yield
        finally:
            del self._followers[group]

    async def _take(self) -> list[Delivery]:
        while not self._waiting:
            self._arrived.clear()
            await self._arrived.wait()
        batch, size = [], 0
        while self._waiting and size < _BATCH_BYTES:
            request = self._waiting.popleft()
            batch.append(Delivery(request))
            size += len(request.command)
        return batch
