"""The little of HTTP that both gateways need, on bare ASGI."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from starlette.types import Receive, Scope, Send

from ian_common.errors import Malformed, TooLarge
from ian_memory.api.failures import failure

MAX_BODY_BYTES = 8 * 2**20

# Keys may travel in URLs, and replies hold memories: neither may reach a cache or a Referer.
ALWAYS_SENT = [
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
]


class HttpRequest:
    __slots__ = ("_receive", "headers", "query", "scope")

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self.scope = scope
        self._receive = receive
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        self.query: list[tuple[str, str]] = []
        if query := scope["query_string"]:
            # Bytes that are not UTF-8 become surrogates, which validation then refuses by name.
            self.query = parse_qsl(query.decode(errors="surrogateescape"), errors="surrogateescape")

    def header(self, name: bytes) -> str | None:
        value = self.headers.get(name)
        return value.decode("latin-1") if value else None

    def parameter(self, name: str) -> str | None:
        return next((value for key, value in self.query if key == name), None)

    @property
    def credential(self) -> str | None:
        scheme, _, token = (self.header(b"authorization") or "").partition(" ")
        return token.strip() if scheme.lower() == "bearer" else self.parameter("key")

    @property
    def address(self) -> str:
        client = self.scope["client"]
        return client[0] if client else ""

    async def body(self) -> bytes:
        declared = int(self.headers.get(b"content-length", 0))
        chunks, size, more = [], 0, True
        while more and max(size, declared) <= MAX_BODY_BYTES:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise Malformed("The connection closed before the body ended.")
            chunks.append(message["body"])
            size += len(message["body"])
            more = message.get("more_body", False)
        if max(size, declared) > MAX_BODY_BYTES:
            raise TooLarge("The body is over 8 MiB. Send it in smaller parts.")
        return b"".join(chunks)

    async def json_object(self) -> dict[str, Any]:
        body = await self.body()
        try:
            parsed = json.loads(body) if body else {}
        except RecursionError:
            raise Malformed("The body is nested too deeply.", code="invalid_json") from None
        except ValueError as error:
            raise Malformed(f"The body is not JSON: {error}", code="invalid_json") from None
        if not isinstance(parsed, dict):
            raise Malformed("The body must be a JSON object.", code="invalid_json")
        return parsed


async def respond(
    send: Send, status: int, body: bytes, content_type: bytes, headers: Mapping[str, str]
) -> None:
    raw = [(b"content-type", content_type), (b"content-length", b"%d" % len(body)), *ALWAYS_SENT]
    for name, value in headers.items():
        raw.append((name.encode(), value.encode()))
    await send({"type": "http.response.start", "status": status, "headers": raw})
    await send({"type": "http.response.body", "body": body})


async def respond_with_failure(send: Send, error: Exception, headers: Mapping[str, str]) -> None:
    failed = failure(error)
    body = failed.model_dump_json().encode()
    await respond(send, failed.status, body, b"application/json", {**headers, **failed.headers})
