import json
import os
import stat
import subprocess

import httpx
import pytest

from ian_server.services import SERVICES
from tests.support.api import Api
from tests.support.deploy_tools import DEPLOY, output_of, tool
from tests.support.processes import Process, eventually, free_port, is_listening
from tests.support.servers import Cluster

# Where the outside programs are, and a port that six processes on one host cannot share.
OF_THE_HOST = {"database_url", "kafka_servers", "redis_url", "qdrant_url", "metrics_port"}


@pytest.fixture(scope="module")
def secrets_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("compose") / ".env"
    output_of(DEPLOY / "make-secrets", file)
    return file


@pytest.fixture(scope="module")
def services(secrets_file):
    files = ["--file", DEPLOY / "compose.yaml", "--env-file", secrets_file]
    config = output_of(tool("docker-compose"), *files, "config", "--format=json", env={})
    return json.loads(config)["services"]


def test_secrets_are_private_and_never_overwritten(secrets_file):
    before = secrets_file.read_text()
    assert subprocess.run([DEPLOY / "make-secrets", secrets_file], capture_output=True).returncode
    assert secrets_file.read_text() == before
    assert stat.S_IMODE(secrets_file.stat().st_mode) == 0o600


def test_only_the_proxy_has_a_port_and_only_on_loopback(services):
    assert services.keys() == {*SERVICES, "proxy", "postgres", "kafka", "redis", "qdrant"}
    ports = [(name, p["host_ip"]) for name, each in services.items() for p in each.get("ports", ())]
    assert ports == [("proxy", "127.0.0.1")]


async def test_a_cluster_runs_on_its_commands_and_settings_behind_its_proxy(
    services, cluster_programs, tmp_path
):
    environment = services["ingest-api"]["environment"]
    settings = {name.removeprefix("IANAGENTS_").lower(): each for name, each in environment.items()}
    cluster = Cluster(
        tmp_path,
        cluster_programs,
        **{name: settings[name] for name in settings.keys() - OF_THE_HOST},
    )
    only_in_tests = {"kafka_topic_prefix", "kafka_partitions", "sweep_seconds"}
    assert cluster.settings.keys() - settings.keys() == only_in_tests
    for name, service in cluster.services.items():
        assert services[name]["command"] == service.command[1:-2]
        assert services[name]["environment"] == environment

    port = free_port()
    url = f"http://127.0.0.1:{port}"
    where = {
        name.upper().replace("-", "_"): f"127.0.0.1:{service.port}"
        for name, service in cluster.services.items()
    }
    proxy = Process(
        [tool("caddy"), "run", "--config", DEPLOY / "Caddyfile"],
        tmp_path / "proxy.log",
        {**where, "PORT": str(port), "BIND": "127.0.0.1", "HOME": os.fspath(tmp_path)},
    )
    with cluster, Api(url, f"{url}/mcp", settings["owner_key"]) as api:
        proxy.launch()
        try:
            proxy.wait_until(lambda: is_listening(port))
            api.append("through one port")
            async with api.mcp(chain="project") as tools:
                assert "through one port" in await tools.text("search", text="port")

            eventually(lambda: sign_in(url, "127.0.0.2", claiming="192.0.2.1") == 429)
            assert sign_in(url, "127.0.0.2", claiming="192.0.2.2") == 429
            assert sign_in(url, "127.0.0.3", claiming="127.0.0.2") == 401

            cluster.services["mcp-gateway"].stop()
            assert api.http.post("/mcp", params={"key": api.key}).status_code == 502
            eventually(lambda: "http.log.error" in proxy.output)
            assert api.key not in proxy.output
        finally:
            proxy.kill()


def sign_in(url, source, claiming):
    with httpx.Client(transport=httpx.HTTPTransport(local_address=source, verify=False)) as client:
        body = {"email": "nobody@example.com", "password": "not the password"}
        headers = {"x-forwarded-for": claiming}
        return client.post(f"{url}/auth/login", json=body, headers=headers, timeout=60).status_code
