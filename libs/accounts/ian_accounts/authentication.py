"""Turns a credential into a caller."""

from dataclasses import replace
from functools import partial

from ian_accounts import api_keys, sessions
from ian_accounts.access import Caller, Reach, Tier
from ian_accounts.accounts import Accounts
from ian_accounts.oauth_grants import AccessToken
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
        return _known(caller)

    async def oauth_caller(self, access_token: str) -> Caller:
        """Apart from `caller`, because a token is for the MCP endpoint alone."""
        token = AccessToken.open(self._key, access_token)
        if token is None:
            return _known(None)
        return _known(
            await self._cache.get((AccessToken, token.key_id), partial(self._grantee, token))
        )

    async def owner(self) -> Caller:
        """For an operator's command, which holds the master key and so needs no other."""
        user = await self._accounts.users.owner()
        session = sessions.Session(user.id, user.session_epoch) if user else None
        if not (session and (caller := await self._signed_in(session))):
            raise Unauthenticated("There is no owner yet. Start the server once first.")
        return caller

    async def _signed_in(self, session: sessions.Session) -> Caller | None:
        user = await self._accounts.users.get(session.user_id)
        if user is None or user.session_epoch != session.epoch:
            return None
        grants = await self._accounts.workspaces.grants(user.id)
        by_workspace = {grant.workspace_id: grant for grant in grants}
        return Caller(
            user.id,
            f"user:{user.id}",
            Reach.session,
            Tier.admin,
            by_workspace,
            is_operator=user.is_owner,
        )

    async def _key_holder(self, secret: str) -> Caller | None:
        key = await self._accounts.keys.by_secret(secret)
        return None if key is None else await self._holder_of(key)

    async def _grantee(self, token: AccessToken) -> Caller | None:
        keys = await self._accounts.keys.live(api_keys.keys_with(id=token.key_id))
        caller = await self._holder_of(keys[0]) if keys else None
        return caller and replace(caller, defaults={"agent_id": token.client_name})

    async def _holder_of(self, key: api_keys.ApiKey) -> Caller | None:
        grants = {
            grant.workspace_id: grant._replace(tier=min(grant.tier, key.scope.tier))
            for grant in await self._accounts.workspaces.grants(key.user_id)
        }
        caller = Caller(key.user_id, f"key:{key.id}", key.scope.reach, key.scope.tier, grants)
        if key.scope.reach is not Reach.account:
            return await self._narrowed(caller, key.scope)
        user = await self._accounts.users.get(key.user_id)
        return replace(caller, is_operator=user is not None and user.is_owner)

    async def _narrowed(self, caller: Caller, scope: api_keys.Scope) -> Caller | None:
        """A key within one workspace is worth no more than its holder's membership there."""
        workspace_id = scope.workspace_id
        if scope.chain_id is not None:
            query = "SELECT workspace_id FROM chains WHERE id = $1"
            workspace_id = await self._pool.fetchval(query, scope.chain_id)
            caller = replace(caller, chain_ids=frozenset([scope.chain_id]))
        if scope.connector_id is not None:
            connector = await self._accounts.connectors.get(scope.connector_id)
            if connector is None:
                return None
            profile = connector.profile
            caller = replace(
                caller,
                chain_ids=frozenset(profile.chain_ids),
                tools=None if profile.tools is None else frozenset(profile.tools),
                defaults={"chain_key": profile.default_chain_key, "agent_id": profile.agent_id},
                instructions=f"{profile.identity}\n\n{profile.instructions}",
            )
        if workspace_id is None or workspace_id not in caller.grants:
            return None
        grant = caller.grants[workspace_id]
        return replace(caller.within(grant), tier=grant.tier)


def _known(caller: Caller | None) -> Caller:
    if caller is None:
        raise Unauthenticated("This key or token is unknown, revoked or expired.")
    return caller
