import asyncio
import inspect
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ianagents import AsyncIanClient, IanClient, exchange
from tests.support.processes import ROOT, missing
from tests.support.relay import Relay
from tests.support.scripted_llm import ScriptedLlm
from tests.support.servers import Embedded, environment

UV = Path(sys.executable).with_name("uv")
NODE_BIN = ROOT / ".tools/node/bin"
NO_TELEMETRY = {
    "OPENAI_AGENTS_DISABLE_TRACING": "true",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
}


@pytest.fixture(scope="session")
def run():
    """Runs a program to its end and gives its output. With `api`, it is that account's."""

    def run(*command, api=None, **options):
        env = environment(**{"url": api.url, "api_key": api.key} if api else {}) | NO_TELEMETRY
        env["PATH"] = f"{NODE_BIN}:{env['PATH']}"
        command = list(map(str, command))
        done = subprocess.run(command, env=env, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def installed_python(run, tmp_path_factory):
    """An interpreter that has the client's wheel, and nothing of the server."""
    folder = tmp_path_factory.mktemp("python-client")
    run(UV, "build", "--out-dir", folder / "dist", ROOT / "sdks/python")
    run(UV, "venv", "--python", sys.executable, folder / "venv")
    pinned = ["--constraints", ROOT / "requirements.lock"]
    run(UV, "pip", "install", "--python", folder / "venv", *pinned, *folder.glob("dist/*.whl"))
    return folder / "venv/bin/python"


@pytest.fixture(scope="session")
def node_project(run, tmp_path_factory):
    """A project that has installed the packed client, with the programs of `node/`."""
    source = ROOT / "sdks/typescript"
    if not (NODE_BIN.exists() and (source / "node_modules").exists()):
        missing("Run .ci/install-sdk first.")
    folder = tmp_path_factory.mktemp("node-client")
    shutil.copytree(Path(__file__).with_name("node"), folder, dirs_exist_ok=True)
    (folder / "package.json").write_text('{"type": "module"}')
    run("npm", "pack", "--pack-destination", folder, cwd=source)
    run("npm", "install", "--offline", "--no-audit", *folder.glob("*.tgz"), cwd=folder)
    return folder


@pytest.fixture(scope="session")
def full_server(shared_llm, tmp_path_factory):
    """It has a language model and an embedding model, both scripted, and may be restarted."""
    with ScriptedLlm() as embeddings:
        settings = {
            "registration": "open",
            "llm_url": shared_llm.url,
            "llm_api_key": "sk-scripted",
            "embedding_model": "scripted",
            "embedding_url": embeddings.url,
            "embedding_api_key": "sk-scripted",
        }
        with Embedded(tmp_path_factory.mktemp("for-clients"), **settings) as server:
            yield server


@pytest.fixture
def full_api(full_server):
    with full_server.new_account() as api:
        yield api


@pytest.fixture
def relay(api):
    with Relay(api.url) as relay:
        yield relay


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(exchange, "_FIRST_DELAY_SECONDS", 0.001)


class Awaited:
    """Drives the async client from a plain test, so that one test serves both clients."""

    def __init__(self, client, runner):
        self._client, self._runner = client, runner

    def __getattr__(self, name):
        def call(*args, **kwargs):
            args = [getattr(each, "method", each) for each in args]
            result = call.method(*args, **kwargs)
            return self._each(result) if inspect.isasyncgen(result) else self._runner.run(result)

        call.method = getattr(self._client, name)
        return call

    def _each(self, generator):
        async def following():
            return await anext(generator, None)

        return iter(lambda: self._runner.run(following()), None)


@pytest.fixture(params=["blocking", "async"])
def connect(request, quick_retries):
    """Takes a client's arguments."""
    closers = []
    with asyncio.Runner() as runner:

        def connect(*args, **kwargs):
            if request.param == "blocking":
                client = IanClient(*args, **kwargs)
                closers.append(client.close)
            else:
                client = Awaited(AsyncIanClient(*args, **kwargs), runner)
                closers.append(client.aclose)
            return client

        yield connect
        for close in closers:
            close()
