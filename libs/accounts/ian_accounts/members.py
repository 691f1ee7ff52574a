"""Who belongs to a workspace, and at which tier."""

from ian_accounts.access import Tier
from ian_common.database import Database
from ian_common.errors import Conflict


class Members:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def of(self, workspace_id: int) -> dict[int, Tier]:
        """By user id."""
        query = "SELECT user_id, tier FROM members WHERE workspace_id = $1 ORDER BY user_id"
        return {user_id: Tier[tier] for user_id, tier in await self._db.fetch(query, workspace_id)}

    async def add(self, workspace_id: int, user_id: int, tier: Tier) -> None:
        added = await self._db.fetchval(
            "INSERT INTO members VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING true",
            user_id,
            workspace_id,
            tier.name,
        )
        if not added:
            raise Conflict("This account is already a member.", code="already_member")

    async def set_tier(self, workspace_id: int, user_id: int, tier: Tier) -> None:
        query = "UPDATE members SET tier = $3 WHERE workspace_id = $1 AND user_id = $2"
        await self._db.execute(query, workspace_id, user_id, tier.name)

    async def remove(self, workspace_id: int, user_id: int) -> None:
        query = "DELETE FROM members WHERE workspace_id = $1 AND user_id = $2"
        await self._db.execute(query, workspace_id, user_id)
