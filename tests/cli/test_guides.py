"""Runs the examples of the guides. A `console` block needs a real desktop, and is not run."""

import configparser
import os
import plistlib
import subprocess
from pathlib import Path

import pytest

from tests.support.manual import blocks
from tests.support.processes import ROOT


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("commands.md", "    We use Postgres 18."),
        ("agents.md", "cursor is connected to the chain project"),
        ("importing.md", "Added 0 to shop. Already there: 2."),
    ],
)
def test_the_examples_run(shell_with_mcp, page, shown):
    shell = shell_with_mcp
    (shell.repository / ".venv").symlink_to(ROOT / ".venv")
    setup = blocks("commands.md", "sh")[:1]
    script = "".join(dict.fromkeys(setup + blocks(page, "sh")))
    ran = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=os.environ | {"PATH": os.defpath},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0 and shown in ran.stdout, ran


def test_the_services_name_a_command_that_exists(offline):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read_string(*blocks("agents.md", "ini"))
    job = plistlib.loads(blocks("agents.md", "xml")[0].encode())
    for program, *arguments in (unit["Service"]["ExecStart"].split(), job["ProgramArguments"]):
        assert Path(program).parts[-3:] == (".local", "bin", "ianagents")
        assert "whole server" in offline.run(*arguments, "--help").stdout
