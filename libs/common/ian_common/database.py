"""Connections to Postgres, and its schema."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import asyncpg
from asyncpg.pool import PoolConnectionProxy

from ian_common.errors import CannotStart

if TYPE_CHECKING:
    Pool: TypeAlias = asyncpg.Pool[asyncpg.Record]
    Connection: TypeAlias = PoolConnectionProxy[asyncpg.Record]
else:
    Pool, Connection = asyncpg.Pool, PoolConnectionProxy
Database: TypeAlias = Pool | Connection

OUTAGES = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.PostgresSystemError,
    asyncpg.ReadOnlySQLTransactionError,  # A failover left this connection on a standby.
    asyncpg.InternalClientError,  # The server's last words reached an idle connection.
)
"""What a query raises when Postgres is at fault, not the query."""

UNFLUSHED = "set_config('synchronous_commit', 'off', true)"
"""SQL that lets its transaction commit without waiting for the disk. Only for derived data."""

_MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_LOCK = 0x1A4A6E75
_POOL_SIZE = 16
_SESSION = {
    "synchronous_commit": "on",
    "jit": "off",
    # Statistics lag behind a chain that grows fast. The planner would then read all of it, or
    # the whole table, for one page. It may still do so where no index serves.
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
}


@asynccontextmanager
async def connect(url: str, migrating: bool = True) -> AsyncIterator[Pool]:
    """A pool on a database whose schema is brought up to date. UUIDs travel as strings."""
    try:
        pool = await asyncpg.create_pool(
            url,
            min_size=1,
            max_size=_POOL_SIZE,
            init=_prepare,
            reset=_keep_session,
            server_settings=_SESSION,
        )
    except (*OUTAGES, asyncpg.PostgresError, ValueError) as error:
        raise CannotStart(f"Cannot connect to Postgres: {error}") from None
    async with pool:
        if migrating:
            async with pool.acquire() as db, db.transaction():
                await migrate(db)
        yield pool


async def _prepare(connection: "asyncpg.Connection[asyncpg.Record]") -> None:
    await connection.set_type_codec("uuid", schema="pg_catalog", encoder=str, decoder=str)


async def _keep_session(_: object) -> None:
    """Nothing here leaves session state behind, so a query needs no second trip to reset it."""


async def migrate(transaction: Connection, only: Collection[str] | None = None) -> None:
    """Apply the migrations that are missing, or those of them that are named in `only`."""
    scripts = {path.stem: path for path in sorted(_MIGRATIONS.glob("*.sql"))}
    await transaction.execute("SELECT pg_advisory_xact_lock($1)", _MIGRATION_LOCK)
    await transaction.execute("CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)")
    applied = {row["name"] for row in await transaction.fetch("SELECT name FROM migrations")}
    if unknown := applied.union(only or ()) - scripts.keys():
        raise CannotStart(
            f"This data was written by a newer ianagents (migration {max(unknown)}). Upgrade."
        )
    for name, script in scripts.items():
        if name not in applied and (only is None or name in only):
            await transaction.execute(script.read_text(encoding="utf-8"))
            await transaction.execute("INSERT INTO migrations VALUES ($1)", name)
