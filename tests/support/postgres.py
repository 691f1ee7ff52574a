"""The product's private Postgres, with no server around it."""

import asyncio
import os
import shutil
import signal
import threading
from contextlib import AsyncExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from ian_server.private_postgres import private_postgres

# Several clusters share one Postgres, and each of their services has a pool.
_FOR_CLUSTERS = "max_connections = 400\n"


@contextmanager
def local_postgres(home):
    copy_blank(home)
    (home / "data" / "postgresql.auto.conf").write_text(_FOR_CLUSTERS)
    with _running(home) as url:
        yield url


def copy_blank(home):
    """Puts there what initdb would, which is quicker, unless it has been used before."""
    if not home.exists():
        home.parent.mkdir(mode=0o700, exist_ok=True)
        shutil.copytree(Path(_blank().name, "postgres"), home)


def kill_postgres(home):
    """Its keeper starts it again."""
    pid = int((home / "data" / "postmaster.pid").read_text().split()[0])
    os.kill(pid, signal.SIGKILL)


@cache
def _blank():
    folder = TemporaryDirectory()
    with _running(Path(folder.name, "postgres")):
        return folder


@contextmanager
def _running(home):
    """The product's own launcher, on a loop of its own so that any kind of test can use it."""
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def run(work):
        return asyncio.run_coroutine_threadsafe(work, loop).result()

    try:
        yield run(stack.enter_async_context(private_postgres(home)))
    finally:
        run(stack.aclose())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
