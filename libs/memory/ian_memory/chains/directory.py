"""Finds chains by name, among those within a caller's reach."""

from collections.abc import AsyncIterator, Collection, Hashable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import asyncpg

from ian_accounts.access import Caller, Grant
from ian_accounts.api_keys import ApiKeys, keys_of_outsiders
from ian_common import clock
from ian_common.errors import Conflict, Damaged, NotFound
from ian_common.ids import new_uuid
from ian_common.log.reader import ChainGone, ChainLog
from ian_common.log.rows import open_record
from ian_common.pacing import paced
from ian_common.platform import Platform
from ian_common.sealing import Key
from ian_memory.admin import outbox
from ian_memory.chains.deletion import discard_hidden
from ian_memory.chains.names import nearest, place_for, split
from ian_memory.chains.rules import ChainSettings, chain_exists

_SEALED_NAME = b"chain name"
_VISIBLE = "size > 0 AND name_tag IS NOT NULL"
_IN_REACH = "workspace_id = ANY($1) AND ($2::bigint[] IS NULL OR id = ANY($2))"
_NEWEST = f"{_IN_REACH} AND {_VISIBLE} ORDER BY id DESC LIMIT $3"
# Suggestions come from the newest chains only, so that a miss stays cheap.
_SUGGESTION_CANDIDATES = 200


@dataclass(frozen=True, slots=True)
class Chain:
    id: int
    uuid: str
    workspace_id: int
    name: str
    created_at: int
    settings: ChainSettings
    exists: bool
    """False for a chain that is only reserved."""
    is_hidden: bool
    """While it is being filled, as a fork is."""
    log: ChainLog


class Listing(NamedTuple):
    chains: list[Chain]
    unreadable: list[str]
    """The UUIDs of those that were passed over."""


