"""Gathers activations, and writes them to the log a moment after their replies have gone."""

import asyncio
from contextlib import suppress

from ian_accounts.access import WRITE
from ian_common.bus.sender import Idempotency
from ian_common.errors import Forbidden, Refusal
from ian_common.ids import new_uuid
from ian_memory.api.call import Call
from ian_memory.api.runtime import Runtime
from ian_memory.chains.directory import Chain
from ian_memory.graph.events import Activation
from ian_memory.graph.rules import Reinforce

_GATHER_SECONDS = 0.25
# Keeps one event quick to fold.
_MAX_ACTIVATIONS = 50


def reinforce(call: Call, chain: Chain, activation: Activation) -> None:
    """Does nothing unless the caller could also append to the chain."""
    with suppress(Forbidden):
        call.authorise(chain, WRITE)
        call.runtime.part(_Reinforcer).note(chain.id, call.caller.actor, activation)


class _Reinforcer:
    def __init__(self, runtime: Runtime) -> None:
        self._sender = runtime.sender
        self._gathering: dict[tuple[int, str], list[Activation]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        runtime.cleanup.push_async_callback(lambda: asyncio.gather(*self._tasks))

    def note(self, chain_id: int, actor: str, activation: Activation) -> None:
        batch = self._gathering.get((chain_id, actor))
        if batch is None or len(batch) == _MAX_ACTIVATIONS:
            batch = self._gathering[chain_id, actor] = []
            task = asyncio.create_task(self._send_soon(chain_id, actor, batch))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        batch.append(activation)

    async def _send_soon(self, chain_id: int, actor: str, batch: list[Activation]) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        if self._gathering.get((chain_id, actor)) is batch:
            del self._gathering[chain_id, actor]
        # Nobody was promised this write, so it is the one to shed when the writer is busy or away.
        with suppress(Refusal):
            command = Reinforce(activations=tuple(batch))
            await self._sender.send(chain_id, actor, command, Idempotency(new_uuid(), True))
