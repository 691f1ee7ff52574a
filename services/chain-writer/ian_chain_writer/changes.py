"""What one transaction adds to the log."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ian_chain_writer.offsets import OffsetMove
from ian_chain_writer.receipts import ReceiptRow
from ian_common.database import Database
from ian_common.log.rows import EventRow, RecordRow


class HeadMove(NamedTuple):
    chain_id: int
    old_size: int
    new_size: int
    erasures: int


@dataclass
class Changes:
    heads: list[HeadMove] = field(default_factory=list)
    offsets: list[OffsetMove] = field(default_factory=list)
    appended: list[EventRow] = field(default_factory=list)
    erased: list[EventRow] = field(default_factory=list)
    records: list[RecordRow] = field(default_factory=list)
    receipts: list[ReceiptRow] = field(default_factory=list)

    async def commit(self, db: Database) -> None:
        """Fails, changing nothing, if a chain or a partition has moved since it was read."""
        await db.execute(
            "SELECT commit_batch($1, $2, $3, $4, $5, $6)",
            self.heads,
            self.offsets,
            self.appended,
            self.erased,
            self.records,
            self.receipts,
        )
