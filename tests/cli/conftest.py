import os
import socket

import pytest
from typer.testing import CliRunner

from ian_cli.main import app
from tests.support.servers import COMMAND


class Shell:
    """A user's home and repository. The command runs in this process, which is quicker."""

    def __init__(self, home, repository, api):
        self.home, self.repository, self.api = home, repository, api

    def run(self, *arguments, status=0, input=None):
        arguments = [str(each) for each in arguments]
        result = CliRunner().invoke(app, arguments, input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def connect(self, client, *options, status=0):
        return self.run("connect", client, "--command", COMMAND, *options, status=status)

    def write(self, name, content):
        file = self.repository / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def read(self, name):
        return (self.repository / name).read_bytes().decode()

    @property
    def bare_environment(self):
        """With no key or address, as a desktop application has it."""
        return {"HOME": str(self.home), "PATH": os.environ["PATH"], "IANAGENTS_HOOK_SECONDS": "60"}


@pytest.fixture
def closed_url():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def offline(tmp_path, monkeypatch, closed_url):
    home, repository = tmp_path / "home", tmp_path / "project"
    (repository / ".git").mkdir(parents=True)
    home.mkdir()
    for name in [name for name in os.environ if name.startswith(("IANAGENTS_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("IANAGENTS_URL", closed_url)
    monkeypatch.setenv("IANAGENTS_HOOK_SECONDS", "60")
    monkeypatch.chdir(repository)
    return Shell(home, repository, None)


@pytest.fixture
def shell(api, offline, monkeypatch):
    monkeypatch.setenv("IANAGENTS_URL", api.url)
    monkeypatch.setenv("IANAGENTS_API_KEY", api.key)
    offline.api = api
    return offline


@pytest.fixture
def shell_with_mcp(shared_embedded, offline, monkeypatch):
    """The test cluster has no proxy to put REST and MCP at one address."""
    with shared_embedded.new_account() as api:
        monkeypatch.setenv("IANAGENTS_URL", api.url)
        monkeypatch.setenv("IANAGENTS_API_KEY", api.key)
        offline.api = api
        yield offline
