"""Serves every declared operation.

It is bare ASGI because FastAPI's own handling of a request costs as much as a whole append.
"""

from collections.abc import Iterable
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

from ian_ingest_api.routes import Routes
from ian_ingest_api.streaming import respond_with_stream
from ian_memory.api.call import Origin
from ian_memory.api.http import HttpRequest, respond, respond_with_failure
from ian_memory.api.models import Input, Output, Stream, Text, field_shapes
from ian_memory.api.operation import Operation
from ian_memory.api.runtime import Runtime
from ian_memory.catalogue import OPERATIONS
from ian_memory.dispatch import dispatch


class Endpoint:
    def __init__(self, runtime: Runtime, otherwise: ASGIApp) -> None:
        self._runtime = runtime
        self._otherwise = otherwise
        self._routes = Routes(OPERATIONS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HttpRequest(scope, receive)
        origin = Origin(None, request.address, request.header(b"idempotency-key"))
        try:
            matched = self._routes.match(scope["method"], scope["raw_path"].decode("latin-1"))
            output = matched and await self._run(request, origin, *matched)
        except Exception as error:
            return await respond_with_failure(send, error, origin.reply_headers)
        if output is None:
            return await self._otherwise(scope, receive, send)
        if isinstance(output, Stream):
            return await respond_with_stream(scope, receive, send, output, origin.reply_headers)
        return await _reply(send, output, origin.reply_headers)

    async def _run(
        self, request: HttpRequest, origin: Origin, operation: Operation, from_path: dict[str, str]
    ) -> Output:
        if operation.permission is not None:
            origin.caller = await self._runtime.authenticator.caller(request.credential)
        arguments = await request.json_object()
        if request.query:
            arguments |= from_query(operation.input, (p for p in request.query if p[0] != "key"))
        return await dispatch(self._runtime, operation, origin, arguments | from_path)


def from_query(model: type[Input], query: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """A list is given with commas, or by repeating its name."""
    shapes = field_shapes(model)
    arguments: dict[str, Any] = {}
    for name, value in query:
        if name in shapes and shapes[name].is_list and not value.startswith("["):
            items = [item for item in value.split(",") if item.strip()]
            arguments[name] = [*arguments.get(name, ()), *items]
        else:
            arguments[name] = value
    return arguments


async def _reply(send: Send, output: Output, headers: dict[str, str]) -> None:
    if isinstance(output, Text):
        body, content_type = output.text.encode(), f"{output.media_type}; charset=utf-8".encode()
    else:
        body, content_type = output.__pydantic_serializer__.to_json(output), b"application/json"
    await respond(send, 201 if output.creates else 200, body, content_type, headers)
