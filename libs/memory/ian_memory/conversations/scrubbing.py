"""Takes an erased entry out of a chain's conversations."""

import asyncio
from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from ian_memory.conversations.store import Store
from ian_memory.project.names import Names

_PAGE = 100
# Each text's table, and the column that gives its conversation.
_TEXTS = {
    "title": ("conversations", "uuid"),
    "message": ("turns", "conversation"),
    "reply": ("turns", "conversation"),
}


class Scrubbed(NamedTuple):
    erased: int
    cut: set[str]
    """The turns that only had a name cut out."""


async def scrub_conversations(store: Store, taught: Collection[str], names: Names) -> Scrubbed:
    """Destroy the turns that taught the entry, and cut its names out of every other text.

    With a peer, other peers' conversations are spared: they never saw it, and mean someone else.
    """
    erased = await store.log.db.fetch(
        "UPDATE turns SET sealed_message = NULL, sealed_reply = NULL, learning = 'learned'"
        " WHERE chain_id = $1 AND uuid = ANY($2) AND sealed_message IS NOT NULL RETURNING true",
        store.log.chain_id,
        taught,
    )
    cut = {part: await _cut(store, part, names) for part in _TEXTS}
    return Scrubbed(len(erased), cut["message"] | cut["reply"])


async def _cut(store: Store, part: str, names: Names) -> set[str]:
    db, chain_id, column = store.log.db, store.log.chain_id, f"sealed_{part}"
    table, conversation = _TEXTS[part]
    cut, after = set(), str(UUID(int=0))
    while rows := await db.fetch(
        f"SELECT uuid, {column} FROM {table} AS texts"
        f" WHERE chain_id = $1 AND uuid > $2 AND {column} IS NOT NULL AND NOT EXISTS ("
        "   SELECT FROM conversations"
        f"  WHERE chain_id = $1 AND uuid = texts.{conversation} AND peer_tag <> $3)"
        f" ORDER BY uuid LIMIT {_PAGE}",
        chain_id,
        after,
        store.peer_tag,
    ):
        for row in rows:
            await asyncio.sleep(0)
            uuid, text = row["uuid"], store.unseal(row, part) or ""
            if (kept := names.cut_from(text)) == text:
                after = uuid
            elif await db.fetchval(
                f"UPDATE {table} SET {column} = $4"
                f" WHERE chain_id = $1 AND uuid = $2 AND {column} = $3 RETURNING true",
                chain_id,
                uuid,
                row[column],
                store.seal(kept, uuid, part),
            ):
                after = uuid
                cut.add(uuid)
            else:
                break  # Another erasure got there first, so this text must be read again.
    return cut
