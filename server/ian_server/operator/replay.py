"""Rebuilds a projection from the log. The running workers do it, by the path they always take."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from ian_common.access_cache import listening_processes
from ian_common.consumer import SWEEP_NOW
from ian_common.errors import CannotStart
from ian_common.platform import Platform

_POLL_SECONDS = 0.25


class _Projection(NamedTuple):
    consumers: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()


PROJECTIONS = {
    "vectors": _Projection(("embedder", "graph"), ("vector_marks", "vectors", "likenesses")),
    "qdrant": _Projection(("embedder",)),
    "graph": _Projection(("graph",), ("likenesses",)),
    # Each webhook's own marks stay, so nothing is sent twice.
    "webhooks": _Projection(("webhooks",)),
    "views": _Projection(tables=("view_snapshots",)),
}


async def replay(platform: Platform, names: list[str], report: Callable[[int, int], None]) -> None:
    """Calls `report(done, total)`, in events, until the workers are back where they were."""
    if unknown := set(names) - PROJECTIONS.keys():
        raise CannotStart(f"There is no projection {unknown.pop()}: {', '.join(PROJECTIONS)}.")
    if not await listening_processes(platform.pool):
        raise CannotStart("Start the server first: its workers do the replaying.")
    chosen = [PROJECTIONS[name] for name in names or PROJECTIONS]
    consumers = list({consumer for each in chosen for consumer in each.consumers})
    async with platform.pool.acquire() as db, db.transaction():
        await db.execute("LOCK cursors")
        await db.execute("DELETE FROM cursors WHERE consumer = ANY($1)", consumers)
        for table in sorted({table for each in chosen for table in each.tables}):
            await db.execute(f"DELETE FROM {table}")
        heads = await db.fetch("SELECT id, size FROM chains")
        await db.execute(f"NOTIFY {SWEEP_NOW}")
    ids, sizes = [row[0] for row in heads], [row[1] for row in heads]
    done, total = -1, len(consumers) * sum(sizes)
    while done < total:
        await asyncio.sleep(_POLL_SECONDS)
        left = await platform.pool.fetchval(
            "SELECT coalesce(sum(greatest(target - coalesce(next_position, 0), 0)), 0)::bigint"
            " FROM unnest($1::bigint[], $2::bigint[]) AS heads (id, target) JOIN chains USING (id)"
            " CROSS JOIN unnest($3::text[]) AS names (name)"
            " LEFT JOIN cursors ON chain_id = id AND consumer = name",
            ids,
            sizes,
            consumers,
        )
        report(done := total - left, total)
