"""An HTTP client that costs little, so that on two cores the server is what gets measured."""

import asyncio
import json
from urllib.parse import urlencode, urlsplit

import httptools


class Connection(asyncio.Protocol):
    """One keep-alive connection, one request at a time."""

    @classmethod
    async def open(cls, url, key=None):
        address = urlsplit(url)
        loop = asyncio.get_running_loop()
        _, connection = await loop.create_connection(cls, address.hostname, address.port)
        connection.headers = (
            f"host: {address.netloc}\r\ncontent-type: application/json\r\n"
            "accept: application/json, text/event-stream\r\n"
        ) + (f"authorization: Bearer {key}\r\n" if key else "")
        return connection

    def encode(self, method, path, arguments):
        """Kept apart from `send`, so that it can be done before the clock starts."""
        body = b""
        if method in ("GET", "DELETE"):
            path += f"?{urlencode(arguments, doseq=True)}" if arguments else ""
        else:
            body = json.dumps(arguments).encode()
        head = f"{method} {path} HTTP/1.1\r\n{self.headers}content-length: {len(body)}\r\n\r\n"
        return head.encode() + body

    async def send(self, request):
        """The reply's body. Raises unless it is a success."""
        self._reply, self._body = asyncio.get_running_loop().create_future(), []
        self._transport.write(request)
        status = await self._reply
        body = b"".join(self._body)
        if status >= 300:
            raise RuntimeError(f"{status}: {body[:500]}")
        return body

    async def call(self, method, path, /, **arguments):
        return json.loads(await self.send(self.encode(method, path, arguments)))

    def close(self):
        self._transport.close()

    def connection_made(self, transport):
        self._transport, self._parser = transport, httptools.HttpResponseParser(self)
        self._reply = None

    def data_received(self, data):
        self._parser.feed_data(data)

    def connection_lost(self, error):
        if self._reply and not self._reply.done():
            self._reply.set_exception(error or ConnectionError("the server hung up"))

    def on_body(self, chunk):
        self._body.append(chunk)

    def on_message_complete(self):
        self._reply.set_result(self._parser.get_status_code())
