"""The product as its users run it: the real command, in its own processes."""

import asyncio
import os
import re
import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlsplit

import asyncpg
import httpx

from ian_accounts.api_keys import new_secret
from ian_common.keyring import format_master_key, parse_master_key, read_master_key
from ian_common.sealing import Key
from ian_server.private_postgres import running_url
from ian_server.services import SERVICES
from tests.support.accounts import PASSWORD, open_account
from tests.support.api import Api
from tests.support.forking import Fork
from tests.support.postgres import copy_blank
from tests.support.processes import Process, free_port, is_listening

COMMAND = str(Path(sys.executable).with_name("ianagents"))


def environment(**settings):
    """The machine's environment with these settings, named as in `registration="open"`.

    Embedding is off unless asked for. An empty value gives a setting's default.
    """
    settings = {"embedding_model": "off", **settings}
    inherited = {name: each for name, each in os.environ.items() if "IANAGENTS_" not in name}
    return inherited | {f"IANAGENTS_{name.upper()}": str(each) for name, each in settings.items()}


def ianagents(*arguments, **settings):
    """Run the command to its end."""
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        env=environment(**settings),
        capture_output=True,
        text=True,
        timeout=120,
    )


def _in_database(url, work):
    async def run():
        connection = await asyncpg.connect(url)
        try:
            return await work(connection)
        finally:
            await connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, run()).result()


def sql(database_url, query, *arguments):
    return _in_database(database_url, lambda connection: connection.fetch(query, *arguments))


def new_database(server_url):
    name = f"test_{secrets.token_hex(4)}"
    sql(server_url, f"CREATE DATABASE {name}")
    return urlsplit(server_url)._replace(path=f"/{name}").geturl()


class Service(Process):
    forks = False
    """The tests turn this on, and the benchmarks do not."""

    def __init__(self, arguments, log, settings, command=COMMAND):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(
            [command, *arguments, "--port", str(self.port)], log, environment(**settings)
        )

    def launch(self):
        if self.forks and self.command[0] == COMMAND:
            self.log.touch()
            self.popen = Fork(self.command, self.log, self.env)
        else:
            super().launch()

    def is_ready(self):
        if not is_listening(self.port):
            return False
        try:
            return httpx.get(f"{self.url}/readyz", verify=False).is_success
        except httpx.TransportError:
            return False

    def start(self):
        self.launch()
        self.wait_until(self.is_ready)


class Server:
    """What tests can rely on in either mode. Use it as a context manager."""

    services: dict[str, Service]
    url: str
    mcp_url: str
    owner_key: str
    database_url: str
    folder: Path
    settings: dict

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        for service in self.services.values():
            service.launch()
        for service in self.services.values():
            service.wait_until(service.is_ready)

    def stop(self):
        with ThreadPoolExecutor() as threads:
            return list(threads.map(Service.stop, self.services.values()))

    def cold(self):
        """Makes it start with no fork and no ready-made database, just as a user's does."""
        for service in self.services.values():
            service.forks = False
        return self

    def restart(self):
        self.stop()
        self.start()

    @property
    def output(self):
        return "".join(service.output for service in self.services.values())

    @contextmanager
    def expecting_no_traceback(self):
        sizes = {each: each.log.stat().st_size for each in self.services.values()}
        yield self
        logged = "".join(each.output_from(sizes.get(each, 0)) for each in self.services.values())
        assert "Traceback" not in logged, logged[logged.find("Traceback") :][:5000]

    def sql(self, query, *arguments):
        return sql(self.database_url, query, *arguments)

    def operate(self, *arguments, expect=0, **settings):
        """Run an operator's command on this server's data, and give what it printed."""
        done = ianagents(*arguments, **self.settings | settings)
        output = done.stdout + done.stderr
        assert done.returncode == expect and "Traceback" not in output, output
        return output

    def diagnosis(self, **settings):
        """What `doctor` reports, when it finds a fault. It imports every service, so it forks."""
        with NamedTemporaryFile("r") as log:
            env = environment(**self.settings | settings)
            status = Fork([COMMAND, "doctor"], Path(log.name), env).wait(120)
            report = log.read()
        assert status == 1 and "Traceback" not in report, report
        return report

    def api(self, key=None):
        return Api(self.url, self.mcp_url, key)

    def owner(self):
        return self.api(self.owner_key)

    def register(self):
        """A client for a new account. It also has `email`, `user` and a session `token`."""
        with self.api() as anonymous:
            return self._signed_in(
                anonymous.post("/auth/register", email=_new_email(), password=PASSWORD)
            )

    def new_account(self):
        """Like `register`, at a fraction of the cost, for tests that are about something else."""
        opening = partial(open_account, master_key=self.master_key(), email=_new_email())
        return self._signed_in(_in_database(self.database_url, opening))

    def _signed_in(self, account):
        api = self.api(account["api_key"])
        api.email, api.user, api.token = account["user"]["email"], account["user"], account["token"]
        return api


def _new_email():
    return f"{secrets.token_hex(6)}@example.com"


class Embedded(Server):
    mode = "embedded"

    def __init__(self, folder, command=COMMAND, **settings):
        self.folder, self.data = folder, folder / "data"
        self.settings = {**settings, "data_dir": self.data}
        serve = ["serve", "--data-dir", str(self.data)]
        self.process = Service(serve, folder / "server.log", settings, command)
        self.process.forks &= command == COMMAND
        self.services = {"server": self.process}
        self.url, self.mcp_url = self.process.url, f"{self.process.url}/mcp"

    def start(self):
        if self.process.forks:
            copy_blank(self.data / "postgres")
        super().start()

    def master_key(self):
        return read_master_key(self.data / "master.key")

    @property
    def owner_key(self):
        return re.search(r"iak_\w+", self.output)[0]

    @property
    def database_url(self):
        return running_url(self.data / "postgres")


class Cluster(Server):
    """Each service is its own process, on a database and topics of its own, with no sweep."""

    mode = "cluster"

    def __init__(self, folder, programs, **settings):
        self.folder, self.programs, self.owner_key = folder, programs, new_secret()
        self.database_url = new_database(programs.database_url)
        self.settings = {
            "database_url": self.database_url,
            "kafka_servers": programs.kafka_servers,
            "kafka_topic_prefix": f"test-{secrets.token_hex(4)}",
            "kafka_partitions": 4,
            "redis_url": programs.redis_url,
            "master_key": format_master_key(Key.generate()),
            "owner_key": self.owner_key,
            "sweep_seconds": 0,
            **settings,
        }
        self.services = {}
        for service in SERVICES:
            self.add(service)
        self.url = self.services["ingest-api"].url
        self.mcp_url = f"{self.services['mcp-gateway'].url}/mcp"

    def master_key(self):
        return parse_master_key(self.settings["master_key"], "the settings")

    def add(self, service):
        """Another process of a service, not yet started."""
        name = service if service not in self.services else f"{service}-{len(self.services)}"
        self.services[name] = Service(["run", service], self.folder / f"{name}.log", self.settings)
        return self.services[name]
