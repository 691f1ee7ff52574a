"""Serves the pages under /memory/."""

from starlette.types import Receive, Scope, Send

from ian_memory.api.call import Origin
from ian_memory.api.http import HttpRequest, respond, respond_with_failure
from ian_memory.api.runtime import Runtime
from ian_memory.pages import page

_HEADERS = {"content-security-policy": page.CONTENT_SECURITY_POLICY, "x-robots-tag": "noindex"}


class MemoryPages:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HttpRequest(scope, receive)
        origin = Origin(None, request.address, reply_headers=dict(_HEADERS))
        token = scope["path_params"]["name"].removesuffix(".html")
        try:
            html = await page.render(self._runtime, origin, token, request.parameter("offset"))
        except Exception as error:
            return await respond_with_failure(send, error, origin.reply_headers)
        return await respond(
            send, 200, html.encode(), b"text/html; charset=utf-8", origin.reply_headers
        )
