"""Users and their passwords."""

import asyncio
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import asyncpg
import msgspec
from nacl import pwhash
from nacl.exceptions import InvalidkeyError

from ian_common import clock
from ian_common.database import Database
from ian_common.errors import Conflict
from ian_common.ids import new_uuid
from ian_common.sealing import Key

# Each hash takes 64 MiB and a core, so a flood of logins must wait its turn.
_hashing = ThreadPoolExecutor(max_workers=2, thread_name_prefix="argon2")


class Profile(msgspec.Struct, frozen=True, omit_defaults=True):
    email: str
    display_name: str
    openai_api_key: str | None = None


class User(msgspec.Struct, frozen=True):
    id: int
    uuid: str
    profile: Profile
    password_hash: str | None
    session_epoch: int
    is_owner: bool
    created_at: int


class Users:
    def __init__(self, db: Database, key: Key) -> None:
        self._db = db
        self._key = key

    async def create(self, profile: Profile, password_hash: str | None, is_owner: bool) -> User:
        uuid = new_uuid()
        user = await self._one(
            "INSERT INTO users (uuid, email_tag, sealed_profile, password_hash, is_owner)"
            " VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING RETURNING *",
            uuid,
            self.email_tag(profile.email),
            self._seal(uuid, profile),
            password_hash,
            is_owner,
        )
        if user is None:
            raise _email_taken()
        return user

    async def get(self, user_id: int) -> User | None:
        return await self._one("SELECT * FROM users WHERE id = $1", user_id)

    async def several(self, user_ids: Collection[int]) -> dict[int, User]:
        rows = await self._db.fetch("SELECT * FROM users WHERE id = ANY($1)", list(user_ids))
        return {row["id"]: self._open(row) for row in rows}

    async def by_email(self, email: str) -> User | None:
        return await self._one("SELECT * FROM users WHERE email_tag = $1", self.email_tag(email))

    async def owner(self) -> User | None:
        return await self._one("SELECT * FROM users WHERE is_owner")

    async def change_profile(self, user_id: int, **changes: str | None) -> User:
        """Call it in a transaction."""
        user = await self._one("SELECT * FROM users WHERE id = $1 FOR NO KEY UPDATE", user_id)
        assert user is not None
        profile = msgspec.structs.replace(user.profile, **changes)
        try:
            await self._db.execute(
                "UPDATE users SET email_tag = $2, sealed_profile = $3 WHERE id = $1",
                user.id,
                self.email_tag(profile.email),
                self._seal(user.uuid, profile),
            )
        except asyncpg.UniqueViolationError:
            raise _email_taken() from None
        return msgspec.structs.replace(user, profile=profile)

    async def set_password(self, user_id: int, password_hash: str) -> None:
        """Also ends the user's sessions."""
        await self._db.execute(
            "UPDATE users SET password_hash = $2, session_epoch = session_epoch + 1 WHERE id = $1",
            user_id,
            password_hash,
        )

    def email_tag(self, email: str) -> bytes:
        return self._key.tag("email", email.casefold())

    def _seal(self, uuid: str, profile: Profile) -> bytes:
        return self._key.seal(msgspec.json.encode(profile), uuid.encode())

    async def _one(self, query: str, *arguments: Any) -> User | None:
        row = await self._db.fetchrow(query, *arguments)
        return None if row is None else self._open(row)

    def _open(self, row: asyncpg.Record) -> User:
        profile = self._key.open(row["sealed_profile"], row["uuid"].encode())
        return User(
            row["id"],
            row["uuid"],
            msgspec.json.decode(profile, type=Profile),
            row["password_hash"],
            row["session_epoch"],
            row["is_owner"],
            clock.from_datetime(row["created_at"]),
        )


def _email_taken() -> Conflict:
    return Conflict("This email already has an account.", code="email_taken", field="email")


async def hash_password(password: str) -> str:
    loop = asyncio.get_running_loop()
    return (await loop.run_in_executor(_hashing, pwhash.argon2id.str, password.encode())).decode()


async def password_matches(user: User | None, password: str) -> bool:
    """Takes as long for an unknown user as for a known one."""
    stored = user.password_hash if user else None

    def check() -> bool:
        try:
            pwhash.argon2id.verify(stored.encode() if stored else _decoy(), password.encode())
        except InvalidkeyError:
            return False
        return stored is not None

    return await asyncio.get_running_loop().run_in_executor(_hashing, check)


@cache
def _decoy() -> bytes:
    return pwhash.argon2id.str(b"")
