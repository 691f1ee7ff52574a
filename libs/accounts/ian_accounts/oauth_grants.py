"""An OAuth grant is a chain key whose secret nobody has. Its tokens name it by id."""

from typing import ClassVar

from ian_accounts.sealed_tokens import SealedToken
from ian_common.database import Database


class AccessToken(SealedToken, frozen=True):
    prefix: ClassVar[str] = "iao_"

    key_id: int
    client_tag: bytes
    client_name: str


class OAuthGrants:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def add(self, key_id: int, consent: str) -> None:
        """Raises `UniqueViolationError` if this consent has been used."""
        await self._db.execute("INSERT INTO oauth_grants VALUES ($1, $2)", key_id, consent)

    async def key_of(self, consent: str) -> int | None:
        query = "SELECT key_id FROM oauth_grants WHERE consent = $1"
        key_id: int | None = await self._db.fetchval(query, consent)
        return key_id

    async def spend(self, key_id: int, generation: int) -> bool:
        """False if the refresh token was spent already, or the key is revoked.

        A token is ahead of the table after a restore. Accepting it spends all those before it.
        """
        spent = await self._db.fetchval(
            "UPDATE oauth_grants SET generation = $2::bigint + 1 FROM api_keys"
            " WHERE key_id = $1 AND generation <= $2 AND id = key_id AND revoked_at IS NULL"
            " RETURNING true",
            key_id,
            generation,
        )
        return bool(spent)
