"""A loopback proxy in front of a test's server, which can lose, cut or replace its replies."""

import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx

FAULT_HEADER = "x-test-fault"
_FORWARDED = ("authorization", "content-type", "idempotency-key")


class Relayed(NamedTuple):
    key: str | None
    reply: httpx.Response | None


class Relay:
    """Each request takes the next of `faults`, or else the one in its `x-test-fault` header.

    `lose` forwards it and drops the reply, `cut` drops the reply's second half, `hang` never
    answers, and a status is given in place of forwarding. `pages` are served as they are.
    """

    def __init__(self, url):
        self.faults, self.seen, self.pages = deque(), [], {}
        self.upstream = httpx.Client(base_url=url, timeout=120, verify=False)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.relay = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self.upstream.close()


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        relay, key = self.server.relay, self.headers["idempotency-key"]
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if page := relay.pages.get(self.path):
            return self.answer(200, *page)
        fault = relay.faults.popleft() if relay.faults else self.headers.get(FAULT_HEADER, "")
        if fault == "hang" or fault.isdigit():
            relay.seen.append(Relayed(key, None))
            if fault == "hang":
                return self.rfile.read()
            return self.answer(int(fault), "text/html", b"<h1>A proxy's own page</h1>")
        headers = {name: self.headers[name] for name in _FORWARDED if name in self.headers}
        reply = relay.upstream.request(self.command, self.path, headers=headers, content=body)
        relay.seen.append(Relayed(key, reply))
        if fault == "lose":
            return None
        sent = len(reply.content) // 2 if fault == "cut" else None
        return self.answer(reply.status_code, reply.headers["content-type"], reply.content, sent)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def answer(self, status, content_type, body, sent=None):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:sent])

    def log_message(self, *_):
        pass
