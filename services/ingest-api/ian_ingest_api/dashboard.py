"""Serves the dashboard's files, which hatch_build.py builds from dashboard/."""

from pathlib import Path
from typing import Any

from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from ian_memory.api.http import ALWAYS_SENT

_BUILT = Path(__file__).with_name("static")
_HEADERS = {name.decode(): value.decode() for name, value in ALWAYS_SENT} | {
    # The files keep their names from one version to the next, so a browser must ask each time.
    "cache-control": "no-cache",
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
}
_NOT_BUILT = (
    "ianagents is running, but was installed without its dashboard.\n"
    "To build it, unset IANAGENTS_SKIP_DASHBOARD, remove .tools/skip-dashboard if it is there,\n"
    "install again (in a checkout: make --always-make install), and restart.\n"
)


class _Files(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(_HEADERS)
        return response


def routes() -> list[BaseRoute]:
    if not (_BUILT / "index.html").exists():
        return [Route("/", lambda _: PlainTextResponse(_NOT_BUILT, headers=_HEADERS))]
    files = _Files(directory=_BUILT)

    async def index(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    return [Route("/", index), Mount("/dashboard", GZipMiddleware(files, compresslevel=1))]
