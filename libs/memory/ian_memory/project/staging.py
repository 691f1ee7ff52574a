"""Where staged writes wait. Each key's are numbered in the order in which they were stored."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import asyncpg
import msgspec
from msgspec.structs import replace

from ian_common.log.reader import ChainLog
from ian_memory.project.changes import Change

_changes: "msgspec.json.Decoder[Change]" = msgspec.json.Decoder(Change)


class Receipt(NamedTuple):
    """What answers a retry. It lives among the writer's receipts, and expires as they do."""

    fingerprint: str
    uuid: str
    """Of the write's subject."""


@dataclass(frozen=True)
class Stage:
    log: ChainLog
    actor: str

    async def writes(self) -> list[Change]:
        return [self.open(*each) for each in await self.sealed()]

    async def sealed(self) -> list[tuple[int, bytes]]:
        """Each write under its number. Some may have been flushed: only the log says which."""
        rows = await self.log.db.fetch(
            "SELECT id, sealed FROM staged_writes WHERE chain_id = $1 AND actor = $2 ORDER BY id",
            self.log.chain_id,
            self.actor,
        )
        return [(row[0], row[1]) for row in rows]

    def open(self, staged_id: int, sealed: bytes) -> Change:
        change = _changes.decode(self.log.key.open(sealed, self._context))
        return replace(change, staged_id=staged_id)

    async def add(
        self, change: Change, flushed_through: int, key: str, receipt: Receipt
    ) -> int | None:
        """Its number. None, with nothing stored, if the idempotency key has a receipt already."""
        tag = self._receipt_tag(key)
        try:
            # The counter's row lock makes numbers visible in order, so a flush can never skip one.
            staged_id: int = await self.log.db.fetchval(
                "WITH noted AS (INSERT INTO receipts VALUES ($1, $5, $6)), counted AS ("
                "  INSERT INTO stages VALUES ($1, $2, $3::bigint + 1) ON CONFLICT (chain_id, actor)"
                "  DO UPDATE SET last_id = greatest(stages.last_id, $3) + 1 RETURNING last_id)"
                " INSERT INTO staged_writes SELECT $1, $2, last_id, $4 FROM counted RETURNING id",
                self.log.chain_id,
                self.actor,
                flushed_through,
                self.log.key.seal(msgspec.json.encode(change), self._context),
                tag,
                self.log.key.seal(msgspec.json.encode(receipt), tag),
            )
        except asyncpg.UniqueViolationError as error:
            if error.table_name != "receipts":
                raise
            return None
        return staged_id

    async def receipt(self, key: str) -> Receipt | None:
        tag = self._receipt_tag(key)
        query = "SELECT sealed FROM receipts WHERE chain_id = $1 AND key_tag = $2"
        sealed = await self.log.db.fetchval(query, self.log.chain_id, tag)
        return msgspec.json.decode(self.log.key.open(sealed, tag), type=Receipt) if sealed else None

    async def remove(self, ids: Sequence[int] = (), through: int = 0) -> None:
        await self.log.db.execute(
            "DELETE FROM staged_writes"
            " WHERE chain_id = $1 AND actor = $2 AND (id = ANY($3) OR id <= $4)",
            self.log.chain_id,
            self.actor,
            ids,
            through,
        )

    def _receipt_tag(self, key: str) -> bytes:
        return self.log.key.tag("staging receipt", f"{self.actor} {key}")

    @property
    def _context(self) -> bytes:
        return f"staged write of {self.actor}".encode()


async def every_stage(log: ChainLog) -> AsyncIterator[Stage]:
    query = "SELECT DISTINCT actor FROM staged_writes WHERE chain_id = $1"
    for (actor,) in await log.db.fetch(query, log.chain_id):
        yield Stage(log, actor)
