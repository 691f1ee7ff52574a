"""Stores webhooks. Where one leads, and what it asks for, is sealed."""

from collections.abc import Collection
from typing import Any

import msgspec

from ian_accounts.access import Caller
from ian_common import clock
from ian_common.errors import Conflict, Forbidden
from ian_common.ids import new_uuid
from ian_common.platform import Platform
from ian_memory.admin import outbox

# Each one multiplies the work of every write in its workspace.
MAX_PER_WORKSPACE = 100


class Target(msgspec.Struct, frozen=True):
    url: str
    secret: str
    events: tuple[str, ...]
    description: str


class Subscription(msgspec.Struct, frozen=True):
    id: int
    workspace_id: int
    chain_id: int | None
    target: Target
    disabled_reason: str | None
    created_at: int


class Subscriptions:
    def __init__(self, platform: Platform) -> None:
        self._pool = platform.pool
        self._key = platform.keyring.server

    async def add(
        self, caller: Caller, workspace_id: int, chain_id: int | None, target: Target
    ) -> Subscription:
        """It is owed every event committed after this returns, and none from before the call."""
        uuid = new_uuid()
        async with outbox.acting(self._pool, caller.actor) as db:
            # The lock makes a removal of this member wait, and so see the webhook.
            if not await db.fetchval(
                "SELECT true FROM members WHERE workspace_id = $1 AND user_id = $2 FOR UPDATE",
                workspace_id,
                caller.user_id,
            ):
                raise Forbidden("You are no longer a member of this workspace.")
            count = "SELECT count(*) FROM webhooks WHERE workspace_id = $1"
            if await db.fetchval(count, workspace_id) >= MAX_PER_WORKSPACE:
                raise Conflict(
                    f"A workspace can have {MAX_PER_WORKSPACE} webhooks. Delete one first.",
                    code="too_many_webhooks",
                )
            (row,) = await db.fetch(
                "INSERT INTO webhooks (uuid, workspace_id, chain_id, user_id, actor, sealed)"
                " VALUES ($1, $2, $3, $4, $5, $6) RETURNING *",
                uuid,
                workspace_id,
                chain_id,
                caller.user_id,
                caller.actor,
                self._key.seal(msgspec.json.encode(target), uuid.encode()),
            )
            await db.execute(
                "INSERT INTO webhook_marks SELECT $1, id, size FROM chains"
                " WHERE workspace_id = $2 AND id = coalesce($3, id) FOR KEY SHARE",
                row["id"],
                workspace_id,
                chain_id,
            )
        return self._open(row)

    async def get(self, webhook_id: int) -> Subscription | None:
        row = await self._pool.fetchrow("SELECT * FROM webhooks WHERE id = $1", webhook_id)
        return self._open(row) if row else None

    async def of_workspaces(self, workspace_ids: Collection[int]) -> list[Subscription]:
        query = "SELECT * FROM webhooks WHERE workspace_id = ANY($1) ORDER BY id"
        return [self._open(row) for row in await self._pool.fetch(query, workspace_ids)]

    async def following(self, chain_id: int) -> list[tuple[Subscription, int]]:
        """The active webhooks of a chain, each with the first position that it is still owed."""
        rows = await self._pool.fetch(
            "SELECT w.*, coalesce(next_position, 0) AS mark"
            " FROM chains c JOIN webhooks w USING (workspace_id)"
            " LEFT JOIN webhook_marks m ON m.webhook_id = w.id AND m.chain_id = c.id"
            " WHERE c.id = $1 AND c.name_tag IS NOT NULL"
            " AND coalesce(w.chain_id, c.id) = c.id AND disabled_reason IS NULL",
            chain_id,
        )
        return [(self._open(row), row["mark"]) for row in rows]

    async def disable(self, webhook_id: int, reason: str) -> None:
        query = "UPDATE webhooks SET disabled_reason = $2 WHERE id = $1"
        await self._pool.execute(query, webhook_id, reason)

    async def delete(self, webhook_id: int, caller: Caller) -> None:
        async with outbox.acting(self._pool, caller.actor) as db:
            await db.execute("DELETE FROM webhooks WHERE id = $1", webhook_id)

    def _open(self, row: Any) -> Subscription:
        plain = self._key.open(row["sealed"], row["uuid"].encode())
        return Subscription(
            row["id"],
            row["workspace_id"],
            row["chain_id"],
            msgspec.json.decode(plain, type=Target),
            row["disabled_reason"],
            clock.from_datetime(row["created_at"]),
        )
