"""Trades codes and refresh tokens for tokens. The SDK has checked the client and PKCE."""

from typing import ClassVar

import msgspec
from asyncpg import ForeignKeyViolationError, UniqueViolationError
from mcp.server.auth import provider as sdk
from mcp.shared.auth import OAuthClientInformationFull as ClientInfo
from mcp.shared.auth import OAuthToken
from pydantic import AnyUrl

from ian_accounts.access import Reach, Tier
from ian_accounts.api_keys import ApiKeys, Scope, keys_with
from ian_accounts.oauth_grants import AccessToken, OAuthGrants
from ian_accounts.sealed_tokens import SealedToken
from ian_common import clock
from ian_common.sealing import Key
from ian_ingest_api.oauth.settings import OAuthSettings
from ian_memory.admin import outbox
from ian_memory.api.runtime import Runtime

_REFRESH_LIFETIME = 90 * clock.DAY


def client_tag(key: Key, client_id: str) -> bytes:
    """Stands for a client's id, which is long, in its codes and tokens."""
    return key.tag("client", client_id)


class Asked(msgspec.Struct, frozen=True, array_like=True):
    """An authorization request that has been checked."""

    client_tag: bytes
    client_name: str
    redirect_uri: str
    named_redirect_uri: bool
    code_challenge: str
    scopes: list[str]
    """They grant nothing, and are kept because a client may repeat them when it refreshes."""


class Code(SealedToken, frozen=True):
    prefix: ClassVar[str] = "iag_"

    asked: Asked
    consent: str
    user_id: int
    actor: str
    chain_id: int
    tier: Tier


class _RefreshToken(SealedToken, frozen=True):
    prefix: ClassVar[str] = "iar_"

    key_id: int
    client_tag: bytes
    client_name: str
    scopes: list[str]
    generation: int = 0


class Tokens:
    def __init__(self, runtime: Runtime, settings: OAuthSettings) -> None:
        self._platform = runtime.platform
        self._key = runtime.platform.keyring.server
        self._grants = OAuthGrants(runtime.platform.pool)
        self._seconds = settings.oauth_token_seconds

    async def load_authorization_code(
        self, client: ClientInfo, text: str
    ) -> sdk.AuthorizationCode | None:
        code = Code.open(self._key, text)
        if code is None or code.asked.client_tag != client_tag(self._key, client.client_id):
            return None
        return sdk.AuthorizationCode(
            code=text,
            client_id=client.client_id,
            scopes=code.asked.scopes,
            expires_at=(code.expires_at or 0) / clock.SECOND,
            code_challenge=code.asked.code_challenge,
            redirect_uri=AnyUrl(code.asked.redirect_uri),
            redirect_uri_provided_explicitly=code.asked.named_redirect_uri,
        )

    async def exchange_authorization_code(
        self, client: ClientInfo, loaded: sdk.AuthorizationCode
    ) -> OAuthToken:
        code = Code.open(self._key, loaded.code)
        if code is None:
            raise sdk.TokenError("invalid_grant", "The code has expired.")
        asked, scope = code.asked, Scope(Reach.chain, code.tier, chain_id=code.chain_id)
        try:
            async with outbox.acting(self._platform.pool, code.actor) as db:
                name = f"OAuth: {asked.client_name}"
                key, _ = await ApiKeys(db, self._key).issue(code.user_id, name, scope)
                await OAuthGrants(db).add(key.id, code.consent)
        except ForeignKeyViolationError:
            raise sdk.TokenError("invalid_grant", "The chain has been deleted.") from None
        except UniqueViolationError:
            if key_id := await self._grants.key_of(code.consent):
                await self._revoke(key_id)
            raise sdk.TokenError("invalid_grant", "The code has been used.") from None
        return self._issue(key.id, asked.client_tag, asked.client_name, asked.scopes, 0)

    async def load_refresh_token(self, client: ClientInfo, text: str) -> sdk.RefreshToken | None:
        token = _RefreshToken.open(self._key, text)
        if token is None or token.client_tag != client_tag(self._key, client.client_id):
            return None
        return sdk.RefreshToken(token=text, client_id=client.client_id, scopes=token.scopes)

    async def exchange_refresh_token(
        self, client: ClientInfo, loaded: sdk.RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        token = _RefreshToken.open(self._key, loaded.token)
        if token is None:
            raise sdk.TokenError("invalid_grant", "The refresh token has expired.")
        if not await self._grants.spend(token.key_id, token.generation):
            # Two parties have held it, and there is no telling which of them is the thief.
            await self._revoke(token.key_id)
            raise sdk.TokenError("invalid_grant", "The grant is revoked. Connect again.")
        return self._issue(
            token.key_id, token.client_tag, token.client_name, token.scopes, token.generation + 1
        )

    async def revoke(self, client: ClientInfo, text: str) -> None:
        """Either token ends the whole grant."""
        token = AccessToken.open(self._key, text) or _RefreshToken.open(self._key, text)
        if token and token.client_tag == client_tag(self._key, client.client_id):
            await self._revoke(token.key_id)

    def _issue(
        self, key_id: int, client: bytes, name: str, scopes: list[str], generation: int
    ) -> OAuthToken:
        now = clock.now()
        access = AccessToken(now + self._seconds * clock.SECOND, key_id, client, name)
        refresh = _RefreshToken(now + _REFRESH_LIFETIME, key_id, client, name, scopes, generation)
        return OAuthToken(
            access_token=access.seal(self._key),
            expires_in=self._seconds,
            refresh_token=refresh.seal(self._key),
        )

    async def _revoke(self, key_id: int) -> None:
        pool = self._platform.pool
        if await ApiKeys(pool, self._key).live(keys_with(id=key_id)):
            async with outbox.acting(pool, f"key:{key_id}") as db:
                await ApiKeys(db, self._key).revoke(keys_with(id=key_id))
            await self._platform.access_cache.announce_change(pool)
