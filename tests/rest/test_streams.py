import asyncio
import socket
from contextlib import asynccontextmanager

import httpx
import pytest
import uvicorn

from ian_common.errors import Conflict
from ian_ingest_api.streaming import respond_with_stream
from ian_memory.api.models import Output, Stream
from ian_memory.api.streams import collected


class Token(Output):
    event: str = "token"
    text: str


async def parts(*items):
    for item in items:
        if isinstance(item, Exception):
            raise item
        yield item


@asynccontextmanager
async def serving(stream):
    async def app(scope, receive, send):
        await respond_with_stream(scope, receive, send, stream, {})

    config = uvicorn.Config(app, interface="asgi3", lifespan="off", ws="none", log_config=None)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        task = asyncio.create_task(server.serve([listener]))
        try:
            async with httpx.AsyncClient(base_url=url, timeout=60, verify=False) as client:
                yield client
        finally:
            server.should_exit = True
            await task


async def test_text_cannot_forge_an_event_and_a_failure_is_the_last_one():
    stream = Stream(parts=parts(Token(text="a\nb"), "x\n\nevent: done", Conflict("Stale.")))
    async with serving(stream) as client:
        response = await client.get("/")
    assert response.headers["content-type"].startswith("text/event-stream")
    assert response.text.split("\n\n") == [
        'event: token\ndata: {"event":"token","text":"a\\nb"}',
        "data: x\ndata: \ndata: event: done",
        'event: error\ndata: {"error":"conflict","message":"Stale.","status":409}',
        "",
    ]


async def test_a_download_is_named_and_sent_in_chunks():
    stream = Stream(parts=parts("a\n", Token(text="b")), media_type="text/plain", filename='é"\n')
    async with serving(stream) as client:
        response = await client.get("/")
    assert response.text == 'a\n{"event":"token","text":"b"}\n'
    assert response.headers["transfer-encoding"] == "chunked"
    assert response.headers["content-disposition"] == "attachment; filename*=UTF-8''%C3%A9%22%0A"


async def test_a_broken_download_does_not_pass_for_a_whole_one():
    stream = Stream(parts=parts("a", Conflict("Stale.")), media_type="text/plain")
    async with serving(stream) as client:
        with pytest.raises(httpx.RemoteProtocolError):
            await client.get("/")


async def test_a_stream_is_closed_when_its_client_goes_away():
    closed = asyncio.Event()

    async def endless():
        try:
            yield "first"
            await asyncio.Event().wait()
        finally:
            closed.set()

    async with serving(Stream(parts=endless())) as client:
        async with client.stream("GET", "/") as response:
            assert await anext(response.aiter_lines()) == "data: first"
        await asyncio.wait_for(closed.wait(), 60)


async def test_a_collected_stream_is_bounded_and_says_so():
    assert (await collected(Stream(parts=parts("a", "b")), 10)).text == "ab"
    cut = await collected(Stream(parts=parts(*["abcd"] * 100)), 10)
    assert cut.text.startswith("abcdabcdabcd\n[Cut here.")
