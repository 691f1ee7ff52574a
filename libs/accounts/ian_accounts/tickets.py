"""Invitations and password resets: secrets that an admin hands to someone, good for one use."""

import secrets
from typing import Any, NamedTuple, TypeAlias

import msgspec

from ian_accounts.access import Tier
from ian_common import clock
from ian_common.database import Database
from ian_common.errors import NotFound
from ian_common.sealing import Key


class Invitation(msgspec.Struct, frozen=True, tag=True):
    email: str
    tier: Tier


class PasswordReset(msgspec.Struct, frozen=True, tag=True):
    user_id: int
    session_epoch: int
    """A change of password raises it, which voids the resets made before."""


Purpose: TypeAlias = Invitation | PasswordReset

_LIFETIMES = {Invitation: 7 * clock.DAY, PasswordReset: clock.DAY}
_decode_purpose = msgspec.json.Decoder(Purpose).decode
# A ticket is worth no more than its issuer's present rights.
_VALID = (
    "expires_at > now() AND (issuer_id, workspace_id) IN"
    " (SELECT user_id, workspace_id FROM members WHERE tier = 'admin')"
)


class Ticket(NamedTuple):
    id: int
    workspace_id: int
    issuer_id: int
    purpose: Purpose
    expires_at: int


class Tickets:
    def __init__(self, db: Database, key: Key) -> None:
        self._db = db
        self._key = key

    async def issue(
        self, workspace_id: int, issuer_id: int, purpose: Purpose
    ) -> tuple[Ticket, str]:
        """A ticket and its token."""
        await self._db.execute("DELETE FROM tickets WHERE expires_at <= now()")
        token = secrets.token_hex(32)
        token_tag = self._key.tag("ticket", token)
        (ticket,) = await self._fetch(
            "INSERT INTO tickets (workspace_id, issuer_id, token_tag, sealed_purpose, expires_at)"
            " VALUES ($1, $2, $3, $4, $5) RETURNING *",
            workspace_id,
            issuer_id,
            token_tag,
            self._key.seal(msgspec.json.encode(purpose), token_tag),
            clock.to_datetime(clock.now() + _LIFETIMES[type(purpose)]),
        )
        return ticket, token

    async def of(self, workspace_id: int) -> list[Ticket]:
        query = f"SELECT * FROM tickets WHERE workspace_id = $1 AND {_VALID} ORDER BY id"
        return await self._fetch(query, workspace_id)

    async def find(self, token: str) -> Ticket:
        query = f"SELECT * FROM tickets WHERE token_tag = $1 AND {_VALID}"
        for ticket in await self._fetch(query, self._key.tag("ticket", token)):
            return ticket
        raise no_such_ticket()

    async def spend(self, ticket: Ticket) -> None:
        """Of two transactions that spend one ticket, the second is refused."""
        query = f"DELETE FROM tickets WHERE id = $1 AND {_VALID} RETURNING true"
        if not await self._db.fetchval(query, ticket.id):
            raise no_such_ticket()

    async def _fetch(self, query: str, *arguments: Any) -> list[Ticket]:
        return [
            Ticket(
                row["id"],
                row["workspace_id"],
                row["issuer_id"],
                _decode_purpose(self._key.open(row["sealed_purpose"], row["token_tag"])),
                clock.from_datetime(row["expires_at"]),
            )
            for row in await self._db.fetch(query, *arguments)
        ]


def no_such_ticket() -> NotFound:
    return NotFound(
        "This token is unknown, used, withdrawn or expired. Ask an admin for a new one.",
        code="token_not_found",
        field="token",
    )
