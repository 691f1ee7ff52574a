"""What a trial needs of a memory server."""

import os
from contextlib import ExitStack, nullcontext
from pathlib import Path
from unittest.mock import patch

import httpx
import psutil

from ian_server import private_postgres
from tests.support.postgres import local_postgres
from tests.support.processes import ROOT, Process, free_port, is_listening

INSTALLED = ROOT / ".tools/peers"
TOP = 10
_QUIET = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1"}


class Peer:
    """A subclass's docstring says how it was set up, and is printed with the figures.

    `append`, `load`, `recall`, `keywords` and `verify` give a `(method, path, arguments)`, or are
    None where there is no such thing. `saved` and `verified` count the thoughts in their replies,
    and `found` gives their texts.
    """

    name: str
    program: Path
    url: str
    key = None
    keywords = verify = postgres_home = process = None
    can_rerank = True
    batch = 100

    def __init__(self, bench):
        self.bench, self.folder, self.stack = bench, bench.new_folder(), ExitStack()
        self._http = self.stack.enter_context(httpx.Client(timeout=600))

    def __enter__(self):
        with self.stack:
            self.start()
            self.stack = self.stack.pop_all()
        return self

    def __exit__(self, *_):
        self.stack.close()

    def prepare(self, chain, for_quality=False, rerank=False):
        """Before a chain is first written to, and before each way of asking it."""

    def fill(self, chain, thoughts):
        for start in range(0, len(thoughts), self.batch):
            batch = thoughts[start : start + self.batch]
            assert self.saved(self.ask(*self.load(chain, batch))) == len(batch)
        self.settle(chain)

    def fill_with_turns(self, chain, turns):
        self.fill(chain, turns)

    def settle(self, chain):
        """Wait until all that was saved can be found by meaning."""

    def loading_fast(self):
        """Holds while the large chain is loaded, which is not timed."""
        return nullcontext()

    def already_large(self):
        """The name and size of a large chain, where one needs no loading."""

    def ask(self, method, path, arguments):
        headers = {"authorization": f"Bearer {self.key}"} if self.key else {}
        carried = {"params" if method == "GET" else "json": arguments}
        reply = self._http.request(method, self.url + path, headers=headers, **carried)
        assert reply.is_success, reply.text
        return reply.json()

    def launch(self, command, **settings):
        """`{port}` in the command or a setting stands for a free port."""
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        own = {"PATH": os.defpath, "HOME": self.folder, **_QUIET, **settings}
        environment = {name: str(each).replace("{port}", str(port)) for name, each in own.items()}
        command = [str(each).replace("{port}", str(port)) for each in command]
        self.process = Process(command, self.folder / "server.log", environment)
        self.process.launch()
        self.stack.callback(self.process.stop)
        self.process.wait_until(lambda: is_listening(port))

    def start_postgres(self):
        """A build with more extensions than ours, but started as ours is."""
        self.postgres_home = self.folder / "postgres"
        with patch.object(private_postgres, "binaries", lambda: INSTALLED / "postgres/bin"):
            return self.stack.enter_context(local_postgres(self.postgres_home))

    def megabytes(self):
        """Of the server, and of its Postgres."""
        server = _resident([psutil.Process(self.process.popen.pid)])
        if not self.postgres_home:
            return server, "none"
        pid = (self.postgres_home / "data/postmaster.pid").read_text().split()[0]
        postgres = psutil.Process(int(pid))
        return server, _resident([postgres, *postgres.children()])


def _resident(processes):
    infos = [each.memory_full_info() for each in processes]
    return sum(getattr(each, "pss", each.rss) for each in infos) / 2**20
