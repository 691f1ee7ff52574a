"""Postgres notices, for waking a process that has nothing to do."""

import asyncio
from collections.abc import Callable

import asyncpg

from ian_common.settings import Settings


async def listen(settings: Settings, channel: str, wake: Callable[[], None]) -> None:
    """Until the connection is lost. It also wakes on connecting, for what was missed before."""
    assert settings.database_url is not None
    lost = asyncio.Event()
    connection = await asyncpg.connect(settings.database_url.get_secret_value())
    connection.add_termination_listener(lambda _: lost.set())
    try:
        await connection.add_listener(channel, lambda *_: wake())
        wake()
        await lost.wait()
    finally:
        connection.terminate()
