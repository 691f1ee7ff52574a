"""API keys. Only a keyed hash of each is stored."""

import secrets
from typing import Any, NamedTuple

import msgspec

from ian_accounts.access import Reach, Tier
from ian_common import clock
from ian_common.database import Database
from ian_common.sealing import Key

PREFIX = "iak_"
_SHOWN_CHARACTERS = 12
_IN_WORKSPACE = "(workspace_id = $1 OR chain_id IN (SELECT id FROM chains WHERE workspace_id = $1))"


class Scope(NamedTuple):
    reach: Reach = Reach.account
    tier: Tier = Tier.admin
    workspace_id: int | None = None
    chain_id: int | None = None
    connector_id: int | None = None


class ApiKey(msgspec.Struct, frozen=True):
    id: int
    user_id: int
    name: str
    prefix: str
    scope: Scope
    created_at: int


class Which(NamedTuple):
    """A choice of keys."""

    condition: str
    arguments: tuple[int | str, ...]

    def where(self, **columns: int | str) -> "Which":
        numbered = enumerate(columns, start=len(self.arguments) + 1)
        conditions = [self.condition, *(f"{name} = ${number}" for number, name in numbered)]
        return Which(" AND ".join(conditions), (*self.arguments, *columns.values()))


def keys_with(**columns: int | str) -> Which:
    return Which("true", ()).where(**columns)


def own_keys_of(chain_id: int) -> Which:
    """A chain's keys, less the OAuth grants to it."""
    granted = "SELECT FROM oauth_grants WHERE key_id = id"
    return Which(f"chain_id = $1 AND NOT EXISTS ({granted})", (chain_id,))


def keys_within(workspace_id: int) -> Which:
    """Those to the workspace, and to its chains and connectors."""
    return Which(_IN_WORKSPACE, (workspace_id,))


def keys_of_outsiders(chain_id: int) -> Which:
    """Those to a chain whose holders are not members of its workspace."""
    members = "SELECT user_id FROM members JOIN chains USING (workspace_id) WHERE chains.id = $1"
    return Which(f"chain_id = $1 AND user_id NOT IN ({members})", (chain_id,))


def new_secret() -> str:
    return PREFIX + secrets.token_hex(32)


class ApiKeys:
    def __init__(self, db: Database, key: Key) -> None:
        self._db = db
        self._key = key

    async def issue(self, user_id: int, name: str, scope: Scope) -> tuple[ApiKey, str]:
        """A new key and its secret."""
        secret = new_secret()
        return await self.add(secret, user_id, name, scope), secret

    async def add(self, secret: str, user_id: int, name: str, scope: Scope) -> ApiKey:
        secret_tag = self._key.tag("api key", secret)
        (added,) = await self._fetch(
            "INSERT INTO api_keys (user_id, secret_tag, prefix, sealed_name,"
            " reach, tier, workspace_id, chain_id, connector_id)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING *",
            user_id,
            secret_tag,
            secret[:_SHOWN_CHARACTERS],
            self._key.seal(name.encode(), secret_tag),
            scope.reach.name,
            scope.tier.name,
            scope.workspace_id,
            scope.chain_id,
            scope.connector_id,
        )
        return added

    async def by_secret(self, secret: str) -> ApiKey | None:
        found = await self._fetch(
            "SELECT * FROM api_keys WHERE secret_tag = $1 AND revoked_at IS NULL",
            self._key.tag("api key", secret),
        )
        return found[0] if found else None

    async def was_ever_issued(self, secret: str) -> bool:
        query = "SELECT true FROM api_keys WHERE secret_tag = $1"
        return bool(await self._db.fetchval(query, self._key.tag("api key", secret)))

    async def live(self, which: Which) -> list[ApiKey]:
        """Oldest first."""
        return await self._fetch(
            f"SELECT * FROM api_keys WHERE {which.condition} AND revoked_at IS NULL ORDER BY id",
            *which.arguments,
        )

    async def revoke(self, which: Which) -> list[ApiKey]:
        return await self._fetch(
            f"UPDATE api_keys SET revoked_at = now() WHERE {which.condition}"
            " AND revoked_at IS NULL RETURNING *",
            *which.arguments,
        )

    async def _fetch(self, query: str, *arguments: Any) -> list[ApiKey]:
        return [
            ApiKey(
                row["id"],
                row["user_id"],
                self._key.open(row["sealed_name"], row["secret_tag"]).decode(),
                row["prefix"],
                Scope(
                    Reach[row["reach"]],
                    Tier[row["tier"]],
                    row["workspace_id"],
                    row["chain_id"],
                    row["connector_id"],
                ),
                clock.from_datetime(row["created_at"]),
            )
            for row in await self._db.fetch(query, *arguments)
        ]
