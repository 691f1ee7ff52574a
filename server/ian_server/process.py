"""One server process: its socket, and stopping on a signal."""

import asyncio
import gc
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from ian_common.errors import CannotStart
from ian_common.settings import Settings
from ian_server.paired_writes import PairingProtocol

_BACKLOG = 2048


def bind(host: str, port: int) -> socket.socket:
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise CannotStart(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port."
        ) from None


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn's own raises the signal again afterwards, before Postgres could be stopped."""
        loop = asyncio.get_running_loop()
        for stop in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(stop, self.handle_exit, stop, None)
        yield


async def serve_until_stopped(app: ASGIApp, listener: socket.socket, settings: Settings) -> None:
    """On SIGINT or SIGTERM, stops taking requests and returns once those in hand are answered."""
    gc.freeze()  # What start-up made lives for ever.
    config = uvicorn.Config(
        app,
        interface="asgi3",
        http=PairingProtocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # URLs may hold keys and memories.
        server_header=False,
        forwarded_allow_ips=[str(network) for network in settings.trusted_proxies],
        backlog=_BACKLOG,
        # Longer than clients keep an idle connection, so that they never write to a closed one.
        timeout_keep_alive=95,
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=int(settings.command_timeout_seconds) + 1,
    )
    await _Server(config).serve([listener])