class Directory:
    """A chain whose key or name is damaged raises `Damaged` when it is asked for by name.

    Everywhere else it is passed over, so that it takes no other chain down with it.
    """

    def __init__(self, platform: Platform) -> None:
        self._pool = platform.pool
        self._keyring = platform.keyring
        self._cache = platform.access_cache

    async def find(self, caller: Caller, chain_key: str) -> Chain | None:
        # A caller read before a change of access must not leave answers for one read after it.
        address: Hashable = (caller.reach_fingerprint, chain_key)
        if len(caller.grants) > 1:
            address = (address, self._cache.new_chains)
        return await self._cache.get(address, partial(self._find, caller, chain_key))

    async def page(self, caller: Caller, limit: int | None = None) -> list[Chain]:
        """Newest first."""
        return await self._select(_NEWEST, *_reach(caller), limit)

    async def listing(self, caller: Caller, limit: int, offset: int) -> Listing:
        rows = await self._rows(f"{_NEWEST} OFFSET $4", *_reach(caller), limit, offset)
        return await self._open_all(rows)

    async def count(self, caller: Caller) -> int:
        query = f"SELECT count(*) FROM chains WHERE {_IN_REACH} AND {_VISIBLE}"
        return int(await self._pool.fetchval(query, *_reach(caller)))

    async def get(self, chain_id: int) -> Chain | None:
        """Whoever asks: the result has not been checked against any caller."""

        async def load() -> Chain | None:
            return next(iter(await self._select(f"id = $1 AND {_VISIBLE}", chain_id)), None)

        return await self._cache.get((Chain, chain_id), load)

    async def holding(self, caller: Caller, uuids: Collection[str]) -> dict[str, Chain]:
        """The chain of each subject that is within reach."""
        rows = await self._pool.fetch(
            "SELECT DISTINCT subject, chain_id FROM events WHERE subject = ANY($1) ORDER BY 2 DESC",
            list(uuids),
        )
        chains = {chain_id: await self.get(chain_id) for chain_id in {row[1] for row in rows}}
        return {
            uuid: chain
            for uuid, chain_id in rows
            if (chain := chains[chain_id]) and caller.reaches(chain.workspace_id, chain.id)
        }

    async def by_uuid(self, caller: Caller, workspace_uuid: str, chain_uuid: str) -> Chain | None:
        async def load() -> Chain | None:
            return next(iter(await self._select(f"uuid = $1 AND {_VISIBLE}", chain_uuid)), None)

        chain = await self._cache.get((Chain, chain_uuid), load)
        if chain is None or not caller.reaches(chain.workspace_id, chain.id):
            return None
        return chain if caller.grants[chain.workspace_id].workspace_uuid == workspace_uuid else None

    async def forks_of(self, chain: Chain) -> list[Chain]:
        """Forks of forks too, oldest first. They have not been checked against any caller."""
        return await self._select(
            f"{_VISIBLE} AND id IN (WITH RECURSIVE forks AS ("
            "    SELECT id FROM chains WHERE forked_from = $1"
            "    UNION SELECT chains.id FROM chains JOIN forks ON forked_from = forks.id"
            ") SELECT id FROM forks) ORDER BY id",
            chain.id,
        )

    async def root_of(self, chain: Chain) -> Chain:
        """The oldest chain that this one descends from, or itself. Not checked against a caller."""
        line = await self._select(
            f"{_VISIBLE} AND id IN (WITH RECURSIVE line AS ("
            "    SELECT forked_from AS id FROM chains WHERE id = $1"
            "    UNION SELECT forked_from FROM chains JOIN line USING (id)"
            ") SELECT id FROM line) ORDER BY id LIMIT 1",
            chain.id,
        )
        return line[0] if line else chain

    async def reserve(self, caller: Caller, chain_key: str) -> Chain:
        """Take a name in the caller's workspace. Racing callers get the same chain."""
        grant, name = place_for(caller, chain_key)
        workspace_id, name_tag = grant.workspace_id, self._name_tag(name)
        await self._require_room(grant, name_tag)
        await self._insert(workspace_id, name, name_tag)
        found = await self._rows("workspace_id = $1 AND name_tag = $2", workspace_id, name_tag)
        if not found:
            raise ChainGone
        return self._open(found[0])

    @asynccontextmanager
    async def hidden(
        self,
        caller: Caller,
        chain_key: str,
        forked_from: Chain | None = None,
        uuid: str | None = None,
    ) -> AsyncIterator[Chain]:
        """A new chain that nobody can find until the block ends, and that is deleted if it fails.

        Raises `Conflict`, before or after the block, if a chain of this name exists.
        """
        grant, name = place_for(caller, chain_key)
        address = (grant.workspace_id, self._name_tag(name))
        if await self._rows(f"workspace_id = $1 AND name_tag = $2 AND {_VISIBLE}", *address):
            raise chain_exists()
        await self._require_room(grant, address[1])
        source_id = forked_from.id if forked_from else None
        uuid = await self._insert(grant.workspace_id, name, None, source_id, uuid)
        (chain,) = await self._select("uuid = $1", uuid)
        try:
            yield chain
            await self._place(caller, chain.id, *address)
        except BaseException:
            await discard_hidden(self._pool, chain.id)
            raise
        self._cache.forget()

    async def move(self, caller: Caller, chain: Chain, to: Grant) -> Chain:
        """Its own key stays live only if the key's holder is a member there too."""
        name_tag = self._name_tag(chain.name)
        await self._require_room(to, name_tag)
        await self._place(caller, chain.id, to.workspace_id, name_tag)
        await self._cache.announce_change(self._pool)
        return replace(chain, workspace_id=to.workspace_id)

    async def similar_names(self, caller: Caller, chain_key: str) -> list[str]:
        async def load() -> list[str]:
            query = f"SELECT uuid, wrapped_key, sealed_name FROM chains WHERE {_NEWEST}"
            names = []
            for row in await self._pool.fetch(query, *_reach(caller), _SUGGESTION_CANDIDATES):
                with suppress(Damaged):
                    names.append(self._unlock(row)[1])
            return names

        newest = await self._cache.get((caller.reach_fingerprint, self._cache.new_chains), load)
        return nearest(split(caller, chain_key)[1], newest)

    async def not_found(self, caller: Caller, chain_key: str) -> NotFound:
        similar = await self.similar_names(caller, chain_key)
        hint = f"Did you mean {' or '.join(similar)}?" if similar else "GET /v1/chains lists them."
        return NotFound(
            f"No chain named {chain_key!r} is within this key's reach. {hint}",
            code="chain_not_found",
            field="chain_key",
            similar_chains=similar,
        )

    async def _find(self, caller: Caller, chain_key: str) -> Chain | None:
        grants, name = split(caller, chain_key)
        rows = await self._rows(
            f"{_IN_REACH} AND {_VISIBLE} AND name_tag = $3",
            [grant.workspace_id for grant in grants],
            caller.chain_ids,
            self._name_tag(name),
        )
        if len(rows) > 1:
            choices = [_qualified(caller, row["workspace_id"], name) for row in rows]
            raise Conflict(
                f"Several workspaces have a chain of this name. Say {' or '.join(choices)}.",
                code="ambiguous_chain",
                field="chain_key",
                choices=choices,
            )
        return self._open(rows[0]) if rows else None

    async def _insert(
        self,
        workspace_id: int,
        name: str,
        name_tag: bytes | None,
        forked_from: int | None = None,
        uuid: str | None = None,
    ) -> str:
        uuid, key = uuid or new_uuid(), Key.generate()
        await self._pool.execute(
            "INSERT INTO chains"
            " (uuid, wrapped_key, workspace_id, name_tag, sealed_name, forked_from)"
            " VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
            uuid,
            self._keyring.wrap(key, uuid),
            workspace_id,
            name_tag,
            key.seal(name.encode(), _SEALED_NAME),
            forked_from,
        )
        return uuid

    async def _place(
        self, caller: Caller, chain_id: int, workspace_id: int, name_tag: bytes
    ) -> None:
        """Give a chain its name in a workspace, in place of any unused reservation."""
        try:
            async with outbox.acting(self._pool, caller.actor) as db:
                await db.execute(
                    "DELETE FROM chains WHERE workspace_id = $1 AND name_tag = $2 AND size = 0",
                    workspace_id,
                    name_tag,
                )
                await db.execute(
                    "UPDATE chains SET workspace_id = $2, name_tag = $3 WHERE id = $1",
                    chain_id,
                    workspace_id,
                    name_tag,
                )
                await ApiKeys(db, self._keyring.server).revoke(keys_of_outsiders(chain_id))
        except asyncpg.UniqueViolationError:
            raise chain_exists() from None

    async def _require_room(self, grant: Grant, name_tag: bytes) -> None:
        if grant.plan.chains is not None:
            others = await self._pool.fetchval(
                f"SELECT count(*) FROM chains WHERE workspace_id = $1 AND {_VISIBLE}"
                " AND name_tag <> $2",
                grant.workspace_id,
                name_tag,
            )
            grant.plan.allow("chains", others + 1)

    def _name_tag(self, name: str) -> bytes:
        return self._keyring.server.tag("chain", name)

    async def _select(self, condition: str, *arguments: Any) -> list[Chain]:
        return (await self._open_all(await self._rows(condition, *arguments))).chains

    async def _rows(self, condition: str, *arguments: Any) -> list[asyncpg.Record]:
        return await self._pool.fetch(
            "SELECT chains.*, key_tag AS settings_tag, sealed AS sealed_settings"
            f" FROM chains LEFT JOIN records ON chain_id = id AND kind = '{ChainSettings.__name__}'"
            f" WHERE {condition}",
            *arguments,
        )

    async def _open_all(self, rows: list[asyncpg.Record]) -> Listing:
        listing = Listing([], [])
        async for row in paced(rows):
            try:
                listing.chains.append(self._open(row))
            except Damaged:
                listing.unreadable.append(row["uuid"])
        return listing

    def _unlock(self, row: asyncpg.Record) -> tuple[Key, str]:
        """A chain's key and its name."""
        try:
            key = self._keyring.unwrap(row["wrapped_key"], row["uuid"])
            return key, key.open(row["sealed_name"] or b"", _SEALED_NAME).decode()
        except Damaged:
            raise Damaged("This chain's key or name has been altered. Restore a backup.") from None

    def _open(self, row: asyncpg.Record) -> Chain:
        key, name = self._unlock(row)
        return Chain(
            id=row["id"],
            uuid=row["uuid"],
            workspace_id=row["workspace_id"],
            name=name,
            created_at=clock.from_datetime(row["created_at"]),
            settings=_settings(key, row["settings_tag"], row["sealed_settings"]),
            exists=row["size"] > 0,
            is_hidden=row["name_tag"] is None,
            log=ChainLog(self._pool, row["id"], key, row["uuid"]),
        )


def _settings(key: Key, tag: bytes, sealed: bytes | None) -> ChainSettings:
    try:
        return open_record(key, ChainSettings, tag, sealed)[1] if sealed else ChainSettings()
    except Damaged:
        # The chain must still be found, for verify to say what is wrong with it.
        return ChainSettings(access_mode="read")


def qualified_name(caller: Caller, chain: Chain) -> str:
    """`workspace/chain`, with the workspace's id where two accounts use the same key."""
    return _qualified(caller, chain.workspace_id, chain.name)


def _qualified(caller: Caller, workspace_id: int, name: str) -> str:
    key = caller.grants[workspace_id].workspace_key
    is_unique = sum(grant.workspace_key == key for grant in caller.grants.values()) == 1
    return f"{key if is_unique else workspace_id}/{name}"


def _reach(caller: Caller) -> tuple[list[int], frozenset[int] | None]:
    return list(caller.grants), caller.chain_ids
