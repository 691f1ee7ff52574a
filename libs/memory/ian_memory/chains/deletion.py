"""Deleting a chain's row destroys its key, and takes along all that was sealed under it."""

from contextlib import suppress

from asyncpg import DeadlockDetectedError, LockNotAvailableError

from ian_common.database import Pool
from ian_common.platform import Platform
from ian_memory.admin import outbox


async def delete(platform: Platform, chain_id: int, actor: str) -> None:
    # Hidden first: a write that waited on the row would hold up its writer's other chains.
    async with outbox.acting(platform.pool, actor) as db:
        await db.execute("UPDATE chains SET name_tag = NULL WHERE id = $1", chain_id)
    await platform.access_cache.announce_change(platform.pool)
    await discard_hidden(platform.pool, chain_id)


async def discard_hidden(pool: Pool, chain_id: int) -> None:
    """Others lock a chain's rows and then the chain, so this gives way and tries again."""
    while True:
        with suppress(LockNotAvailableError, DeadlockDetectedError):
            return await _discard(pool, chain_id)


async def _discard(pool: Pool, chain_id: int) -> None:
    async with pool.acquire() as db, db.transaction():
        # Well under the second after which Postgres would pick either side of a deadlock to fail.
        await db.execute("SET LOCAL lock_timeout = '200ms'")
        # First, so that a consumer with much to do cannot keep getting in the way.
        await db.execute("DELETE FROM cursors WHERE chain_id = $1", chain_id)
        await db.execute(
            "UPDATE chains SET forked_from = (SELECT forked_from FROM chains WHERE id = $1)"
            " WHERE forked_from = $1",
            chain_id,
        )
        await db.execute("DELETE FROM chains WHERE id = $1", chain_id)


async def discard_abandoned(pool: Pool) -> None:
    """What a crash left hidden: half a fork, or a chain on its way out."""
    for (chain_id,) in await pool.fetch(
        "SELECT id FROM chains WHERE name_tag IS NULL AND created_at < now() - interval '1 day'"
    ):
        await discard_hidden(pool, chain_id)
