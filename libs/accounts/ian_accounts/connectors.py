"""Connectors: the chains, tools, defaults and instructions that go with one agent's key."""

from typing import Any, NamedTuple

import msgspec

from ian_accounts.access import Tier
from ian_common import clock
from ian_common.database import Database
from ian_common.sealing import Key


class ConnectorProfile(msgspec.Struct, frozen=True):
    """A copy of its preset, so that an upgrade never widens a connector."""

    connector_key: str
    connector_type: str
    display_name: str
    tier: Tier
    default_chain_key: str
    agent_id: str
    chain_ids: tuple[int, ...]
    tools: tuple[str, ...] | None
    identity: str
    instructions: str


class Connector(NamedTuple):
    id: int
    workspace_id: int
    profile: ConnectorProfile
    created_at: int


class Connectors:
    def __init__(self, db: Database, key: Key) -> None:
        self._db = db
        self._key = key

    async def create(self, workspace_id: int, profile: ConnectorProfile) -> Connector:
        key_tag = self._tag(profile.connector_key)
        (created,) = await self._fetch(
            "INSERT INTO connectors (workspace_id, key_tag, sealed_profile) VALUES ($1, $2, $3)"
            " RETURNING *",
            workspace_id,
            key_tag,
            self._key.seal(msgspec.json.encode(profile), key_tag),
        )
        return created

    async def get(self, connector_id: int) -> Connector | None:
        found = await self._fetch("SELECT * FROM connectors WHERE id = $1", connector_id)
        return found[0] if found else None

    async def within(self, workspace_ids: list[int], key: str | None = None) -> list[Connector]:
        return await self._fetch(
            "SELECT * FROM connectors WHERE workspace_id = ANY($1)"
            " AND ($2::bytea IS NULL OR key_tag = $2) ORDER BY id",
            workspace_ids,
            None if key is None else self._tag(key),
        )

    async def delete(self, connector_id: int) -> None:
        """Its keys go with it."""
        await self._db.execute("DELETE FROM connectors WHERE id = $1", connector_id)

    def _tag(self, connector_key: str) -> bytes:
        return self._key.tag("connector", connector_key)

    async def _fetch(self, query: str, *arguments: Any) -> list[Connector]:
        return [
            Connector(
                row["id"],
                row["workspace_id"],
                msgspec.json.decode(
                    self._key.open(row["sealed_profile"], row["key_tag"]), type=ConnectorProfile
                ),
                clock.from_datetime(row["created_at"]),
            )
            for row in await self._db.fetch(query, *arguments)
        ]
