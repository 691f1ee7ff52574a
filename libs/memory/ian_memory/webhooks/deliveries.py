"""The queue of deliveries, which is also their log."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple, TypeAlias

from ian_common.database import Connection
from ian_common.platform import Platform

DeliveryStatus: TypeAlias = Literal["pending", "delivered", "failed", "cancelled"]

CHANNEL = "deliveries_due"
"""Notified whenever a delivery is queued."""
_KEPT = timedelta(days=30)
_SEALED_EVENT = b"webhook event"
_NAME_BLOCK = 64


class Owed(NamedTuple):
    webhook_id: int
    position: int
    event: str


class Delivery(NamedTuple):
    id: int
    uuid: str
    webhook_id: int
    chain_id: int
    position: int
    event: str
    status: DeliveryStatus
    attempts: int
    due_at: datetime | None
    attempted_at: datetime | None
    response_status: int | None
    error: str | None
    created_at: datetime


class Outcome(NamedTuple):
    status: DeliveryStatus
    response_status: int | None = None
    error: str | None = None
    retry_in: timedelta | None = None


class Deliveries:
    def __init__(self, platform: Platform) -> None:
        self._pool = platform.pool
        self._key = platform.keyring.server

    async def enqueue(self, db: Connection, chain_id: int, owed: Sequence[Owed]) -> None:
        """Part of the caller's transaction. What is owed to a deleted webhook is dropped."""
        if not owed:
            return
        webhook_ids, positions, events = zip(*owed, strict=True)
        await db.execute(
            "INSERT INTO webhook_deliveries (webhook_id, chain_id, position, sealed_event)"
            " SELECT id, $1, position, event"
            " FROM unnest($2::bigint[], $3::bigint[], $4::bytea[]) AS owed (id, position, event)"
            " JOIN webhooks USING (id) ORDER BY position FOR KEY SHARE OF webhooks",
            chain_id,
            webhook_ids,
            positions,
            # Padded, because the length of a name would give away a thought's type.
            [self._key.seal(event.ljust(_NAME_BLOCK).encode(), _SEALED_EVENT) for event in events],
        )
        await db.execute(f"NOTIFY {CHANNEL}")

    async def waits(self) -> dict[int, timedelta]:
        """For each webhook with a pending delivery, how long until its first is due."""
        rows = await self._pool.fetch(
            "SELECT w.id, due_at - now() FROM webhooks w, LATERAL ("
            "    SELECT due_at FROM webhook_deliveries"
            "    WHERE webhook_id = w.id AND due_at IS NOT NULL ORDER BY due_at LIMIT 1"
            ") AS first"
        )
        return {row[0]: row[1] for row in rows}

    async def claim(self, webhook_id: int, lease: timedelta) -> Delivery | None:
        """The delivery that has been due longest. Unless settled, it is due again after `lease`."""
        row = await self._pool.fetchrow(
            "UPDATE webhook_deliveries SET due_at = now() + $2 WHERE id = ("
            "    SELECT id FROM webhook_deliveries WHERE webhook_id = $1 AND due_at <= now()"
            "    ORDER BY due_at, id LIMIT 1 FOR UPDATE SKIP LOCKED"
            ") RETURNING *",
            webhook_id,
            lease,
        )
        return self._open(row) if row else None

    async def settle(self, claimed: Delivery, outcome: Outcome) -> None:
        """Does nothing if the delivery has since been claimed again, or queued again."""
        await self._pool.execute(
            "UPDATE webhook_deliveries SET status = $3, response_status = $4, error = $5,"
            " due_at = now() + $6, attempted_at = now(),"
            " attempts = attempts + ($3 <> 'cancelled')::int WHERE id = $1 AND due_at = $2",
            claimed.id,
            claimed.due_at,
            *outcome,
        )

    async def requeue(self, webhook_id: int, delivery_id: int) -> Delivery | None:
        """Make it due now, with all its retries ahead of it."""
        row = await self._pool.fetchrow(
            "UPDATE webhook_deliveries SET status = 'pending', attempts = 0, due_at = now()"
            f" WHERE webhook_id = $1 AND id = $2 RETURNING *, pg_notify('{CHANNEL}', '')",
            webhook_id,
            delivery_id,
        )
        return self._open(row) if row else None

    async def page(
        self, webhook_id: int, status: DeliveryStatus | None, limit: int, offset: int
    ) -> list[Delivery]:
        """Newest first."""
        rows = await self._pool.fetch(
            "SELECT * FROM webhook_deliveries WHERE webhook_id = $1"
            " AND status = coalesce($2, status) ORDER BY id DESC LIMIT $3 OFFSET $4",
            webhook_id,
            status,
            limit,
            offset,
        )
        return [self._open(row) for row in rows]

    async def prune(self) -> None:
        await self._pool.execute(
            "DELETE FROM webhook_deliveries"
            " WHERE due_at IS NULL AND attempted_at < now() - $1::interval",
            _KEPT,
        )

    def _open(self, row: Any) -> Delivery:
        event = self._key.open(row["sealed_event"], _SEALED_EVENT).decode().rstrip()
        return Delivery._make(event if name == "event" else row[name] for name in Delivery._fields)
