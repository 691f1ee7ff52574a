"""Workspaces, which own chains, connectors and a team."""

from typing import Any, NamedTuple

import asyncpg
import msgspec

from ian_accounts.access import Grant, Tier
from ian_accounts.plans import DEFAULT_NAME, Plan, decode_plan
from ian_common import clock
from ian_common.database import Database
from ian_common.errors import Conflict, NotFound
from ian_common.ids import new_uuid
from ian_common.sealing import Key

_WITH_PLANS = "workspaces JOIN plans ON name = plan"
_CHAINS = "FROM chains WHERE workspace_id = workspaces.id AND size > 0 AND name_tag IS NOT NULL"


class WorkspaceProfile(msgspec.Struct, frozen=True):
    workspace_key: str
    display_name: str
    description: str = ""


class Workspace(NamedTuple):
    id: int
    uuid: str
    owner_id: int
    profile: WorkspaceProfile
    plan: Plan
    created_at: int
    chains: int
    connectors: int
    members: int


class Workspaces:
    def __init__(self, db: Database, key: Key) -> None:
        self._db = db
        self._key = key

    async def create(
        self, owner_id: int, profile: WorkspaceProfile, plan: str = DEFAULT_NAME
    ) -> int:
        uuid = new_uuid()
        workspace_id: int | None = await self._db.fetchval(
            "WITH created AS ("
            "    INSERT INTO workspaces (uuid, owner_id, key_tag, sealed_profile, plan)"
            "    VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING RETURNING id"
            ") INSERT INTO members SELECT $2, id, 'admin' FROM created RETURNING workspace_id",
            uuid,
            owner_id,
            self._key.tag("workspace", profile.workspace_key),
            self._seal(uuid, profile),
            plan,
        )
        if workspace_id is None:
            raise Conflict(
                "You already have a workspace of this key. Use it, or choose another.",
                code="workspace_exists",
                field="workspace_key",
            )
        return workspace_id

    async def lock(self, workspace_id: int) -> None:
        query = "SELECT FROM workspaces WHERE id = $1 FOR NO KEY UPDATE"
        await self._db.execute(query, workspace_id)

    async def set_profile(self, workspace: Workspace, profile: WorkspaceProfile) -> None:
        sealed = self._seal(workspace.uuid, profile)
        query = "UPDATE workspaces SET sealed_profile = $2 WHERE id = $1"
        await self._db.execute(query, workspace.id, sealed)

    async def delete(self, workspace_id: int) -> None:
        """With its keys, connectors and team. Call it in a transaction."""
        await self._db.execute(
            "DELETE FROM chains WHERE workspace_id = $1 AND size = 0", workspace_id
        )
        try:
            await self._db.execute("DELETE FROM workspaces WHERE id = $1", workspace_id)
        except asyncpg.ForeignKeyViolationError:
            raise Conflict(
                "This workspace still has chains. Move or delete them first.",
                code="workspace_not_empty",
            ) from None

    async def get(self, workspace_id: int) -> Workspace:
        for workspace in await self._select("id = $1", workspace_id):
            return workspace
        raise NotFound("The workspace has been deleted.", code="workspace_not_found")

    async def several(self, workspace_ids: list[int]) -> list[Workspace]:
        return await self._select("id = ANY($1) ORDER BY array_position($1, id)", workspace_ids)

    async def page(self, limit: int, offset: int) -> list[Workspace]:
        """Of every account, oldest first."""
        return await self._select("true ORDER BY id LIMIT $1 OFFSET $2", limit, offset)

    async def grants(self, user_id: int) -> list[Grant]:
        """The workspaces that a user is a member of, their own first."""
        rows = await self._db.fetch(
            f"SELECT * FROM {_WITH_PLANS} JOIN members ON id = workspace_id"
            " WHERE user_id = $1 ORDER BY owner_id <> $1, id",
            user_id,
        )
        return [
            Grant(
                row["id"],
                row["uuid"],
                self._open(row).workspace_key,
                Tier[row["tier"]],
                row["owner_id"],
                decode_plan(row["definition"]),
            )
            for row in rows
        ]

    async def _select(self, condition: str, *arguments: Any) -> list[Workspace]:
        rows = await self._db.fetch(
            f"SELECT *, (SELECT count(*) {_CHAINS}) AS chains,"
            " (SELECT count(*) FROM connectors WHERE workspace_id = workspaces.id) AS connectors,"
            " (SELECT count(*) FROM members WHERE workspace_id = workspaces.id) AS members"
            f" FROM {_WITH_PLANS} WHERE {condition}",
            *arguments,
        )
        return [
            Workspace(
                row["id"],
                row["uuid"],
                row["owner_id"],
                self._open(row),
                decode_plan(row["definition"]),
                clock.from_datetime(row["created_at"]),
                row["chains"],
                row["connectors"],
                row["members"],
            )
            for row in rows
        ]

    def _seal(self, uuid: str, profile: WorkspaceProfile) -> bytes:
        return self._key.seal(msgspec.json.encode(profile), uuid.encode())

    def _open(self, row: asyncpg.Record) -> WorkspaceProfile:
        opened = self._key.open(row["sealed_profile"], row["uuid"].encode())
        return msgspec.json.decode(opened, type=WorkspaceProfile)
