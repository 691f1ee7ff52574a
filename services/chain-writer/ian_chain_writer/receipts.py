"""Remembers each command's result under its idempotency key, so that a retry changes nothing."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

import msgspec

from ian_common.bus.port import Outcome, Refused, Request
from ian_common.database import Database
from ian_common.errors import Conflict
from ian_common.log.reader import ChainLog

# Long enough for a client that was offline over a weekend.
LIFETIME = timedelta(days=7)


class Receipt(NamedTuple):
    fingerprint: bytes
    result: bytes
    """Empty for a refusal, whose message is not kept."""

    def answer(self, request: Request) -> Outcome | None:
        if not self.result:
            refused = Conflict(
                "The first request under this idempotency_key was refused, and saved nothing. "
                "Send it again without the key.",
                code="refused_before",
                field="idempotency_key",
            )
            return None if request.key_is_new else Refused.of(refused)
        if request.fingerprint == self.fingerprint:
            return self.result
        conflict = Conflict(
            "This idempotency_key was used for a different request. Use a new key for each write.",
            code="idempotency_conflict",
            field="idempotency_key",
        )
        return Refused.of(conflict)


class ReceiptRow(NamedTuple):
    chain_id: int
    key_tag: bytes
    sealed: bytes


def refusal_key(request: Request) -> str:
    """Where the refusal of this very message is noted, in case Kafka took it twice.

    A new key is not looked up, so its refusal goes where a second copy's receipt would collide.
    A client's own key must stay free for another try.
    """
    if request.key_is_new:
        return request.idempotency_key
    return f"refused:{request.id}:{request.deadline}:{request.idempotency_key}"


def seal(log: ChainLog, idempotency_key: str, receipt: Receipt) -> ReceiptRow:
    key_tag = log.key.tag("receipt", idempotency_key)
    return ReceiptRow(log.chain_id, key_tag, log.key.seal(msgspec.msgpack.encode(receipt), key_tag))


async def find(log: ChainLog, idempotency_keys: Iterable[str]) -> dict[str, Receipt]:
    keys = {log.key.tag("receipt", key): key for key in idempotency_keys}
    if not keys:
        return {}
    rows = await log.db.fetch(
        "SELECT key_tag, sealed FROM receipts WHERE chain_id = $1 AND key_tag = ANY($2)",
        log.chain_id,
        list(keys),
    )
    return {
        keys[key_tag]: msgspec.msgpack.decode(log.key.open(sealed, key_tag), type=Receipt)
        for key_tag, sealed in rows
    }


async def clear_old(db: Database) -> None:
    await db.execute("DELETE FROM receipts WHERE created_at < now() - $1::interval", LIFETIME)
