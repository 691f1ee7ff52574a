"""A webhook receiver on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.processes import eventually


class Received(NamedTuple):
    headers: dict
    body: bytes

    @property
    def message(self):
        return json.loads(self.body)


class Receiver:
    """Answers with `status` and `headers`, but not while `answering` is clear."""

    def __init__(self, status=200, port=0, headers=()):
        self.status, self.received = status, []
        self.answering = threading.Event()
        self.answering.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                status = receiver.status
                receiver.received.append(Received(dict(self.headers), body))
                receiver.answering.wait()
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/hook"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def messages(self, count):
        """Every message so far, once there are at least `count`."""
        eventually(lambda: len(self.received) >= count)
        return [each.message for each in self.received]

    def contents(self, count):
        return [message["data"]["content"] for message in self.messages(count)]
