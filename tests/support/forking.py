"""Runs `ianagents` in a fork of a process that has done its imports, which are most of a start.

It is still the real command in a process of its own. What a fork cannot show, such as a missing
import or a dependence on the hash seed, is left to the servers that start cold.
"""

import os
import subprocess
import sys
import threading
from contextlib import chdir, suppress
from functools import cache
from multiprocessing import connection, forkserver, get_context
from signal import SIGKILL
from unittest.mock import patch

from ian_cli.main import app
from ian_common.settings import FromEnvironment
from tests.support.processes import ROOT

# Taken before any test can change it.
_ENVIRONMENT = {name: each for name, each in os.environ.items() if "IANAGENTS_" not in name}
# Starting a child also polls the others, and an exit status can be read only once.
_polling = threading.Lock()


class Fork:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, command, log, env):
        self.args = command
        with _polling:
            self._child = _context().Process(target=_run, args=(command, log, env), daemon=True)
            self._child.start()
        self.pid = self._child.pid

    def poll(self):
        with _polling:
            return self._child.exitcode

    returncode = property(poll)

    def wait(self, timeout):
        if not connection.wait([self._child.sentinel], timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(SIGKILL)


@cache
def _context():
    forkserver.set_forkserver_preload(["tests.support.preloaded"])
    # A fork copies no threads, so numpy must start none.
    with patch.dict(os.environ, _ENVIRONMENT, clear=True, OPENBLAS_NUM_THREADS="1"), chdir(ROOT):
        forkserver.ensure_running()
    return get_context("forkserver")


def _run(command, log, env):
    with log.open("ab") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    os.environ.clear()
    os.environ.update(env)
    _load_settings_again()
    sys.argv = command
    app()


def _load_settings_again():
    """A few modules load theirs as they are imported."""
    for module in [each for name, each in sys.modules.items() if name.startswith("ian_")]:
        for name, value in list(vars(module).items()):
            if FromEnvironment in type(value).__mro__:
                setattr(module, name, value.load())
