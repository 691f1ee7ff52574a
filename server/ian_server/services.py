"""Starts any set of services on a platform, behind one ASGI app."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from types import ModuleType

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ian_common import request_ids
from ian_common.errors import NotFound
from ian_common.platform import Platform
from ian_common.tasks import repeating
from ian_memory.api.http import respond, respond_with_failure
from ian_memory.api.runtime import open_runtime

# A worker's `service` module has `running(platform)`, and a gateway's has `gateway(runtime)`.
WORKERS = ("chain-writer", "embedder", "graph-worker", "webhooks")
GATEWAYS = ("ingest-api", "mcp-gateway")
SERVICES = (*WORKERS, *GATEWAYS)
_READY_SECONDS = 3


@asynccontextmanager
async def running(platform: Platform, names: Collection[str]) -> AsyncIterator[ASGIApp]:
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(repeating(platform.access_cache.listen))
        for name in WORKERS:
            if name in names:
                await stack.enter_async_context(module_of(name).running(platform))
        apps: dict[str, ASGIApp] = {}
        if gateways := [name for name in GATEWAYS if name in names]:
            runtime = await stack.enter_async_context(open_runtime(platform))
            for name in gateways:
                apps[name] = await stack.enter_async_context(module_of(name).gateway(runtime))
        yield _front(platform, apps)


def module_of(service: str) -> ModuleType:
    return import_module(f"ian_{service.replace('-', '_')}.service")


def _front(platform: Platform, apps: dict[str, ASGIApp]) -> ASGIApp:
    async def healthy(scope: Scope, receive: Receive, send: Send) -> None:
        await respond(send, 200, b'{"status":"ok"}', b"application/json", {})

    async def ready(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await asyncio.wait_for(platform.pool.execute("SELECT 1"), _READY_SECONDS)
        except Exception as error:
            return await respond_with_failure(send, error, {})
        return await healthy(scope, receive, send)

    async def absent(scope: Scope, receive: Receive, send: Send) -> None:
        await respond_with_failure(send, NotFound("Another service answers this path."), {})

    rest, mcp = apps.get("ingest-api", absent), apps.get("mcp-gateway", absent)
    by_path: dict[str, ASGIApp] = {"/healthz": healthy, "/readyz": ready, "/mcp": mcp, "/mcp/": mcp}

    async def front(scope: Scope, receive: Receive, send: Send) -> None:
        header = (b"x-request-id", request_ids.begin().encode())

        def send_with_id(message: Message) -> Awaitable[None]:
            if "status" in message:
                message["headers"] = [*message.get("headers", ()), header]
            return send(message)

        await by_path.get(scope["path"], rest)(scope, receive, send_with_id)

    return front
