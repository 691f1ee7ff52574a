"""The MCP SDK's handlers speak the protocol. This gives them bounded requests and our provider."""

from collections.abc import Awaitable, Callable
from typing import Any, cast

from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.token import TokenErrorResponse, TokenHandler
from mcp.server.auth.middleware.client_auth import AuthenticationError, ClientAuthenticator
from mcp.server.auth.provider import OAuthAuthorizationServerProvider
from mcp.server.auth.settings import ClientRegistrationOptions
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ian_common.errors import Invalid, Malformed, Unauthenticated
from ian_ingest_api.oauth import pages
from ian_ingest_api.oauth.clients import Clients
from ian_ingest_api.oauth.consent import Consent, require_our_resource
from ian_ingest_api.oauth.settings import OAuthSettings
from ian_ingest_api.oauth.tokens import Tokens
from ian_memory.api.failures import failure
from ian_memory.api.http import ALWAYS_SENT, HttpRequest, replaying
from ian_memory.api.runtime import Runtime

_MAX_BODY_BYTES = 32 * 1024
_Provider = OAuthAuthorizationServerProvider[Any, Any, Any]


class Endpoints:
    def __init__(self, runtime: Runtime, settings: OAuthSettings) -> None:
        self._settings = runtime.platform.settings
        clients = Clients(runtime, settings)
        self._tokens = Tokens(runtime, settings)
        # The SDK has one protocol for everything, and each handler uses a part of it.
        registry = cast(_Provider, clients)
        self._authenticator = ClientAuthenticator(registry)
        self._exchange = TokenHandler(cast(_Provider, self._tokens), self._authenticator)
        self._handlers: dict[str, Callable[[Request], Awaitable[Response]]] = {
            "authorize": Consent(runtime, clients).handle,
            "token": self._token,
            "register": RegistrationHandler(registry, ClientRegistrationOptions()).handle,
            "revoke": self._revoke,
        }

    async def serve(self, name: str, request: Request) -> Response:
        try:
            response = await self._handlers[name](await _already_read(request))
        except Exception as error:
            failed = failure(error)
            if name == "authorize":
                response = pages.render("page", failed)
            else:
                body = failed.model_dump_json()
                response = Response(body, failed.status, failed.headers, "application/json")
        response.headers.update({header.decode(): value.decode() for header, value in ALWAYS_SENT})
        return response

    async def _token(self, request: Request) -> Response:
        try:
            require_our_resource(self._settings, str((await request.form()).get("resource", "")))
        except Invalid as error:
            refusal = TokenErrorResponse(error="invalid_target", error_description=error.message)
            refused: Response = self._exchange.response(refusal)
            return refused
        answered: Response = await self._exchange.handle(request)
        return answered

    async def _revoke(self, request: Request) -> Response:
        """RFC 7009. The SDK's handler would need a client's id back from an access token."""
        try:
            client = await self._authenticator.authenticate_request(request)
        except AuthenticationError as error:
            raise Unauthenticated(error.message, code="invalid_client") from None
        token = (await request.form()).get("token")
        if not token:
            raise Malformed("token: give the token to revoke.", code="invalid_request")
        await self._tokens.revoke(client, str(token))
        return Response()


async def _already_read(request: Request) -> Request:
    body = await HttpRequest(request.scope, request.receive).body(_MAX_BODY_BYTES)
    read = Request(request.scope, replaying(body, request.receive))
    await read.body()
    try:
        await read.form(max_files=0)
    except (HTTPException, ValueError):
        raise Malformed("The form cannot be read.", code="invalid_request") from None
    return read
