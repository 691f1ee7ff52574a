"""Serves /memo, as plain text, and /v1/simple, as JSON."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing

from pydantic_core import to_json
from starlette.types import Receive, Scope, Send

from ian_common.errors import Forbidden, Unauthenticated
from ian_ingest_api.routes import wrong_method
from ian_ingest_api.streaming import respond_with_stream
from ian_memory.api.call import Origin
from ian_memory.api.failures import Failure, failure
from ian_memory.api.http import HttpRequest, respond
from ian_memory.api.models import Output, Stream
from ian_memory.api.runtime import Runtime
from ian_memory.api.streams import as_line
from ian_memory.simple import link, plaintext
from ian_memory.simple.actions import action_of, perform

_PURPOSE_HEADERS = (b"sec-purpose", b"purpose", b"x-purpose", b"x-moz")
_AHEAD_OF_A_CLICK = re.compile(r"prefetch|prerender|preview", re.IGNORECASE)
_LINK_PREVIEWERS = re.compile(
    r"Slackbot|Discordbot|TelegramBot|Twitterbot|LinkedInBot|facebookexternalhit|^WhatsApp/"
    r"|SkypeUriPreview|BingPreview|MicrosoftPreview|Googlebot|bingbot"
)


class Links:
    def __init__(self, runtime: Runtime, as_json: bool) -> None:
        self._runtime = runtime
        self._as_json = as_json
        self._media_type = "application/json" if as_json else "text/plain"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HttpRequest(scope, receive)
        origin = Origin(None, request.address, reply_headers={"x-robots-tag": "noindex"})
        try:
            status, body = 200, await self._answer(request, origin)
        except Exception as error:
            failed = failure(error)
            status, body = failed.status, self._refusal(failed)
            origin.reply_headers |= failed.headers
        if isinstance(body, Stream):
            return await respond_with_stream(scope, receive, send, body, origin.reply_headers)
        content_type = f"{self._media_type}; charset=utf-8".encode()
        return await respond(send, status, body.encode(), content_type, origin.reply_headers)

    async def _answer(self, request: HttpRequest, origin: Origin) -> str | Stream:
        method = request.scope["method"]
        if method not in ("GET", "HEAD"):
            raise wrong_method(method, ["GET", "HEAD"])
        given = link.parameters(request.scope["query_string"])
        credential = request.bearer or given.get("k")
        if not credential:
            raise Unauthenticated("Add k= and your API key, as in /memo?k=KEY&c=CHAIN&a=read")
        origin.caller = await self._runtime.authenticator.caller(credential)
        origin.idempotency_key = request.idempotency_key
        action = action_of(given)
        if not action.operation.reads_only:
            # A link checker follows a refused HEAD with a GET. A browser shows a successful
            # prefetch when the link is clicked, and does not ask again.
            if method == "HEAD":
                return ""
            if _is_unasked(request):
                raise Forbidden(
                    "Nothing was written: this looks like a preview. Open the link itself.",
                    code="prefetch_refused",
                )
        output = await perform(self._runtime, origin, origin.caller, action, given)
        return self._reply(action.name, given, output)

    def _reply(self, action: str, given: dict[str, str], output: Output) -> str | Stream:
        if isinstance(output, Stream):
            parts = _as_json_text(output) if self._as_json else output.parts
            return Stream(parts=parts, media_type=self._media_type)
        return output.model_dump_json() if self._as_json else plaintext.reply(action, given, output)

    def _refusal(self, failed: Failure) -> str:
        return failed.model_dump_json() if self._as_json else plaintext.refusal(failed)


async def _as_json_text(stream: Stream) -> AsyncGenerator[str]:
    """`{"text": ...}`, a part at a time."""
    async with aclosing(stream.parts) as parts:
        yield '{"text":"'
        async for part in parts:
            yield to_json(as_line(part)).decode()[1:-1]
        yield '"}'


def _is_unasked(request: HttpRequest) -> bool:
    """Whether software fetched the link by itself: ahead of a click, or as an image or a frame."""
    return (
        any(_AHEAD_OF_A_CLICK.search(request.header(name) or "") for name in _PURPOSE_HEADERS)
        or request.header(b"sec-fetch-dest") not in (None, "document", "empty")
        or _LINK_PREVIEWERS.search(request.header(b"user-agent") or "") is not None
    )
