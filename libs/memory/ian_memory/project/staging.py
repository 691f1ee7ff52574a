"""Where staged writes wait. Each key's are numbered in the order in which they were stored."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from ian_common.log.reader import ChainLog
from ian_memory.project.changes import Change

_changes: "msgspec.json.Decoder[Change]" = msgspec.json.Decoder(Change)


@dataclass(frozen=True)
class Stage:
    log: ChainLog
    actor: str

    async def writes(self) -> list[Change]:
        """Some may have been flushed already: only the log says which."""
        rows = await self.log.db.fetch(
            "SELECT id, sealed FROM staged_writes WHERE chain_id = $1 AND actor = $2 ORDER BY id",
            self.log.chain_id,
            self.actor,
        )
        return [
            replace(_changes.decode(self.log.key.open(sealed, self._context)), staged_id=staged_id)
            for staged_id, sealed in rows
        ]

    async def add(self, change: Change, flushed_through: int) -> None:
        # The counter's row lock makes numbers visible in order, so a flush can never skip one.
        await self.log.db.execute(
            "WITH counted AS ("
            "  INSERT INTO stages VALUES ($1, $2, $3::bigint + 1) ON CONFLICT (chain_id, actor)"
            "  DO UPDATE SET last_id = greatest(stages.last_id, $3) + 1 RETURNING last_id)"
            " INSERT INTO staged_writes SELECT $1, $2, last_id, $4 FROM counted",
            self.log.chain_id,
            self.actor,
            flushed_through,
            self.log.key.seal(msgspec.json.encode(change), self._context),
        )

    async def remove(self, ids: Sequence[int] = (), through: int = 0) -> None:
        await self.log.db.execute(
            "DELETE FROM staged_writes"
            " WHERE chain_id = $1 AND actor = $2 AND (id = ANY($3) OR id <= $4)",
            self.log.chain_id,
            self.actor,
            ids,
            through,
        )

    @property
    def _context(self) -> bytes:
        return f"staged write of {self.actor}".encode()


async def every_stage(log: ChainLog) -> AsyncIterator[Stage]:
    query = "SELECT DISTINCT actor FROM staged_writes WHERE chain_id = $1"
    for (actor,) in await log.db.fetch(query, log.chain_id):
        yield Stage(log, actor)
