"""Reads one chain's log."""

from collections.abc import AsyncIterator, Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

import asyncpg

from ian_common.database import Connection, Database
from ian_common.errors import NotFound
from ian_common.keyring import Keyring
from ian_common.log.events import Event, descendants, kind_of
from ian_common.log.rows import EventRow, open_record, record_address
from ian_common.log.state import R, Record, Slot, fold
from ian_common.pacing import paced
from ian_common.sealing import Key

S = TypeVar("S")

# Enough to make the query's own cost small.
PAGE = 400
FORGET_SECONDS = 10
"""How long a process may go on holding the key and the text of a deleted chain."""
_SELECT = "SELECT chain_id, position, kind, subject, prev_leaf, leaf, sealed FROM events"


class Head(NamedTuple):
    size: int
    erasures: int
    """How many payloads have been erased. When it changes, anything read earlier is suspect."""


class ChainGone(NotFound):
    def __init__(self) -> None:
        super().__init__("The chain has been deleted.", code="chain_not_found")


async def deleted_among(db: Database, chain_ids: Iterable[int]) -> list[int]:
    query = "SELECT unnest($1::bigint[]) EXCEPT SELECT id FROM chains WHERE id = ANY($1)"
    return [chain_id for (chain_id,) in await db.fetch(query, list(chain_ids))]


