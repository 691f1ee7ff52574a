"""Builds the REST gateway: the operations, and a FastAPI app for everything else."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from ian_common.errors import NotFound, Refusal, WrongMethod
from ian_ingest_api import openapi
from ian_ingest_api.endpoint import Endpoint
from ian_memory.api.failures import failure
from ian_memory.api.runtime import Runtime
from ian_memory.catalogue import OPERATIONS


@asynccontextmanager
async def gateway(runtime: Runtime) -> AsyncIterator[ASGIApp]:
    app = FastAPI(openapi_url=None)
    app.add_exception_handler(HTTPException, _in_our_shape)
    app.add_exception_handler(Refusal, _in_our_shape)

    @app.get("/openapi.json")
    @cache
    def openapi_document() -> dict[str, Any]:
        return openapi.document(OPERATIONS, runtime.platform.settings.url(""))

    yield Endpoint(runtime, otherwise=app)


async def _in_our_shape(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = (
            WrongMethod(f"This path does not take {request.method}.")
            if error.status_code == 405
            else NotFound("There is no such route. /openapi.json lists them.")
        )
    failed = failure(error)
    return Response(failed.model_dump_json(), failed.status, failed.headers, "application/json")
