"""The little of HTTP that both gateways need, on bare ASGI."""

import itertools
import json
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from starlette.types import Message, Receive, Scope, Send

from ian_common.errors import Invalid, Malformed, TooLarge
from ian_memory.api.failures import failure
from ian_memory.api.models import MAX_LABEL_CHARACTERS

MAX_BODY_BYTES = 8 * 2**20
# Twice what the fullest batch holds. Millions of empty ones would fit, and take seconds to refuse.
MAX_BODY_OBJECTS = 200_000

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
            text = query.decode(errors="surrogateescape")
            pairs = parse_qsl(text, keep_blank_values=True, errors="surrogateescape")
            # An empty value counts as left out. An empty peer must not, or it would see every peer.
            self.query = [(name, each) for name, each in pairs if each or name.startswith("peer")]

    def header(self, name: bytes) -> str | None:
        value = self.headers.get(name)
        return value.decode("latin-1") if value else None

    def parameter(self, name: str) -> str | None:
        return next((value for key, value in self.query if key == name), None)

    @property
    def bearer(self) -> str | None:
        scheme, _, token = (self.header(b"authorization") or "").partition(" ")
        return token.strip() if scheme.lower() == "bearer" else None

    @property
    def credential(self) -> str | None:
        return self.bearer or self.parameter("key")

    @property
    def idempotency_key(self) -> str | None:
        key = self.header(b"idempotency-key")
        if key and not (len(key) <= MAX_LABEL_CHARACTERS and key.isascii() and key.isprintable()):
            raise Invalid(
                f"Idempotency-Key: use up to {MAX_LABEL_CHARACTERS} printable ASCII characters.",
                field="Idempotency-Key",
            )
        return key and key.strip()

    @property
    def address(self) -> str:
        client = self.scope["client"]
        return client[0] if client else ""

    async def body(self, max_bytes: int = MAX_BODY_BYTES) -> bytes:
        declared = int(self.headers.get(b"content-length", 0))
        chunks, size, more = [], 0, True
        while more and max(size, declared) <= max_bytes:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise Malformed("The connection closed before the body ended.")
            chunks.append(message["body"])
            size += len(message["body"])
            more = message.get("more_body", False)
        if max(size, declared) > max_bytes:
            limit = f"{max_bytes >> 20} MiB" if max_bytes >> 20 else f"{max_bytes >> 10} KiB"
            raise TooLarge(f"The body is over {limit}. Send it in smaller parts.")
        return b"".join(chunks)

    async def json_object(self, max_bytes: int = MAX_BODY_BYTES) -> dict[str, Any]:
        body = await self.body(max_bytes)
        try:
            parsed = _decode_json(body.removeprefix(BOM_UTF8).decode()) if body else {}
        except RecursionError:
            raise Malformed("The body is nested too deeply.", code="invalid_json") from None
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise Malformed(f"The body is not JSON: {error}", code="invalid_json") from None
        except ValueError:
            raise Malformed(
                "The body has a number that is too long.", code="invalid_json"
            ) from None
        if not isinstance(parsed, dict):
            raise Malformed("The body must be a JSON object.", code="invalid_json")
        return parsed


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers disagree on which of two values wins, and either choice loses the other."""
    members = dict(pairs)
    if len(members) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise Malformed(f"The body gives {name[:64]!r} twice.", code="invalid_json")
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _decode_json(text: str) -> Any:
    if len(text) < MAX_BODY_OBJECTS:
        return _DECODER.decode(text)
    seen = itertools.count(1)

    def counted(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if next(seen) > MAX_BODY_OBJECTS:
            raise TooLarge(f"The body has over {MAX_BODY_OBJECTS:,} objects. Send it in parts.")
        return _without_repeats(pairs)

    return json.loads(text, object_pairs_hook=counted)


def replaying(body: bytes, receive: Receive) -> Receive:
    """For handing a request whose body has been read to an app that will read it again."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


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
