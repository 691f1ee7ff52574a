"""Actions on their way into the admin chain. Triggers add those that change a table."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from ian_common import clock
from ian_common.database import Connection, Database, Pool
from ian_common.ids import new_uuid
from ian_common.keyring import Keyring
from ian_common.log.reader import PAGE, ChainLog
from ian_common.sealing import Key
from ian_memory.admin.events import AdminActed

OPERATOR = "operator"
"""The actor of what is done from the command line."""

_FIND_CHAIN = "SELECT id FROM chains WHERE workspace_id IS NULL AND name_tag = 'admin'"


class Waiting(NamedTuple):
    uuid: str
    actor: str
    acted: AdminActed


@asynccontextmanager
async def acting(pool: Pool, actor: str) -> AsyncIterator[Connection]:
    """A transaction whose triggers note its changes under this actor."""
    async with pool.acquire() as db, db.transaction():
        await db.execute("SELECT set_config('ianagents.actor', $1, true)", actor)
        yield db


async def note(db: Database, actor: str, action: str, **details: int | str) -> None:
    query = "INSERT INTO admin_outbox (actor, action, details) VALUES ($1, $2, $3)"
    await db.execute(query, actor, action, json.dumps(details))


async def waiting(db: Database, limit: int | None = PAGE) -> list[Waiting]:
    rows = await db.fetch(
        "SELECT uuid, actor, action, details, done_at FROM admin_outbox ORDER BY id LIMIT $1", limit
    )
    return [
        Waiting(
            uuid,
            actor,
            AdminActed(action=action, details=json.loads(details), done_at=clock.from_datetime(at)),
        )
        for uuid, actor, action, details, at in rows
    ]


async def clear(db: Database, appended: list[Waiting]) -> None:
    await db.execute("DELETE FROM admin_outbox WHERE uuid = ANY($1)", [w.uuid for w in appended])


async def admin_log(db: Database, keyring: Keyring) -> ChainLog:
    if await db.fetchval(_FIND_CHAIN) is None:
        uuid = new_uuid()
        await db.execute(
            "INSERT INTO chains (uuid, wrapped_key, name_tag) VALUES ($1, $2, 'admin')"
            " ON CONFLICT DO NOTHING",
            uuid,
            keyring.wrap(Key.generate(), uuid),
        )
    return await ChainLog.open(db, keyring, await db.fetchval(_FIND_CHAIN))