@dataclass(frozen=True)
class ChainLog:
    """Every method sees only what is committed, and raises `Damaged` at a row that was altered."""

    db: Database
    chain_id: int
    key: Key
    uuid: str

    @classmethod
    async def open(cls, db: Database, keyring: Keyring, chain_id: int) -> Self:
        query = "SELECT id, uuid, wrapped_key FROM chains WHERE id = $1"
        return cls.of(db, keyring, await db.fetchrow(query, chain_id))

    @classmethod
    def of(cls, db: Database, keyring: Keyring, row: asyncpg.Record | None) -> Self:
        """From what a query of `chains` found."""
        if row is None:
            raise ChainGone
        return cls(db, row["id"], keyring.unwrap(row["wrapped_key"], row["uuid"]), row["uuid"])

    async def head(self) -> Head:
        row = await self.db.fetchrow(
            "SELECT size, erasures FROM chains WHERE id = $1", self.chain_id
        )
        if row is None:
            raise ChainGone
        return Head(*row)

    async def cursors(self) -> dict[str, int]:
        """The next position that each consumer will take, by its name."""
        query = "SELECT consumer, next_position FROM cursors WHERE chain_id = $1"
        return {row[0]: row[1] for row in await self.db.fetch(query, self.chain_id)}

    async def hold_off_erasure(self, transaction: Connection, read_at: Head) -> bool:
        """Call last in a transaction that stores anything derived from payloads.

        False means that one was erased since `read_at`, and the transaction must roll back.
        Otherwise the next erasure waits for the commit, and so sees what was stored.
        """
        erasures: int | None = await transaction.fetchval(
            "SELECT erasures FROM chains WHERE id = $1 FOR SHARE", self.chain_id
        )
        return erasures == read_at.erasures

    async def pages(
        self, start: int, stop: int, types: Iterable[type[Event]] = (Event,)
    ) -> AsyncIterator[list[Event]]:
        """Events of these types, or their subclasses, from `start` to just before `stop`."""
        kinds = [kind_of(each) for base in types for each in (base, *descendants(base))]
        for first in range(start, stop, PAGE):
            rows = await self._rows(
                "position >= $2 AND position < $3 AND kind = ANY($4)",
                first,
                min(first + PAGE, stop),
                kinds,
            )
            yield await self._unseal(rows)

    async def walk_subjects(
        self, event_type: type[Event], backward: bool
    ) -> AsyncIterator[list[str]]:
        """The subjects of one type of event from either end, in pages that start small."""
        beyond, order = ("<", "DESC") if backward else (">", "ASC")
        position, limit = (2**62 if backward else -1), 1
        while rows := await self.db.fetch(
            "SELECT position, subject FROM events WHERE chain_id = $1 AND kind = $2"
            f" AND position {beyond} $3 ORDER BY position {order} LIMIT $4",
            self.chain_id,
            kind_of(event_type),
            position,
            limit,
        ):
            yield [row["subject"] for row in rows]
            position, limit = rows[-1]["position"], min(8 * limit, PAGE)

    async def leaves(self, start: int, stop: int) -> AsyncIterator[list[bytes]]:
        """Leaf hashes as stored. Nothing here checks them."""
        for first in range(start, stop, 10 * PAGE):
            rows = await self.db.fetch(
                "SELECT leaf FROM events"
                " WHERE chain_id = $1 AND position >= $2 AND position < $3 ORDER BY position",
                self.chain_id,
                first,
                min(first + 10 * PAGE, stop),
            )
            yield [row[0] for row in rows]

    async def rows_from(self, start: int, limit: int = PAGE) -> list[EventRow]:
        """The rows as stored, gaps and all."""
        rows = await self.db.fetch(
            f"{_SELECT} WHERE chain_id = $1 AND position >= $2 ORDER BY position LIMIT $3",
            self.chain_id,
            start,
            limit,
        )
        return list(map(EventRow._make, rows))

    async def rows_at(self, positions: Collection[int]) -> list[EventRow]:
        return await self._rows("position = ANY($2)", positions)

    async def events_at(self, positions: Collection[int]) -> list[Event]:
        return await self._unseal(await self.rows_at(positions))

    async def history(self, uuids: Collection[str]) -> list[Event]:
        """Every event about these subjects, in order."""
        # `+ 0` keeps the planner on the subject index, whatever its statistics say of the chain.
        rows = await self.db.fetch(
            f"{_SELECT} WHERE subject = ANY($2) AND chain_id + 0 = $1 ORDER BY position",
            self.chain_id,
            uuids,
        )
        return await self._unseal(list(map(EventRow._make, rows)))

    async def subjects(
        self, subject_type: type[S], uuids: Collection[str], as_of: int | None = None
    ) -> dict[str, S]:
        """Those of `uuids` that are of this type, as they are now or were at a time."""
        folded: dict[str, Any] = {}
        for event in await self.history(uuids):
            if event.subject and (as_of is None or event.at <= as_of):
                folded[event.subject] = fold(folded.get(event.subject), event)
        return {uuid: each for uuid, each in folded.items() if isinstance(each, subject_type)}

    async def record(self, record_type: type[R], key: str = "") -> R:
        """The record under `key`, or one of defaults."""
        record = (await self.records([(record_type, key)]))[record_type, key]
        return record if isinstance(record, record_type) else record_type()

    async def records(self, slots: Collection[Slot]) -> dict[Slot, Record | None]:
        wanted = {record_address(self.key, slot): slot for slot in slots}
        rows = await self.db.fetch(
            "SELECT kind, key_tag, sealed FROM records"
            " WHERE chain_id = $1 AND kind = ANY($2) AND key_tag = ANY($3)",
            self.chain_id,
            {kind for kind, _ in wanted},
            {key_tag for _, key_tag in wanted},
        )
        found: dict[Slot, Record | None] = dict.fromkeys(slots)
        for kind, key_tag, sealed in rows:
            if slot := wanted.get((kind, key_tag)):
                found[slot] = open_record(self.key, slot[0], key_tag, sealed)[1]
        return found

    async def records_of(self, record_type: type[R]) -> dict[str, R]:
        """Every record of a type, by key."""
        rows = await self.db.fetch(
            "SELECT key_tag, sealed FROM records WHERE chain_id = $1 AND kind = $2",
            self.chain_id,
            record_type.__name__,
        )
        return dict(open_record(self.key, record_type, *row) for row in rows)

    async def every_record(self) -> dict[Slot, Record]:
        rows = await self.db.fetch(
            "SELECT kind, key_tag, sealed FROM records WHERE chain_id = $1", self.chain_id
        )
        types = {record_type.__name__: record_type for record_type in descendants(Record)}
        opened = (open_record(self.key, types.get(kind, Record), *row) for kind, *row in rows)
        return {(type(record), key): record for key, record in opened}

    async def _rows(self, condition: str, *arguments: object) -> list[EventRow]:
        rows = await self.db.fetch(
            f"{_SELECT} WHERE chain_id = $1 AND {condition} ORDER BY position",
            self.chain_id,
            *arguments,
        )
        return list(map(EventRow._make, rows))

    async def _unseal(self, rows: list[EventRow]) -> list[Event]:
        return [row.event(self.key) async for row in paced(rows)]
