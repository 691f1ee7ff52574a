"""Conversations and their turns, sealed under their chain's key."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import asyncpg

from ian_common import clock
from ian_common.errors import NotFound
from ian_common.log.reader import ChainLog

MemoryAccess: TypeAlias = Literal["full", "read_only", "none"]
Learning: TypeAlias = Literal["pending", "learned", "off"]

_SEEN = "chain_id = $1 AND ($2::bytea IS NULL OR peer_tag = $2)"
_LAST_ID = 2**63 - 1


class Conversation(NamedTuple):
    uuid: str
    title: str
    memory: MemoryAccess
    peer: str | None
    created_at: int
    updated_at: int


class Turn(NamedTuple):
    uuid: str
    id: int
    said_at: int
    learning: Learning
    generation: int | None
    problem: str | None
    message: str | None
    reply: str | None


def no_such_conversation(uuid: str) -> NotFound:
    return NotFound(
        f"This project has no conversation {uuid}.", code="conversation_not_found", field="uuid"
    )


@dataclass(frozen=True)
class Store:
    log: ChainLog
    peer: str | None = None
    """Only this peer's conversations are seen: one of no peer may quote anyone's memory."""

    async def start(self, uuid: str, title: str, memory: MemoryAccess) -> Conversation:
        await self.log.db.execute(
            "INSERT INTO conversations VALUES ($1, $2, $3, $4, $5, $6, $7, $7)"
            " ON CONFLICT DO NOTHING",
            self.log.chain_id,
            uuid,
            memory,
            self.peer_tag,
            self.seal(self.peer, uuid, "peer"),
            self.seal(title, uuid, "title"),
            clock.now(),
        )
        return await self.get(uuid)

    async def get(self, uuid: str) -> Conversation:
        row = await self.log.db.fetchrow(
            f"SELECT * FROM conversations WHERE {_SEEN} AND uuid = $3",
            self.log.chain_id,
            self.peer_tag,
            uuid,
        )
        if row is None:
            raise no_such_conversation(uuid)
        return self._conversation(row)

    async def page(self, limit: int, offset: int) -> tuple[list[Conversation], int]:
        """The most lately active first, and how many there are in all."""
        seen = (self.log.chain_id, self.peer_tag)
        rows = await self.log.db.fetch(
            f"SELECT * FROM conversations WHERE {_SEEN}"
            " ORDER BY updated_at DESC, uuid LIMIT $3 OFFSET $4",
            *seen,
            limit,
            offset,
        )
        total = await self.log.db.fetchval(
            f"SELECT count(*) FROM conversations WHERE {_SEEN}", *seen
        )
        return list(map(self._conversation, rows)), total

    async def change(self, uuid: str, title: str | None, memory: MemoryAccess | None) -> None:
        await self.log.db.execute(
            "UPDATE conversations SET sealed_title = coalesce($3, sealed_title),"
            " memory = coalesce($4, memory) WHERE chain_id = $1 AND uuid = $2",
            self.log.chain_id,
            uuid,
            self.seal(title, uuid, "title"),
            memory,
        )

    async def delete(self, uuid: str) -> None:
        query = "DELETE FROM conversations WHERE chain_id = $1 AND uuid = $2"
        await self.log.db.execute(query, self.log.chain_id, uuid)

    async def add_turn(self, conversation: Conversation, uuid: str, message: str) -> Turn:
        """If a turn has this UUID already, it is returned as it is."""
        await self.log.db.execute(
            "WITH touched AS (UPDATE conversations SET updated_at = $4"
            "  WHERE chain_id = $1 AND uuid = $3 RETURNING true)"
            " INSERT INTO turns (chain_id, uuid, conversation, said_at, learning, sealed_message)"
            " SELECT $1, $2, $3, $4, $5, $6 FROM touched ON CONFLICT DO NOTHING",
            self.log.chain_id,
            uuid,
            conversation.uuid,
            clock.now(),
            "pending" if conversation.memory == "full" else "off",
            self.seal(message, uuid, "message"),
        )
        return await self.turn(conversation.uuid, uuid)

    async def turn(self, conversation: str, uuid: str) -> Turn:
        for turn in await self._turns(conversation, "uuid = $3", uuid):
            return turn
        raise NotFound(f"This conversation has no turn {uuid}.", code="turn_not_found")

    async def turns_before(self, conversation: str, before: int | None, limit: int) -> list[Turn]:
        """The last few, oldest first."""
        condition = "id < $3 ORDER BY id DESC LIMIT $4"
        return (await self._turns(conversation, condition, before or _LAST_ID, limit))[::-1]

    async def unlearned(self, conversation: str, patience: int, limit: int) -> list[Turn]:
        """Oldest first, less those for which the model has given `patience` bad answers."""
        condition = "learning = 'pending' AND bad_answers < $3 ORDER BY id LIMIT $4"
        return await self._turns(conversation, condition, patience, limit)

    async def count_unlearned(self, conversation: str) -> int:
        count: int = await self.log.db.fetchval(
            "SELECT count(*) FROM turns"
            " WHERE chain_id = $1 AND conversation = $2 AND learning = 'pending'",
            self.log.chain_id,
            conversation,
        )
        return count

    async def note_learned(self, turn: str, generation: int | None) -> None:
        changes = "learning = 'learned', generation = coalesce($3, generation), problem = NULL"
        await self._update(turn, changes, generation)

    async def note_failure(self, turn: str, code: str, is_bad_answer: bool) -> None:
        changes = "problem = $3, bad_answers = bad_answers + $4"
        await self._update(turn, changes, code, int(is_bad_answer))

    async def save_reply(self, turn: str, reply: str | None) -> None:
        await self._update(turn, "sealed_reply = $3", self.seal(reply, turn, "reply"))

    def seal(self, text: str | None, uuid: str, part: str) -> bytes | None:
        if text is None:
            return None
        return self.log.key.seal(text.encode(errors="replace"), f"{part} of {uuid}".encode())

    def unseal(self, row: asyncpg.Record, part: str) -> str | None:
        sealed = row[f"sealed_{part}"]
        context = f"{part} of {row['uuid']}".encode()
        return None if sealed is None else self.log.key.open(sealed, context).decode()

    @property
    def peer_tag(self) -> bytes | None:
        return self.log.key.tag("peer", self.peer) if self.peer else None

    def _conversation(self, row: asyncpg.Record) -> Conversation:
        title, peer = self.unseal(row, "title") or "", self.unseal(row, "peer")
        times = (row["created_at"], row["updated_at"])
        return Conversation(row["uuid"], title, row["memory"], peer, *times)

    async def _turns(self, conversation: str, condition: str, *arguments: object) -> list[Turn]:
        rows = await self.log.db.fetch(
            f"SELECT * FROM turns WHERE chain_id = $1 AND conversation = $2 AND {condition}",
            self.log.chain_id,
            conversation,
            *arguments,
        )
        return [
            Turn(
                **{name: row[name] for name in Turn._fields[:-2]},
                message=self.unseal(row, "message"),
                reply=self.unseal(row, "reply"),
            )
            for row in rows
        ]

    async def _update(self, turn: str, changes: str, *arguments: object) -> None:
        """An erased turn stays as it is."""
        await self.log.db.execute(
            f"UPDATE turns SET {changes}"
            " WHERE chain_id = $1 AND uuid = $2 AND sealed_message IS NOT NULL",
            self.log.chain_id,
            turn,
            *arguments,
        )
