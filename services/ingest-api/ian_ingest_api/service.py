"""Builds the REST gateway: the operations, and a FastAPI app for everything else."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp

from ian_common.errors import NotFound, Refusal
from ian_ingest_api import chatgpt, dashboard, openapi
from ian_ingest_api.endpoint import Endpoint
from ian_ingest_api.links import Links
from ian_ingest_api.memory_pages import MemoryPages
from ian_ingest_api.oauth.routes import oauth_routes
from ian_ingest_api.routes import wrong_method
from ian_memory.api.failures import failure
from ian_memory.api.http import ALWAYS_SENT
from ian_memory.api.runtime import Runtime
from ian_memory.catalogue import OPERATIONS

_JSON = "application/json"


@asynccontextmanager
async def gateway(runtime: Runtime) -> AsyncIterator[ASGIApp]:
    # A redirect would repeat the query, and so the key, in a header.
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_exception_handler(HTTPException, _in_our_shape)
    app.add_exception_handler(Refusal, _in_our_shape)
    memo, simple = Links(runtime, as_json=False), Links(runtime, as_json=True)
    app.router.routes += [
        *(Route(path, memo) for path in ("/memo", "/memo/")),
        *(Route(path, simple) for path in ("/v1/simple", "/v1/simple/")),
        Route("/memory/{name}", MemoryPages(runtime), methods=["GET"]),
        *oauth_routes(runtime),
        *dashboard.routes(),
    ]
    _add_documents(app, runtime.platform.settings.url(""))
    yield Endpoint(runtime, otherwise=app)


def _add_documents(app: FastAPI, server_url: str) -> None:
    """Each is built once, on a thread, when it is first asked for."""
    whole = cache(lambda: to_json(openapi.document(OPERATIONS, server_url)))
    for_chatgpt = cache(lambda: to_json(chatgpt.document(server_url)))
    instructions = cache((files(__package__) / "custom-gpt-instructions.md").read_bytes)
    app.add_route("/openapi.json", lambda _: Response(whole(), media_type=_JSON))
    app.add_route("/openapi-chatgpt.json", lambda _: Response(for_chatgpt(), media_type=_JSON))
    app.add_route(
        "/custom-gpt-instructions.md", lambda _: Response(instructions(), media_type="text/plain")
    )


async def _in_our_shape(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        allowed = (error.headers or {}).get("Allow")
        error = (
            wrong_method(request.method, allowed.split(", "))
            if allowed
            else NotFound("There is no such route. /openapi.json lists them.")
        )
    failed = failure(error)
    response = Response(failed.model_dump_json(), failed.status, failed.headers, _JSON)
    response.raw_headers += ALWAYS_SENT
    return response
