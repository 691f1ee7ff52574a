"""Where OAuth is served."""

from starlette.routing import BaseRoute

from ian_memory.api.runtime import Runtime


def oauth_routes(runtime: Runtime) -> list[BaseRoute]:
    return []
