"""The two clients. They differ only in how they wait."""

from __future__ import annotations

import os
import time
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Awaitable,
    Callable,
    Generator,
    Iterable,
    Iterator,
)
from contextlib import aclosing, closing
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from ianagents.calls import Call, Flow, Part, R
from ianagents.errors import ApiError, IanError
from ianagents.generated import Operations
from ianagents.history import History
from ianagents.methods import P
from ianagents.paging import following, require_paged
from ianagents.signing import AgentKey, signed
from ianagents.streams import PartReader

# httpx and asyncio take far longer to import than all the rest, so they wait until needed.
if TYPE_CHECKING:
    import httpx

    from ianagents.exchange import Exchange

DEFAULT_URL = "http://127.0.0.1:8470"
_CONNECT_SECONDS = 10


class _Client(Operations, History):
    def __init__(
        self,
        api_key: str | None = None,
        url: str | None = None,
        *,
        timeout: float = 120,
        retries: int = 3,
        signing_keys: Iterable[AgentKey] = (),
    ) -> None:
        """`api_key` and `url` default to IANAGENTS_API_KEY and IANAGENTS_URL."""
        import httpx

        from ianagents.exchange import header_value

        api_key = (os.environ.get("IANAGENTS_API_KEY", "") if api_key is None else api_key).strip()
        self._api_key = api_key and header_value("api_key", api_key)
        self.url = (url or os.environ.get("IANAGENTS_URL") or DEFAULT_URL).strip().rstrip("/")
        try:
            address = urlsplit(self.url)
            is_sound = address.hostname and address.port != 0 and not address.query
        except ValueError:
            is_sound = False
        if not is_sound or address.scheme not in ("http", "https"):
            raise ValueError(f"url: give the server's address, such as {DEFAULT_URL}.")
        self._retries = retries
        self._signing_keys = {key.agent_id: key for key in signing_keys}
        self._failures = (httpx.RequestError, ApiError)
        self._open(
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            # Loading certificates is slow, and plain HTTP, with no redirects, never needs them.
            verify=address.scheme == "https",
            # A proxy cannot reach this machine's own server, and has no business seeing its key.
            trust_env=address.hostname not in ("localhost", "127.0.0.1", "::1"),
        )

    def _open(self, **options: Any) -> None:
        raise NotImplementedError

    def _exchange(self, call: Call) -> Exchange:
        from ianagents.exchange import Exchange

        if call.signed and self._signing_keys:
            call = call._replace(arguments=signed(call.arguments, self._signing_keys))
        return Exchange(call, self.url, self._api_key, self._retries)


class IanClient(_Client):
    """A method for each of the server's operations. Threads can share one client."""

    def _open(self, **options: Any) -> None:
        import httpx

        self.http = httpx.Client(**options)
        """Its connections, for a request that is no operation. They add no key."""

    def close(self) -> None:
        self.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def pages(self, method: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Iterator[R]:
        """Every page of a listing: `client.pages(client.search, "my-project", limit=100)`."""
        require_paged(method)
        asked: Any = kwargs
        while asked is not None:
            page = method(*args, **asked)
            asked = following(asked, page)
            yield page

    def run(self, flow: Flow[R]) -> R:
        resume: Callable[[Any], Call] = flow.send
        outcome = None
        while True:
            try:
                exchange = self._exchange(resume(outcome))
            except StopIteration as end:
                result: R = end.value
                return result
            try:
                resume, outcome = flow.send, self._send(exchange, streaming=False)
            except IanError as error:
                resume, outcome = flow.throw, error

    def stream(self, call: Call) -> Generator[Part, None, None]:
        exchange = self._exchange(call)
        response: httpx.Response = self._send(exchange, streaming=True)
        reader = PartReader(response.headers.get("content-type", ""))
        with closing(response):
            try:
                for text in response.iter_text():
                    yield from reader.feed(text)
            except self._failures as error:
                raise exchange.failure(error) from error.__cause__

    def _send(self, exchange: Exchange, streaming: bool) -> Any:
        request = self.http.build_request(**exchange.request)
        while True:
            try:
                response = self.http.send(request, stream=streaming)
                if streaming and response.is_success:
                    return response
                response.read()
                return exchange.reply(response)
            except self._failures as error:
                time.sleep(exchange.delay_after(error))


class AsyncIanClient(_Client):
    """`IanClient` for asyncio: await its methods, and use `async for` on pages and streams."""

    def _open(self, **options: Any) -> None:
        import httpx

        self.http = httpx.AsyncClient(**options)

    async def aclose(self) -> None:
        await self.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def pages(
        self, method: Callable[P, Awaitable[R]], /, *args: P.args, **kwargs: P.kwargs
    ) -> AsyncIterator[R]:
        require_paged(method)
        asked: Any = kwargs
        while asked is not None:
            page = await method(*args, **asked)
            asked = following(asked, page)
            yield page

    async def run(self, flow: Flow[R]) -> R:
        resume: Callable[[Any], Call] = flow.send
        outcome = None
        while True:
            try:
                exchange = self._exchange(resume(outcome))
            except StopIteration as end:
                result: R = end.value
                return result
            try:
                resume, outcome = flow.send, await self._send(exchange, streaming=False)
            except IanError as error:
                resume, outcome = flow.throw, error

    async def stream(self, call: Call) -> AsyncGenerator[Part, None]:
        exchange = self._exchange(call)
        response: httpx.Response = await self._send(exchange, streaming=True)
        reader = PartReader(response.headers.get("content-type", ""))
        async with aclosing(response):
            try:
                async for text in response.aiter_text():
                    for part in reader.feed(text):
                        yield part
            except self._failures as error:
                raise exchange.failure(error) from error.__cause__

    async def _send(self, exchange: Exchange, streaming: bool) -> Any:
        import asyncio

        request = self.http.build_request(**exchange.request)
        while True:
            try:
                response = await self.http.send(request, stream=streaming)
                if streaming and response.is_success:
                    return response
                await response.aread()
                return exchange.reply(response)
            except self._failures as error:
                await asyncio.sleep(exchange.delay_after(error))
