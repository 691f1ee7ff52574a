"""Runs the guides' examples of the `ianagents` command."""

import configparser
import os
import plistlib
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.manual import examples
from tests.support.processes import ROOT
from tests.support.servers import COMMAND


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
    setup = examples("commands", "docs/commands.md")[:1]
    script = "".join(dict.fromkeys(setup + examples("commands", f"docs/{page}")))
    ran = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=os.environ | {"PATH": os.defpath},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0 and shown in ran.stdout, ran


def test_the_services_name_a_command_that_exists(offline):
    unit, enabling, plist, loading = examples("services")
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(unit)
    job = plistlib.loads(plist.encode())
    for program, *arguments in (parser["Service"]["ExecStart"].split(), job["ProgramArguments"]):
        assert Path(program).parts[-3:] == (".local", "bin", "ianagents")
        assert "whole server" in offline.run(*arguments, "--help").stdout
    page = (ROOT / "docs/agents.md").read_text()
    assert f"/{shlex.split(enabling.splitlines()[0])[-1]}.service`" in page
    assert f"`{shlex.split(loading)[-1]}`" in page


def test_systemd_accepts_the_unit(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("This machine has no systemd.")
    file = tmp_path / "ianagents.service"
    file.write_text(examples("services")[0].replace("%h/.local/bin/ianagents", COMMAND))
    checked = subprocess.run(["systemd-analyze", "verify", file], capture_output=True, text=True)
    assert checked.returncode == 0 and file.name not in checked.stderr, checked.stderr
