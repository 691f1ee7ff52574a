"""Which chains have a page, and where."""

import secrets

from ian_accounts.access import Caller, Reach, Tier
from ian_memory.admin import outbox
from ian_memory.api.runtime import Runtime
from ian_memory.chains.directory import Chain

_TOKEN_BYTES = 20
_SEALED_TOKEN = b"page token"
_PUBLISHED = (
    "memory_pages JOIN chains ON chains.id = chain_id JOIN members USING (user_id, workspace_id)"
)


class Addresses:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._pool = runtime.platform.pool

    async def of(self, chain: Chain) -> str | None:
        query = f"SELECT sealed_token FROM {_PUBLISHED} WHERE chain_id = $1"
        sealed = await self._pool.fetchval(query, chain.id)
        return self._url(chain.log.key.open(sealed, _SEALED_TOKEN).decode()) if sealed else None

    async def publish(self, chain: Chain, caller: Caller) -> str:
        """A new address, in place of any that the chain had."""
        token = secrets.token_hex(_TOKEN_BYTES)
        async with outbox.acting(self._pool, caller.actor) as db:
            await db.execute(
                "INSERT INTO memory_pages VALUES ($1, $2, $3, $4) ON CONFLICT (chain_id)"
                " DO UPDATE SET user_id = $2, token_tag = $3, sealed_token = $4",
                chain.id,
                caller.user_id,
                self._tag(token),
                chain.log.key.seal(token.encode(), _SEALED_TOKEN),
            )
        return self._url(token)

    async def revoke(self, chain: Chain, caller: Caller) -> None:
        async with outbox.acting(self._pool, caller.actor) as db:
            await db.execute("DELETE FROM memory_pages WHERE chain_id = $1", chain.id)

    async def reader(self, token: str) -> tuple[Caller, Chain] | None:
        """The holder of an address, as a caller who can read that chain and do nothing else."""
        query = f"SELECT chain_id, user_id FROM {_PUBLISHED} WHERE token_tag = $1"
        row = await self._pool.fetchrow(query, self._tag(token))
        if row is None or (chain := await self._runtime.directory.get(row["chain_id"])) is None:
            return None
        grants = {
            grant.workspace_id: grant._replace(tier=Tier.viewer)
            for grant in await self._runtime.accounts.workspaces.grants(row["user_id"])
            if grant.workspace_id == chain.workspace_id
        }
        actor, only = f"page:{chain.id}", frozenset([chain.id])
        return Caller(row["user_id"], actor, Reach.chain, Tier.viewer, grants, only), chain

    def _tag(self, token: str) -> bytes:
        return self._runtime.platform.keyring.server.tag("page", token)

    def _url(self, token: str) -> str:
        return self._runtime.platform.settings.url(f"/memory/{token}.html")
