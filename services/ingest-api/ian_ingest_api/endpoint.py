"""Serves every declared operation.

It is bare ASGI because FastAPI's own handling of a request costs as much as a whole append.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

from ian_common.errors import Invalid
from ian_ingest_api.routes import Routes
from ian_ingest_api.streaming import respond_with_stream
from ian_memory.api.call import Origin
from ian_memory.api.http import HttpRequest, respond, respond_with_failure
from ian_memory.api.models import Input, Output, Stream, Text, field_shapes
from ian_memory.api.operation import Operation
from ian_memory.api.runtime import Runtime
from ian_memory.catalogue import OPERATIONS
from ian_memory.dispatch import dispatch

# Ample for signing in, and too little to keep the server busy without a key.
_MAX_ANONYMOUS_BODY_BYTES = 64 * 1024


class Endpoint:
    def __init__(self, runtime: Runtime, otherwise: ASGIApp) -> None:
        self._runtime = runtime
        self._otherwise = otherwise
        self._routes = Routes(OPERATIONS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HttpRequest(scope, receive)
        origin = Origin(None, request.address)
        try:
            matched = self._routes.match(
                scope["method"], scope["raw_path"].decode(errors="replace")
            )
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
        if operation.permission is None:
            arguments = await request.json_object(_MAX_ANONYMOUS_BODY_BYTES)
        else:
            origin.credential = request.credential
            origin.caller = await self._runtime.authenticator.caller(origin.credential)
            arguments = await request.json_object()
        origin.idempotency_key = request.idempotency_key
        if request.query or from_path:
            _add_from_url(arguments, operation.input, request.query, from_path)
        return await dispatch(self._runtime, operation, origin, arguments)


def _add_from_url(
    arguments: dict[str, Any],
    model: type[Input],
    query: Iterable[tuple[str, str]],
    from_path: dict[str, str],
) -> None:
    """A list is given with commas, or by repeating its name. Anything else has one value."""
    shapes = field_shapes(model)
    lists: defaultdict[str, list[str]] = defaultdict(list)
    given: list[tuple[str, Any]] = []
    for name, text in query:
        if name in shapes and shapes[name].is_list and not text.startswith("["):
            lists[name] += [item for item in text.split(",") if item.strip()]
        elif name != "key":
            given.append((name, text))
    for name, value in (*given, *lists.items(), *from_path.items()):
        earlier = arguments.get(name)
        if name in shapes and earlier is not None and str(earlier) != str(value):
            raise Invalid(f"{name}: given twice, with different values.", field=name)
        arguments[name] = value


async def _reply(send: Send, output: Output, headers: dict[str, str]) -> None:
    if isinstance(output, Text):
        body, content_type = output.text.encode(), f"{output.media_type}; charset=utf-8".encode()
    else:
        body, content_type = output.__pydantic_serializer__.to_json(output), b"application/json"
    await respond(send, 201 if output.creates else 200, body, content_type, headers)
