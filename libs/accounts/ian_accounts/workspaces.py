"""Workspaces, which own chains, and their members."""

import msgspec

from ian_accounts.access import Grant, Tier
from ian_common.database import Database
from ian_common.ids import new_uuid
from ian_common.sealing import Key


class WorkspaceProfile(msgspec.Struct, frozen=True):
    workspace_key: str
    display_name: str
    description: str = ""


class Workspaces:
    def __init__(self, db: Database, key: Key) -> None:
        self._db = db
        self._key = key

    async def create(self, owner_id: int, profile: WorkspaceProfile) -> int:
        uuid = new_uuid()
        workspace_id: int = await self._db.fetchval(
            "WITH created AS ("
            "    INSERT INTO workspaces (uuid, owner_id, key_tag, sealed_profile)"
            "    VALUES ($1, $2, $3, $4) RETURNING id"
            ") INSERT INTO members SELECT $2, id, 'admin' FROM created RETURNING workspace_id",
            uuid,
            owner_id,
            self._key.tag("workspace", profile.workspace_key),
            self._key.seal(msgspec.json.encode(profile), uuid.encode()),
        )
        return workspace_id

    async def grants(self, user_id: int) -> list[Grant]:
        """The workspaces that a user is a member of, their own first."""
        rows = await self._db.fetch(
            "SELECT id, uuid, sealed_profile, tier"
            " FROM members JOIN workspaces ON id = workspace_id"
            " WHERE user_id = $1 ORDER BY owner_id <> $1, id",
            user_id,
        )
        return [
            Grant(workspace_id, uuid, self._open(uuid, sealed).workspace_key, Tier[tier])
            for workspace_id, uuid, sealed, tier in rows
        ]

    def _open(self, uuid: str, sealed: bytes) -> WorkspaceProfile:
        return msgspec.json.decode(self._key.open(sealed, uuid.encode()), type=WorkspaceProfile)
