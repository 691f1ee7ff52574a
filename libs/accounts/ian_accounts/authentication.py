"""Turns a credential into a caller."""

from functools import partial

from ian_accounts import api_keys, sessions
from ian_accounts.access import Caller, Reach, Tier
from ian_accounts.accounts import Accounts
from ian_common.errors import Unauthenticated
from ian_common.platform import Platform


class Authenticator:
    def __init__(self, platform: Platform) -> None:
        self._pool = platform.pool
        self._key = platform.keyring.server
        self._cache = platform.access_cache
        self._accounts = Accounts(platform.pool, self._key)

    async def caller(self, credential: str | None) -> Caller:
        if not credential:
            raise Unauthenticated("Send an API key, as `Authorization: Bearer iak_...`.")
        caller = None
        if credential.startswith(api_keys.PREFIX):
            caller = await self._cache.get(credential, partial(self._key_holder, credential))
        elif credential.isascii() and (session := sessions.read(self._key, credential)):
            caller = await self._cache.get(session, partial(self._signed_in, session))
        if caller is None:
            raise Unauthenticated("This key or token is unknown, revoked or expired.")
        return caller

    async def _signed_in(self, session: sessions.Session) -> Caller | None:
        user = await self._accounts.users.get(session.user_id)
        if user is None or user.session_epoch != session.epoch:
            return None
        grants = await self._accounts.workspaces.grants(user.id)
        by_workspace = {grant.workspace_id: grant for grant in grants}
        return Caller(user.id, f"user:{user.id}", Reach.session, Tier.admin, by_workspace)

    async def _key_holder(self, secret: str) -> Caller | None:
        key = await self._accounts.keys.by_secret(secret)
        if key is None:
            return None
        reach, tier, workspace_id, chain_id = key.scope
        if chain_id is not None:
            query = "SELECT workspace_id FROM chains WHERE id = $1"
            workspace_id = await self._pool.fetchval(query, chain_id)
        grants = {
            grant.workspace_id: grant._replace(tier=min(grant.tier, tier))
            for grant in await self._accounts.workspaces.grants(key.user_id)
            if reach is Reach.account or grant.workspace_id == workspace_id
        }
        chain_ids = None if chain_id is None else frozenset([chain_id])
        return Caller(key.user_id, f"key:{key.id}", reach, tier, grants, chain_ids)
