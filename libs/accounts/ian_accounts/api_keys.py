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


class Scope(NamedTuple):
    reach: Reach = Reach.account
    tier: Tier = Tier.admin
    workspace_id: int | None = None
    chain_id: int | None = None


class ApiKey(msgspec.Struct, frozen=True):
    id: int
    user_id: int
    name: str
    prefix: str
    scope: Scope
    created_at: int


def new_secret() -> str:
    return PREFIX + secrets.token_hex(32)


class ApiKeys:
    def __init__(self, db: Database, key: Key) -> None:
        self._db = db
        self._key = key

    async def add(self, secret: str, user_id: int, name: str, scope: Scope) -> ApiKey:
        secret_tag = self._key.tag("api key", secret)
        (added,) = await self._fetch(
            "INSERT INTO api_keys"
            " (user_id, secret_tag, prefix, sealed_name, reach, tier, workspace_id, chain_id)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING *",
            user_id,
            secret_tag,
            secret[:_SHOWN_CHARACTERS],
            self._key.seal(name.encode(), secret_tag),
            scope.reach.name,
            scope.tier.name,
            scope.workspace_id,
            scope.chain_id,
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

    async def of_user(self, user_id: int) -> list[ApiKey]:
        return await self._fetch(
            "SELECT * FROM api_keys WHERE user_id = $1 AND revoked_at IS NULL ORDER BY id", user_id
        )

    async def revoke(self, user_id: int, key_id: int) -> bool:
        revoked = await self._db.fetchval(
            "UPDATE api_keys SET revoked_at = now()"
            " WHERE user_id = $1 AND id = $2 AND revoked_at IS NULL RETURNING true",
            user_id,
            key_id,
        )
        return bool(revoked)

    async def _fetch(self, query: str, *arguments: Any) -> list[ApiKey]:
        return [
            ApiKey(
                row["id"],
                row["user_id"],
                self._key.open(row["sealed_name"], row["secret_tag"]).decode(),
                row["prefix"],
                Scope(Reach[row["reach"]], Tier[row["tier"]], row["workspace_id"], row["chain_id"]),
                clock.from_datetime(row["created_at"]),
            )
            for row in await self._db.fetch(query, *arguments)
        ]
