"""Where OAuth is served, and the documents that say so."""

import asyncio
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from ian_ingest_api.oauth.settings import OAuthSettings
from ian_memory.api.runtime import Runtime
from ian_memory.connectors.discovery import RESOURCE_METADATA, connection_query

if TYPE_CHECKING:
    from ian_ingest_api.oauth.endpoints import Endpoints

_METHODS = {
    "authorize": ["GET", "POST"],
    "token": ["POST"],
    "register": ["POST"],
    "revoke": ["POST"],
}
_CLIENT_AUTHENTICATION = ["client_secret_post", "client_secret_basic", "none"]


def oauth_routes(runtime: Runtime) -> list[BaseRoute]:
    settings, url = OAuthSettings.load(), runtime.platform.settings.url
    endpoints: Endpoints | None = None

    async def serve(name: str, request: Request) -> Response:
        nonlocal endpoints
        if endpoints is None:
            # The MCP SDK is slow to import, and most servers never use OAuth.
            module = await asyncio.to_thread(import_module, f"{__package__}.endpoints")
            endpoints = endpoints or module.Endpoints(runtime, settings)
        return await endpoints.serve(name, request)

    async def describe_resource(request: Request) -> Response:
        """RFC 9728."""
        return JSONResponse(
            {
                "resource": url("/mcp") + connection_query(request.query_params.multi_items()),
                "resource_name": "ianagents",
                "authorization_servers": [url("")],
                "bearer_methods_supported": ["header"],
            }
        )

    async def describe_server(request: Request) -> Response:
        """RFC 8414."""
        return JSONResponse(
            {
                "issuer": url(""),
                "authorization_endpoint": url("/oauth/authorize"),
                "token_endpoint": url("/oauth/token"),
                "registration_endpoint": url("/oauth/register"),
                "revocation_endpoint": url("/oauth/revoke"),
                "response_types_supported": ["code"],
                "response_modes_supported": ["query"],
                "grant_types_supported": ["authorization_code", "refresh_token"],
                "code_challenge_methods_supported": ["S256"],
                "token_endpoint_auth_methods_supported": _CLIENT_AUTHENTICATION,
                "revocation_endpoint_auth_methods_supported": _CLIENT_AUTHENTICATION,
                "client_id_metadata_document_supported": True,
                "authorization_response_iss_parameter_supported": True,
            }
        )

    return [
        Route("/.well-known/oauth-authorization-server", describe_server),
        Route(RESOURCE_METADATA, describe_resource),
        Route(RESOURCE_METADATA.removesuffix("/mcp"), describe_resource),
        *(
            Route(f"/oauth/{name}", partial(serve, name), methods=methods)
            for name, methods in _METHODS.items()
        ),
    ]
