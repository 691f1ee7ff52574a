"""Runs a consumer over every chain. Live work, catching up and replay are this one loop."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Protocol, TypeAlias

import asyncpg

from ian_common import metrics, notices
from ian_common.database import UNFLUSHED, Connection, Database
from ian_common.log.reader import ChainGone, ChainLog, Head
from ian_common.platform import Platform
from ian_common.tasks import log_failure, repeating

Save: TypeAlias = Callable[[Connection], Awaitable[object]]

SWEEP_NOW = "sweep_now"
"""Notify this after moving a cursor back, or adding to a log by any way but the bus."""
_WORKERS = 4
_LAG_SECONDS = 5
# Lets a busy chain's commits gather, so that they cost one transaction and not one each.
_GATHER_SECONDS = 0.025
# The first and the longest pause after a failure, and when waiting for another consumer.
_RETRY_SECONDS = (0.5, 30.0)
_WAIT_SECONDS = (0.05, 2.0)
_PROGRESS = """
    SELECT id, uuid, wrapped_key, size, erasures,
        (SELECT next_position FROM cursors WHERE chain_id = $1 AND consumer = $2) AS own_cursor,
        (SELECT next_position FROM cursors WHERE chain_id = $1 AND consumer = $3) AS leaders_cursor
    FROM chains WHERE id = $1
"""
_MOVE_CURSOR = """
    INSERT INTO cursors SELECT $2, $1, $4
    WHERE $3::bigint = 0 OR EXISTS (SELECT FROM cursors WHERE chain_id = $1 AND consumer = $2)
    ON CONFLICT (chain_id, consumer) DO UPDATE SET next_position = $4
    WHERE cursors.next_position = $3 RETURNING
