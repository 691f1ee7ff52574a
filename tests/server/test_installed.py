"""The distribution as users install it, outside the checkout."""

import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.processes import ROOT, missing
from tests.support.servers import Embedded

UV = str(Path(sys.executable).with_name("uv"))


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def install(what, venv, python=sys.executable):
    run(UV, "venv", "--python", python, venv)
    run(UV, "pip", "install", "--python", venv, "--constraints", ROOT / "requirements.lock", what)
    return str(venv / "bin" / "ianagents")


def remembers_across_a_restart(server):
    with server:
        server.owner().append("installed")
        assert "<script" in server.owner().get("/")
        server.restart()
        return server.owner().search() == ["installed"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_from_a_git_url_into_a_private_folder_with_a_long_path(tmp_path):
    if not (ROOT / ".git").exists():
        missing("This needs a git checkout.")
    folder = tmp_path / ("a long näme " * 10)
    folder.mkdir(mode=0o700)
    command = install(f"git+{ROOT.as_uri()}", tmp_path / "venv")
    assert remembers_across_a_restart(Embedded(folder, command))
    assert folder.stat().st_mode & 0o777 == 0o700


def test_from_a_wheel_as_an_ordinary_user(wheel):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if os.geteuid() != 0:
            server = Embedded(folder, install(wheel, folder / "venv"))
        else:
            # Root's own Python may be under a folder that others cannot enter.
            python = shutil.which("python3", path=os.defpath) or sys.executable
            server = Embedded(folder, install(wheel, folder / "venv", python))
            user = pwd.getpwnam("daemon")
            shutil.chown(folder, user.pw_uid)
            become = [
                "setpriv",
                f"--reuid={user.pw_uid}",
                f"--regid={user.pw_gid}",
                "--clear-groups",
            ]
            server.process.command[:0] = [*become, "env", "-C", name, f"HOME={name}"]
        assert remembers_across_a_restart(server)
