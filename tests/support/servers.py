"""The product as its users run it: the real command, in its own processes."""

import asyncio
import os
import re
import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg
import httpx

from ian_accounts.api_keys import new_secret
from ian_common.keyring import format_master_key
from ian_common.sealing import Key
from ian_server.private_postgres import running_url
from ian_server.services import SERVICES
from tests.support.api import Api
from tests.support.processes import Process, free_port

COMMAND = str(Path(sys.executable).with_name("ianagents"))
PASSWORD = "correct horse battery"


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


def sql(database_url, query, *arguments):
    async def fetch():
        connection = await asyncpg.connect(database_url)
        try:
            return await connection.fetch(query, *arguments)
        finally:
            await connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, fetch()).result()


def new_database(server_url):
    name = f"test_{secrets.token_hex(4)}"
    sql(server_url, f"CREATE DATABASE {name}")
    return urlsplit(server_url)._replace(path=f"/{name}").geturl()


class Service(Process):
    def __init__(self, arguments, log, settings, command=COMMAND):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(
            [command, *arguments, "--port", str(self.port)], log, environment(**settings)
        )

    def is_ready(self):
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

    def restart(self):
        self.stop()
        self.start()

    @property
    def output(self):
        return "".join(service.output for service in self.services.values())

    def sql(self, query, *arguments):
        return sql(self.database_url, query, *arguments)

    def operate(self, *arguments, expect=0, **settings):
        """Run an operator's command on this server's data, and give what it printed."""
        done = ianagents(*arguments, **self.settings | settings)
        output = done.stdout + done.stderr
        assert done.returncode == expect and "Traceback" not in output, output
        return output

    def fails_to(self, *arguments, **settings):
        return self.operate(*arguments, expect=1, **settings)

    def api(self, key=None):
        return Api(self.url, self.mcp_url, key)

    def owner(self):
        return self.api(self.owner_key)

    def register(self):
        """A client for a new account. It also has `email`, `user` and a session `token`."""
        email = f"{secrets.token_hex(6)}@example.com"
        with self.api() as anonymous:
            account = anonymous.post("/auth/register", email=email, password=PASSWORD)
        api = self.api(account["api_key"])
        api.email, api.user, api.token = email, account["user"], account["token"]
        return api


class Embedded(Server):
    mode = "embedded"

    def __init__(self, folder, command=COMMAND, **settings):
        self.folder, self.data = folder, folder / "data"
        self.settings = {**settings, "data_dir": self.data}
        serve = ["serve", "--data-dir", str(self.data)]
        self.process = Service(serve, folder / "server.log", settings, command)
        self.services = {"server": self.process}
        self.url, self.mcp_url = self.process.url, f"{self.process.url}/mcp"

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

    def add(self, service):
        """Another process of a service, not yet started."""
        name = service if service not in self.services else f"{service}-{len(self.services)}"
        self.services[name] = Service(["run", service], self.folder / f"{name}.log", self.settings)
        return self.services[name]