"""


class Consumer(Protocol):
    name: str
    step: int
    """The most events to take from one chain before the others get a turn."""

    async def consume(self, log: ChainLog, start: int, stop: int) -> Save | None:
        """Work on the events from `start` to just before `stop`.

        What it returns is run in the transaction that moves the cursor, so it takes effect once.
        The rest may be repeated. Raising retries the range later, and delays no other chain.
        """


@asynccontextmanager
async def consuming(
    platform: Platform,
    consumer: Consumer,
    gather_seconds: float = _GATHER_SECONDS,
    after: str | None = None,
    is_awaited: bool = False,
) -> AsyncIterator[None]:
    """`after` names a consumer whose output this one reads, and so must never overtake.

    One that `is_awaited` starts on a quiet chain's commit at once, and gathers only what follows.
    """
    loop = _ConsumerLoop(platform, consumer, gather_seconds, after, is_awaited)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(platform.bus.following(consumer.name, loop.wake))
        listen = partial(notices.listen, platform.settings, SWEEP_NOW, loop.sweep_wanted.set)
        await stack.enter_async_context(repeating(listen))
        await stack.enter_async_context(repeating(loop.sweep))
        if platform.settings.metrics_port:
            await stack.enter_async_context(repeating(loop.measure_lag, _LAG_SECONDS))
        for _ in range(_WORKERS):
            await stack.enter_async_context(repeating(loop.take_turn))
        yield


async def lag(db: Database, consumer: str) -> int:
    """How many events, of all chains, it has yet to handle."""
    events: int = await db.fetchval(
        "SELECT coalesce(sum(size - coalesce(next_position, 0)), 0)::bigint"
        " FROM chains LEFT JOIN cursors ON chain_id = id AND consumer = $1",
        consumer,
    )
    return events


class _Overtaken(Exception):
    """Another process moved the cursor, or a payload was erased, during the work."""


class _HeldBack(Exception):
    """The consumer that this one follows has got no further."""


class _ConsumerLoop:
    def __init__(
        self,
        platform: Platform,
        consumer: Consumer,
        gather_seconds: float,
        after: str | None,
        is_awaited: bool,
    ) -> None:
        self._first_wait_seconds = 0 if is_awaited else gather_seconds
        self._after = after
        self._gather_seconds = gather_seconds
        self._platform = platform
        self._consumer = consumer
        self._queue: asyncio.Queue[int] = asyncio.Queue()
        self._in_hand: set[int] = set()
        self.sweep_wanted = asyncio.Event()
        self._woken: set[int] = set()
        self._retry_seconds: dict[int, float] = {}

    def wake(self, chain_id: int) -> None:
        self._woken.add(chain_id)
        if chain_id not in self._in_hand:
            self._in_hand.add(chain_id)
            self._queue_after(self._first_wait_seconds, chain_id)

    async def sweep(self) -> None:
        """On connecting, on request, and every so often."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._platform.settings.sweep_seconds or None):
                await self.sweep_wanted.wait()
        self.sweep_wanted.clear()
        behind = await self._platform.pool.fetch(
            "SELECT id FROM chains LEFT JOIN cursors ON chain_id = id AND consumer = $1"
            " WHERE size > coalesce(next_position, 0)",
            self._consumer.name,
        )
        for (chain_id,) in behind:
            self.wake(chain_id)

    async def measure_lag(self) -> None:
        name = self._consumer.name
        metrics.CONSUMER_LAG.labels(name).set(await lag(self._platform.pool, name))

    async def take_turn(self) -> None:
        chain_id = await self._queue.get()
        self._woken.discard(chain_id)
        try:
            caught_up = await self._advance(chain_id)
        except ChainGone:
            caught_up = True
        except (_Overtaken, asyncpg.ForeignKeyViolationError):  # Something was just deleted.
            caught_up = False
        except Exception as error:
            first, last = _WAIT_SECONDS
            if not isinstance(error, _HeldBack):
                log_failure(f"{self._consumer.name} on chain {chain_id}", error)
                metrics.CONSUMER_FAILURES.labels(self._consumer.name).inc()
                first, last = _RETRY_SECONDS
            delay = min(max(2 * self._retry_seconds.get(chain_id, 0), first), last)
            self._retry_seconds[chain_id] = delay
            self._queue_after(delay, chain_id)
            return
        self._retry_seconds.pop(chain_id, None)
        if caught_up:
            asyncio.get_running_loop().call_later(self._gather_seconds, self._look_again, chain_id)
        else:
            self._queue.put_nowait(chain_id)

    def _look_again(self, chain_id: int) -> None:
        if chain_id in self._woken:
            self._queue.put_nowait(chain_id)
        else:
            self._in_hand.remove(chain_id)

    def _queue_after(self, seconds: float, chain_id: int) -> None:
        asyncio.get_running_loop().call_later(seconds, self._queue.put_nowait, chain_id)

    async def _advance(self, chain_id: int) -> bool:
        """Take one step, and say whether it reached the head."""
        pool, name = self._platform.pool, self._consumer.name
        row = await pool.fetchrow(_PROGRESS, chain_id, name, self._after)
        log = ChainLog.of(pool, self._platform.keyring, row)
        assert row is not None
        head, start = Head(row["size"], row["erasures"]), row["own_cursor"] or 0
        stop = min(head.size, start + self._consumer.step)
        if start >= stop:
            return True
        if self._after and (stop := min(stop, row["leaders_cursor"] or 0)) <= start:
            raise _HeldBack
        save = await self._consumer.consume(log, start, stop)
        move = (chain_id, name, start, stop)
        if save is None:
            # Were a crash to undo this, the work would only be repeated. So it needs no flush.
            if not await pool.fetchval(f"{_MOVE_CURSOR} {UNFLUSHED}", *move):
                raise _Overtaken
        else:
            async with pool.acquire() as db, db.transaction():
                if not await db.fetchval(f"{_MOVE_CURSOR} true", *move):
                    raise _Overtaken
                await save(db)
                if not await log.hold_off_erasure(db, head):
                    raise _Overtaken
        return stop == head.size
