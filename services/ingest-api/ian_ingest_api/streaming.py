"""Sends a `Stream`, as server-sent events or as a chunked download."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from urllib.parse import quote

from starlette.types import Receive, Scope, Send

from ian_memory.api.failures import failure
from ian_memory.api.http import ALWAYS_SENT
from ian_memory.api.models import Output, Stream
from ian_memory.api.streams import as_line

_EVENTS = "text/event-stream"
# Well under the minute after which proxies commonly drop a silent connection.
_KEEP_ALIVE_SECONDS = 15
_LINE_END = re.compile(r"\r\n|\r|\n")

_Write = Callable[[str], Awaitable[None]]


async def respond_with_stream(
    scope: Scope, receive: Receive, send: Send, stream: Stream, headers: Mapping[str, str]
) -> None:
    """Returns when the stream ends or the client goes away."""
    headers = {**headers, "content-type": f"{stream.media_type}; charset=utf-8"}
    headers["x-accel-buffering"] = "no"
    if stream.filename:
        name = quote(stream.filename, safe="")
        headers["content-disposition"] = f"attachment; filename*=UTF-8''{name}"
    raw = [*ALWAYS_SENT, *((name.encode(), value.encode()) for name, value in headers.items())]

    async def write(text: str) -> None:
        await send({"type": "http.response.body", "body": text.encode(), "more_body": True})
        await asyncio.sleep(0)  # `send` yields only when the socket is full.

    async def pump() -> None:
        whole = scope["method"] == "HEAD" or await _write_parts(stream, write)
        # Left unfinished, the connection is dropped, so a broken download cannot pass for whole.
        if whole:
            await send({"type": "http.response.body"})

    await send({"type": "http.response.start", "status": 200, "headers": raw})
    async with aclosing(stream.parts):
        tasks = [asyncio.create_task(pump()), asyncio.create_task(_disconnection(receive))]
        if stream.media_type == _EVENTS:
            tasks.append(asyncio.create_task(_keep_alive(write)))
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


async def _write_parts(stream: Stream, write: _Write) -> bool:
    """Whether the client now knows how it ended."""
    as_events = stream.media_type == _EVENTS
    try:
        async for part in stream.parts:
            await write(_event(part, getattr(part, "event", None)) if as_events else as_line(part))
    except Exception as error:
        failed = failure(error)
        if as_events:
            await write(_event(failed, "error"))
        return as_events
    return True


def _event(part: Output | str, name: str | None) -> str:
    lines = _LINE_END.split(part) if isinstance(part, str) else [part.model_dump_json()]
    heading = f"event: {name}\n" if name else ""
    return heading + "".join(f"data: {line}\n" for line in lines) + "\n"


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _keep_alive(write: _Write) -> None:
    while True:
        await asyncio.sleep(_KEEP_ALIVE_SECONDS)
        await write(":\n\n")
