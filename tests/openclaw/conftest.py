import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.openclaw.bots import Bot, plugin_config


@pytest.fixture
def api(shared_embedded):
    """The plugin only speaks REST, which is the same in both modes."""
    with shared_embedded.new_account() as api:
        yield api


@pytest.fixture
def new_bot(api, tmp_path):
    """Bots of one test share a folder, so the second is the first after a restart."""
    return lambda **settings: Bot(tmp_path, plugin_config(api, **settings))


@pytest.fixture
def bot(new_bot):
    with new_bot() as bot:
        yield bot


class _Relay(BaseHTTPRequestHandler):
    def do_POST(self):
        relay, body = self.server, self.rfile.read(int(self.headers["content-length"]))
        if relay.state == "silent":
            relay.ended.wait()
        if relay.state in ("down", "silent"):
            return
        if isinstance(relay.state, tuple):
            self.answer(*relay.state)
            return
        response = relay.api.http.post(self.path, content=body)
        if relay.state == "loses replies":
            return
        self.answer(response.status_code, response.content)

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def relay(api):
    """A proxy, whose `state` is up, down, silent, "loses replies" or an answer."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Relay) as relay:
        relay.api, relay.state, relay.ended = api, "up", threading.Event()
        relay.url = f"http://127.0.0.1:{relay.server_port}"
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        yield relay
        relay.ended.set()
        relay.shutdown()
