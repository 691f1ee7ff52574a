"""Cheaper ways to test what an operator does: most of the cost is in starting processes."""

import os
from unittest.mock import patch

from typer.testing import CliRunner

import ian_memory.catalogue  # noqa: F401 - reads some settings once, which must not be a test's
from ian_cli.main import app
from tests.support.servers import environment


def command(*arguments, expect=0, **settings):
    """Run `ianagents` in this process, and give what it printed. It sees no model's settings."""
    with patch.dict(os.environ, environment(**settings), clear=True):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == expect, done.output
    return done.output


def operate(server, *arguments, **settings):
    return command(*arguments, **server.settings | settings)


def fails_to(server, *arguments, **settings):
    return operate(server, *arguments, expect=1, **settings)


def with_only(server, *workers):
    """Leaves out all of a cluster's services but REST, the writer and these."""
    if server.mode == "cluster":
        names = ("ingest-api", "chain-writer", *workers)
        server.services = {name: server.services[name] for name in names}
    return server
