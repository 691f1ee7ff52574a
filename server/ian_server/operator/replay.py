"""Rebuilds projections from the log. The running workers do theirs by the path they always take."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import NamedTuple

from ian_common.access_cache import listening_processes
from ian_common.consumer import SWEEP_NOW
from ian_common.database import Pool
from ian_common.errors import CannotStart, Damaged
from ian_common.keyring import damaged_keys
from ian_common.log.reader import ChainGone, ChainLog
from ian_common.platform import Platform
from ian_memory.integrity.verifier import STATE_MISMATCH
from ian_server.operator.repair import repair_state

_POLL_SECONDS = 0.1


class _Projection(NamedTuple):
    consumers: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()


PROJECTIONS = {
    # Every replay begins with this one, which no worker keeps.
    "state": _Projection(),
    "vectors": _Projection(("embedder", "graph"), ("vector_marks", "vectors", "likenesses")),
    "qdrant": _Projection(("embedder",)),
    "graph": _Projection(("graph",), ("likenesses",)),
    # Each webhook's own marks stay, so nothing is sent twice.
    "webhooks": _Projection(("webhooks",)),
    "views": _Projection(tables=("view_snapshots",)),
}


async def replay(
    platform: Platform,
    names: list[str],
    progress: Callable[[int, int], None],
    say: Callable[[str], None],
) -> None:
    """Calls `progress(done, total)`, in events, until the workers are back where they were."""
    if unknown := set(names) - PROJECTIONS.keys():
        raise CannotStart(f"There is no projection {unknown.pop()}: {', '.join(PROJECTIONS)}.")
    chosen = [PROJECTIONS[name] for name in names or PROJECTIONS]
    consumers = list({consumer for each in chosen for consumer in each.consumers})
    if consumers and not await listening_processes(platform.pool):
        raise CannotStart("Start the server first: its workers do the replaying.")
    # A hidden chain is on its way in or out.
    rows = await platform.pool.fetch("SELECT id, size FROM chains WHERE name_tag IS NOT NULL")
    sizes: dict[int, int] = {row["id"]: row["size"] for row in rows}
    done, total = 0, (1 + len(consumers)) * sum(sizes.values())

    # Nothing is dropped that a damaged log could not give again.
    sound = dict(sizes)
    for warning in await damaged_keys(platform.pool, platform.keyring):
        say(warning)
    for chain_id, size in sizes.items():
        if not await _has_sound_log(platform, chain_id, say):
            del sound[chain_id]
        progress(done := done + size, total)
    tables = sorted({table for each in chosen for table in each.tables})
    await _reset(platform.pool, list(sound), consumers, tables)
    async for left in _events_left(platform.pool, sound, consumers):
        # A bar of no events would never show as finished.
        progress(max(total, 1) - left, max(total, 1))
    if len(sound) < len(sizes):
        raise CannotStart(
            "A damaged log cannot be replayed. Restore a backup, or delete the chain."
        )


async def _has_sound_log(platform: Platform, chain_id: int, say: Callable[[str], None]) -> bool:
    with suppress(ChainGone):
        try:
            log = await ChainLog.open(platform.pool, platform.keyring, chain_id)
        except Damaged:
            return False
        if broken := await repair_state(platform, log):
            if broken.issue != STATE_MISMATCH:
                say(f"Chain {log.uuid} is damaged: {broken.issue} at {broken.position}.")
                return False
            say(f"Chain {log.uuid} had state that differed from its log. It is repaired.")
    return True


async def _reset(pool: Pool, chains: list[int], consumers: list[str], tables: list[str]) -> None:
    async with pool.acquire() as db, db.transaction():
        await db.execute("LOCK cursors")
        await db.execute(
            "DELETE FROM cursors WHERE chain_id = ANY($1) AND consumer = ANY($2)", chains, consumers
        )
        for table in tables:
            await db.execute(f"DELETE FROM {table} WHERE chain_id = ANY($1)", chains)
        await db.execute(f"NOTIFY {SWEEP_NOW}")


async def _events_left(
    pool: Pool, sizes: dict[int, int], consumers: list[str]
) -> AsyncIterator[int]:
    while left := await pool.fetchval(
        "SELECT coalesce(sum(greatest(target - coalesce(next_position, 0), 0)), 0)::bigint"
        " FROM unnest($1::bigint[], $2::bigint[]) AS heads (id, target) JOIN chains USING (id)"
        " CROSS JOIN unnest($3::text[]) AS names (name)"
        " LEFT JOIN cursors ON chain_id = id AND consumer = name",
        list(sizes),
        list(sizes.values()),
        consumers,
    ):
        yield left
        await asyncio.sleep(_POLL_SECONDS)
    yield 0
