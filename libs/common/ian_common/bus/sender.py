"""Sends a command to the writer and waits for its outcome."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple, TypeVar
from weakref import WeakSet

import msgspec

from ian_common import clock, disk, metrics, request_ids
from ian_common.bus.port import Bus, Outcome, Refused, Request
from ian_common.errors import OutcomeUnknown, Unavailable
from ian_common.log.commands import Command, result_decoder
from ian_common.settings import Settings

T = TypeVar("T")

_MAX_PENDING_BYTES = 128 * 1024 * 1024
# Shared, because every sender in a process hears every reply.
_command_ids = itertools.count()
_senders: "WeakSet[Sender]" = WeakSet()
metrics.PENDING_COMMANDS.set_function(lambda: sum(len(each._pending) for each in _senders))


class Idempotency(NamedTuple):
    key: str
    is_new: bool
    fingerprint: bytes = b""
    step: int = 0
    """How many commands the same call has sent to this chain before."""


class Sender:
    def __init__(self, bus: Bus, settings: Settings) -> None:
        self._bus = bus
        self._timeout = settings.command_timeout_seconds
        self._max_pending = settings.max_pending_commands
        self._pending: dict[int, asyncio.Future[Outcome | None]] = {}
        self._pending_bytes = 0
        _senders.add(self)

    async def send(
        self, chain_id: int, actor: str, command: Command[T], idempotency: Idempotency
    ) -> T:
        """Returning means that the command is committed, and a refusal that it never will be.

        The one exception is `OutcomeUnknown`.
        """
        if disk.is_full:
            raise disk.DiskFull
        if len(self._pending) >= self._max_pending or self._pending_bytes >= _MAX_PENDING_BYTES:
            raise Unavailable(
                "Too many writes are waiting. Nothing was saved; try again shortly.",
                code="overloaded",
                retry_after=1,
            )
        encoded = msgspec.json.encode(command)
        command_id = next(_command_ids)
        deadline = clock.now() + int(self._timeout * clock.SECOND)
        loop = asyncio.get_running_loop()
        reply = self._pending[command_id] = loop.create_future()
        self._pending_bytes += len(encoded)
        timer = loop.call_later(self._timeout, self.on_reply, command_id, None)
        name = type(command).__name__
        key, is_new, fingerprint, step = idempotency
        tail = (f"{step}:{key}", is_new, fingerprint, request_ids.current.get())
        try:
            self._bus.submit(Request(command_id, chain_id, actor, name, encoded, deadline, *tail))
            outcome = await reply
        finally:
            timer.cancel()
            del self._pending[command_id]
            self._pending_bytes -= len(encoded)
        if outcome is None:
            raise unknown_outcome("The writer did not answer in time.", key)
        if isinstance(outcome, Refused):
            refusal = outcome.refusal()
            if isinstance(refusal, OutcomeUnknown):
                raise unknown_outcome(refusal.message, key)
            raise refusal
        result: T = result_decoder(type(command)).decode(outcome)
        return result

    def on_reply(self, command_id: int, outcome: Outcome | None) -> None:
        reply = self._pending.get(command_id)
        if reply is not None and not reply.done():
            reply.set_result(outcome)


def unknown_outcome(cause: str, idempotency_key: str) -> OutcomeUnknown:
    return OutcomeUnknown(
        f"{cause} This may or may not be saved. Send the same request again with this "
        "idempotency_key: a write to a chain will be saved exactly once.",
        idempotency_key=idempotency_key,
    )


@asynccontextmanager
async def open_sender(bus: Bus, settings: Settings) -> AsyncIterator[Sender]:
    """One to a service."""
    sender = Sender(bus, settings)
    async with bus.receiving_replies(sender.on_reply):
        yield sender
