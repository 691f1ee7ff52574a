"""Child processes, ports and waiting."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from functools import cache
from itertools import cycle
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[2]
# Below those that the kernel gives to outgoing connections.
_PORT_BLOCKS = range(20_000, 32_000, 500)


def free_port():
    """One that nothing else will take before it is used, or while its server restarts."""
    ports, _ = _own_ports()
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(ports))):
            return port


@cache
def _own_ports():
    """A process claims a block by listening on its first port for as long as it lives."""
    for first in _PORT_BLOCKS:
        with suppress(OSError):
            claim = socket.create_server(("127.0.0.1", first))
            return cycle(range(first + 1, first + _PORT_BLOCKS.step)), claim
    raise OSError("Every block of ports is taken.")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(condition, seconds=60):
    """Wait for `condition()` to give something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.03)
    return value


def missing(reason):
    """Something outside the project is not here: a skip for a user, and a failure in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


class Process:
    """A program that can be stopped and started again. Its output gathers in `log`."""

    def __init__(self, command, log, env=None):
        self.command, self.log, self.env = command, log, env
        self.popen = None

    def launch(self):
        with self.log.open("ab") as output:
            self.popen = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=self.env,
            )

    def wait_until(self, is_ready):
        def ready():
            assert self.popen.poll() is None, f"{self.command} ended:\n{self.output}"
            return is_ready()

        eventually(ready, 180)

    @property
    def output(self):
        return self.output_from(0)

    def output_from(self, offset):
        with self.log.open("rb") as log:
            log.seek(offset)
            return log.read().decode(errors="replace")

    def resident_mb(self):
        return psutil.Process(self.popen.pid).memory_info().rss / 2**20

    def stop(self, how=signal.SIGTERM):
        if self.popen is None:
            return None
        self.popen.send_signal(how)
        try:
            return self.popen.wait(60)
        finally:
            self.popen.kill()

    def kill(self):
        self.stop(signal.SIGKILL)


def outside_data(name):
    """A public data set, which is not part of the project."""
    file = Path(os.environ.get("IANAGENTS_TEST_DATA", ""), name)
    if not file.is_file():
        missing(f"Set IANAGENTS_TEST_DATA to a folder that holds {name}.")
    return file
