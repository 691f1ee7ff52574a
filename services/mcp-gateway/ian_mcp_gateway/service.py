"""Builds the MCP gateway. It keeps no sessions, so any process can answer any request."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.context import CallNext, HandlerResult
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ian_accounts.access import Caller
from ian_accounts.oauth_grants import AccessToken
from ian_common.errors import Forbidden, Unauthenticated, WrongMethod
from ian_mcp_gateway.bodies import set_arguments_aside
from ian_mcp_gateway.profiles import narrowed
from ian_mcp_gateway.tools import Connection, schema_of
from ian_memory.api.failures import failure
from ian_memory.api.http import (
    MAX_BODY_BYTES,
    HttpRequest,
    replaying,
    respond,
    respond_with_failure,
)
from ian_memory.api.runtime import Runtime
from ian_memory.connectors.discovery import RESOURCE_METADATA, connection_query
from ian_memory.connectors.presets import preset_named
from ian_memory.server.operations import VERSION

_CONNECTION = "ianagents.connection"
_ARGUMENTS = "ianagents.arguments"
_DEFAULTS = {"chain": "chain_key", "agent": "agent_id"}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_INTRODUCTIONS = ("initialize", "server/discover")


@asynccontextmanager
async def gateway(runtime: Runtime) -> AsyncIterator[ASGIApp]:
    server = Server(
        "ianagents",
        version=VERSION,
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
        get_tool_input_schema=schema_of,
    )
    server.middleware.append(_add_instructions)
    transport = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=MAX_BODY_BYTES
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        request = HttpRequest(scope, receive)
        try:
            connection = scope[_CONNECTION] = await _connect(runtime, request)
            if scope["method"] != "POST":
                raise WrongMethod("MCP messages are sent with POST. This server opens no stream.")
            body, scope[_ARGUMENTS] = set_arguments_aside(await request.body())
        except Unauthenticated as error:
            challenge = {"www-authenticate": _challenge(runtime, request)}
            body = failure(error).model_dump_json().encode()
            return await respond(send, 401, body, b"application/json", challenge)
        except Exception as error:
            return await respond_with_failure(send, error, {"allow": "POST"})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(
                    {"cache-control": "no-store", **connection.reply_headers}
                )
            await send(message)

        return await transport.handle_request(scope, replaying(body, receive), send_with_headers)

    async with transport.run():
        yield app


async def _connect(runtime: Runtime, request: HttpRequest) -> Connection:
    _require_known_origin(request, runtime.platform.settings.public_url)
    caller = await _caller(runtime, request)
    defaults = {_DEFAULTS[name]: value for name, value in request.query if name in _DEFAULTS}
    caller = replace(caller, defaults={**caller.defaults, **defaults})
    profile = preset_named(request.parameter("profile") or "full")
    return Connection(runtime, narrowed(caller, profile), profile, request.address)


async def _caller(runtime: Runtime, request: HttpRequest) -> Caller:
    if not (request.bearer and request.bearer.startswith(AccessToken.prefix)):
        return await runtime.authenticator.caller(request.credential)
    caller = await runtime.authenticator.oauth_caller(request.bearer)
    assert caller.chain_ids is not None
    (chain_id,) = caller.chain_ids
    chain = await runtime.directory.get(chain_id)
    if chain is None:
        raise Unauthenticated("The chain of this token has been deleted.")
    return replace(caller, defaults={**caller.defaults, "chain_key": chain.name})


def _challenge(runtime: Runtime, request: HttpRequest) -> str:
    metadata = runtime.platform.settings.url(RESOURCE_METADATA) + connection_query(request.query)
    problem = 'error="invalid_token", ' if request.credential else ""
    return f'Bearer {problem}resource_metadata="{metadata}"'


def _require_known_origin(request: HttpRequest, public_url: str) -> None:
    """MCP requires this, against web pages that rebind their name to a local address."""
    origin = request.header(b"origin")
    with suppress(ValueError):
        if not origin or urlsplit(origin).hostname in (*_LOOPBACK, urlsplit(public_url).hostname):
            return
    raise Forbidden("This Origin is not the server's. Check IANAGENTS_PUBLIC_URL.")


def _connection(context: ServerRequestContext[Any]) -> Connection:
    assert context.request is not None
    connection: Connection = context.request.scope[_CONNECTION]
    return connection


async def _add_instructions(ctx: ServerRequestContext[Any], call_next: CallNext) -> HandlerResult:
    result = await call_next(ctx)
    if ctx.method in _INTRODUCTIONS and isinstance(result, dict):
        return {**result, "instructions": _connection(ctx).instructions}
    return result


async def _list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_connection(context).list_tools())


async def _call_tool(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    assert context.request is not None
    arguments = context.request.scope[_ARGUMENTS] or params.arguments or {}
    return await _connection(context).call_tool(params.name, arguments)
