"""The person signs in, then picks a chain and a tier.

Each step is sealed into the next form. There is no cookie, so no other site can submit one.
"""

from typing import ClassVar, TypeVar

from mcp.server.auth.handlers.authorize import AuthorizationRequest
from mcp.server.auth.provider import construct_redirect_uri
from msgspec.structs import replace
from pydantic import AnyUrl, BaseModel, Field, ValidationError
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from ian_accounts.access import MANAGE_ACCOUNT, Caller, Permission, Tier, TierName
from ian_accounts.sealed_tokens import SealedToken
from ian_common import clock
from ian_common.errors import Invalid, Refusal
from ian_common.ids import new_uuid
from ian_common.settings import Settings
from ian_ingest_api.oauth import pages
from ian_ingest_api.oauth.clients import LOOPBACK, Clients, RedirectUri
from ian_ingest_api.oauth.tokens import Asked, Code, client_tag
from ian_memory.api.call import Call, Origin
from ian_memory.api.failures import Failure, failure, invalid
from ian_memory.api.models import Label
from ian_memory.api.runtime import Runtime
from ian_memory.auth.operations import SignedIn
from ian_memory.catalogue import BY_NAME
from ian_memory.chains.directory import Chain, qualified_name
from ian_memory.chains.events import ChainConfigured
from ian_memory.chains.rules import ConfigureChain
from ian_memory.dispatch import dispatch

M = TypeVar("M", bound=BaseModel)

_FORM_LIFETIME = 15 * clock.MINUTE
_CODE_LIFETIME = 2 * clock.MINUTE
# Older chains can be named in the field for another.
_LISTED_CHAINS = 200


def require_our_resource(settings: Settings, resource: str | None) -> None:
    """RFC 8707. Tokens are for one resource, whatever its query."""
    ours = settings.url("/mcp")
    if resource and resource.partition("?")[0].rstrip("/").lower() != ours.lower():
        raise Invalid(
            f"resource: tokens are for {ours} only. Check IANAGENTS_PUBLIC_URL.", field="resource"
        )


class _Request(AuthorizationRequest):
    redirect_uri: RedirectUri | None = None
    code_challenge: str = Field(pattern=r"^[A-Za-z0-9_-]{43}$")
    state: str | None = Field(None, max_length=4096)
    scope: str | None = Field(None, max_length=256)


class _Choice(BaseModel):
    chain: Label | None = None
    other_chain: Label | None = None
    tier: TierName


class _Step(SealedToken, frozen=True):
    prefix: ClassVar[str] = "iaf_"

    asked: Asked
    state: str | None
    publisher: str | None
    credential: str | None = None
    """Once signed in. It is checked again on approval."""


class Consent:
    def __init__(self, runtime: Runtime, clients: Clients) -> None:
        self._runtime = runtime
        self._clients = clients
        self._settings = runtime.platform.settings
        self._key = runtime.platform.keyring.server

    async def handle(self, request: Request) -> Response:
        """A bad request is shown, never redirected: anyone can register any address."""
        address = request.client.host if request.client else ""
        if request.method != "POST":
            return await self._show(await self._begin(request, address))
        fields = (await request.form()).items()
        form = {name: value for name, value in fields if isinstance(value, str) and value}
        step = _Step.open(self._key, form.get("step", ""))
        if step is None:
            raise Invalid("This page has expired. Start again from the app.")
        try:
            if step.credential:
                return await self._approve(step, _parsed(_Choice, form))
            return await self._show(replace(step, credential=await self._sign_in(form, address)))
        except Refusal as refusal:
            return await self._show(step, failure(refusal), form.get("email", ""))

    async def _begin(self, request: Request, address: str) -> _Step:
        sent = _parsed(_Request, {name: v for name, v in request.query_params.items() if v})
        require_our_resource(self._settings, sent.resource)
        client = await self._clients.described(sent.client_id, address)
        asked = Asked(
            client_tag=client_tag(self._key, sent.client_id),
            client_name=client.name,
            redirect_uri=str(client.redirect_uri(sent.redirect_uri)),
            named_redirect_uri=sent.redirect_uri is not None,
            code_challenge=sent.code_challenge,
            scopes=(sent.scope or "").split(),
        )
        return _Step(clock.now() + _FORM_LIFETIME, asked, sent.state, client.publisher)

    async def _sign_in(self, form: dict[str, str], address: str) -> str:
        if key := form.get("api_key", "").strip():
            return key
        login = {name: form.get(name, "") for name in ("email", "password")}
        signed_in = await dispatch(self._runtime, BY_NAME["login"], Origin(None, address), login)
        assert isinstance(signed_in, SignedIn)
        return signed_in.token

    async def _person(self, step: _Step) -> Caller:
        """A grant outlives the credential that approved it, so that must be one that makes keys."""
        caller = await self._runtime.authenticator.caller(step.credential)
        caller.require(MANAGE_ACCOUNT)
        return caller

    async def _approve(self, step: _Step, choice: _Choice) -> Response:
        caller, tier = await self._person(step), Tier[choice.tier]
        await self._runtime.rate_limiter.admit(caller, "manage", {})
        chain = await self._chosen(caller, choice, Permission(tier))
        expires_at = clock.now() + _CODE_LIFETIME
        code = Code(
            expires_at, step.asked, new_uuid(), caller.user_id, caller.actor, chain.id, tier
        )
        return RedirectResponse(self._way_back(step, code=code.seal(self._key)), 303)

    async def _chosen(self, caller: Caller, choice: _Choice, permission: Permission) -> Chain:
        chain_key = choice.other_chain or choice.chain
        if chain_key is None:
            raise Invalid("Choose a chain, or name a new one.")
        call = Call(self._runtime, BY_NAME["create_chain"], Origin(caller), {})
        if not choice.other_chain or await self._runtime.directory.find(caller, chain_key):
            return await call.chain(chain_key, permission)
        chain = call.authorise(await call.chain_or_new(chain_key), permission)
        await call.send(chain, ConfigureChain(settings=ChainConfigured()))
        return chain

    async def _show(self, step: _Step, failed: Failure | None = None, email: str = "") -> Response:
        chains = []
        if step.credential:
            caller = await self._person(step)
            newest = await self._runtime.directory.page(caller, _LISTED_CHAINS)
            chains = sorted(qualified_name(caller, chain) for chain in newest)
        back = AnyUrl(step.asked.redirect_uri)
        return pages.render(
            "choose" if step.credential else "sign_in",
            failed,
            step=step.seal(self._key),
            app=step.asked.client_name,
            publisher=step.publisher,
            destination=back.host if back.scheme == "https" and back.host not in LOOPBACK else None,
            cancel=self._way_back(step, error="access_denied"),
            email=email,
            chains=chains,
        )

    def _way_back(self, step: _Step, **answer: str) -> str:
        issuer = self._settings.url("")
        return construct_redirect_uri(
            step.asked.redirect_uri, **answer, state=step.state, iss=issuer
        )


def _parsed(model: type[M], fields: dict[str, str]) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise invalid(error) from None
