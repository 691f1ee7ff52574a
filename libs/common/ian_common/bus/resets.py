"""Lets aiokafka recover when a broker resets a connection.

A write to a socket that has just been reset raises `RuntimeError` under uvloop, where asyncio's
own loop says nothing. aiokafka does not expect that, so the task that fetches its metadata, or
keeps it in its group, ends for good, and the client then waits for ever.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from aiokafka import conn
from aiokafka.errors import KafkaConnectionError, KafkaError


@contextmanager
def _as_lost_connection() -> Iterator[None]:
    try:
        yield
    except KafkaError:
        raise
    except RuntimeError as error:
        raise KafkaConnectionError(str(error)) from error


class _Connection(conn.AIOKafkaConnection):  # type: ignore[misc]
    async def connect(self) -> Any:
        with _as_lost_connection():
            return await super().connect()

    def send(self, *arguments: Any, **options: Any) -> Any:
        with _as_lost_connection():
            return super().send(*arguments, **options)


def survive_resets() -> None:
    """For every client of this process. aiokafka has no setting for its class of connection."""
    conn.AIOKafkaConnection = _Connection
