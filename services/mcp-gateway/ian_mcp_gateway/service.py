"""Builds the MCP gateway. It keeps no sessions, so any process can answer any request."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import ASGIApp, Receive, Scope, Send

from ian_common.errors import Forbidden
from ian_mcp_gateway.tools import Connection, schema_of
from ian_memory.api.http import MAX_BODY_BYTES, HttpRequest, respond_with_failure
from ian_memory.api.runtime import Runtime
from ian_memory.server.operations import VERSION

_CONNECTION = "ianagents.connection"
_DEFAULTS = {"chain": "chain_key", "agent": "agent_id"}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_INSTRUCTIONS = (
    "This is your long-term memory. Read ianagents_recent_context when a session starts, and "
    "search before you decide something that may have been decided already. Save decisions, "
    "constraints and lessons with ianagents_append, and correct them with ianagents_supersede."
)


@asynccontextmanager
async def gateway(runtime: Runtime) -> AsyncIterator[ASGIApp]:
    server = Server(
        "ianagents",
        version=VERSION,
        instructions=_INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
        get_tool_input_schema=schema_of,
    )
    transport = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=MAX_BODY_BYTES
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            scope[_CONNECTION] = await _connect(runtime, HttpRequest(scope, receive))
        except Exception as error:
            return await respond_with_failure(send, error, {})
        return await transport.handle_request(scope, receive, send)

    async with transport.run():
        yield app


async def _connect(runtime: Runtime, request: HttpRequest) -> Connection:
    _require_known_origin(request, runtime.platform.settings.public_url)
    caller = await runtime.authenticator.caller(request.credential)
    defaults = {_DEFAULTS[name]: value for name, value in request.query if name in _DEFAULTS}
    caller = replace(caller, defaults={**caller.defaults, **defaults})
    return Connection(runtime, caller, request.address)


def _require_known_origin(request: HttpRequest, public_url: str) -> None:
    """MCP requires this, against web pages that rebind their name to a local address."""
    origin = request.header(b"origin")
    if origin and urlsplit(origin).hostname not in (*_LOOPBACK, urlsplit(public_url).hostname):
        raise Forbidden("This Origin is not the server's. Check IANAGENTS_PUBLIC_URL.")


def _connection(context: ServerRequestContext[Any]) -> Connection:
    assert context.request is not None
    connection: Connection = context.request.scope[_CONNECTION]
    return connection


async def _list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_connection(context).list_tools())


async def _call_tool(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    return await _connection(context).call_tool(params.name, params.arguments or {})
