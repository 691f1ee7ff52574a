"""Starts any set of services on a platform, behind one ASGI app."""

from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from types import ModuleType

from starlette.types import ASGIApp, Receive, Scope, Send

from ian_common.errors import NotFound
from ian_common.platform import Platform
from ian_common.tasks import repeating
from ian_memory.api.http import respond, respond_with_failure
from ian_memory.api.runtime import open_runtime

# A worker's `service` module has `running(platform)`, and a gateway's has `gateway(runtime)`.
WORKERS = ("chain-writer", "embedder", "graph-worker", "webhooks")
GATEWAYS = ("ingest-api", "mcp-gateway")
SERVICES = (*WORKERS, *GATEWAYS)


@asynccontextmanager
async def running(platform: Platform, names: Collection[str]) -> AsyncIterator[ASGIApp]:
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(repeating(platform.access_cache.listen))
        for name in WORKERS:
            if name in names:
                await stack.enter_async_context(_module(name).running(platform))
        apps: dict[str, ASGIApp] = {}
        if gateways := [name for name in GATEWAYS if name in names]:
            runtime = await stack.enter_async_context(open_runtime(platform))
            for name in gateways:
                apps[name] = await stack.enter_async_context(_module(name).gateway(runtime))
        yield _front(platform, apps)


def _module(service: str) -> ModuleType:
    return import_module(f"ian_{service.replace('-', '_')}.service")


def _front(platform: Platform, apps: dict[str, ASGIApp]) -> ASGIApp:
    async def healthy(scope: Scope, receive: Receive, send: Send) -> None:
        await respond(send, 200, b'{"status":"ok"}', b"application/json", {})

    async def ready(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await platform.pool.execute("SELECT 1")
        except Exception as error:
            return await respond_with_failure(send, error, {})
        return await healthy(scope, receive, send)

    async def absent(scope: Scope, receive: Receive, send: Send) -> None:
        await respond_with_failure(send, NotFound("Another service answers this path."), {})

    rest, mcp = apps.get("ingest-api", absent), apps.get("mcp-gateway", absent)
    by_path: dict[str, ASGIApp] = {"/healthz": healthy, "/readyz": ready, "/mcp": mcp, "/mcp/": mcp}

    async def front(scope: Scope, receive: Receive, send: Send) -> None:
        await by_path.get(scope["path"], rest)(scope, receive, send)

    return front
