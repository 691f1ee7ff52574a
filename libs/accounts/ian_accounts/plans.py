"""Plans: named sets of limits, which the operator defines and assigns to workspaces."""

import msgspec

from ian_common.database import Database
from ian_common.errors import Forbidden

DEFAULT_NAME = "default"


class Plan(msgspec.Struct, frozen=True, omit_defaults=True):
    """None sets no limit beyond the server's own."""

    name: str
    requests_per_minute: int | None = None
    workspaces: int | None = None
    chains: int | None = None
    connectors: int | None = None
    members: int | None = None
    thoughts_per_chain: int | None = None
    skills_per_chain: int | None = None
    thought_characters: int | None = None

    def allow(self, limit: str, wanted: int) -> None:
        """Refuse if `wanted` is more than the limit of that name."""
        allowed = getattr(self, limit)
        if allowed is not None and wanted > allowed:
            raise Forbidden(
                f"The {self.name} plan limits {limit} to {allowed}. "
                "The server's owner can assign another plan.",
                code="plan_limit",
                limit=limit,
                allowed=allowed,
            )


DEFAULT_PLAN = Plan(DEFAULT_NAME)
decode_plan = msgspec.json.Decoder(Plan).decode


class Plans:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def all(self) -> list[Plan]:
        rows = await self._db.fetch("SELECT definition FROM plans ORDER BY name")
        return [decode_plan(definition) for (definition,) in rows]

    async def default(self) -> Plan:
        query = "SELECT definition FROM plans WHERE name = $1"
        return decode_plan(await self._db.fetchval(query, DEFAULT_NAME))

    async def define(self, plan: Plan) -> None:
        await self._db.execute(
            "INSERT INTO plans VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET definition = $2",
            plan.name,
            msgspec.json.encode(plan).decode(),
        )

    async def delete(self, name: str) -> bool:
        """Its workspaces go back to the default plan."""
        return bool(await self._db.fetchval("DELETE FROM plans WHERE name = $1 RETURNING 1", name))

    async def assign(self, workspace_id: int, name: str) -> bool:
        """False if either does not exist."""
        assigned = await self._db.fetchval(
            "UPDATE workspaces SET plan = name FROM plans WHERE id = $1 AND name = $2 RETURNING 1",
            workspace_id,
            name,
        )
        return bool(assigned)
