"""Sends each graph in use to sleep when it is due."""

from contextlib import suppress

from pydantic import Field

from ian_common import clock
from ian_common.bus.sender import Idempotency, Sender
from ian_common.errors import Refusal
from ian_common.ids import new_uuid
from ian_common.log.reader import ChainLog
from ian_common.platform import Platform
from ian_common.settings import FromEnvironment
from ian_memory.graph.rules import SleepIfDue, Wakefulness

_ACTOR = "server"


class SleepSettings(FromEnvironment):
    consolidate_hours: float = Field(20, ge=0)
    """Zero turns it off."""


async def consolidate_due(platform: Platform, sender: Sender, period: int) -> None:
    query = "SELECT chain_id FROM records WHERE kind = $1"
    for (chain_id,) in await platform.pool.fetch(query, Wakefulness.__name__):
        # A chain that is gone, damaged or slow keeps no other awake. The next round tries again.
        with suppress(Refusal):
            log = await ChainLog.open(platform.pool, platform.keyring, chain_id)
            if (await log.record(Wakefulness)).is_due(clock.now(), period):
                command, once = SleepIfDue(period=period), Idempotency(new_uuid(), True)
                await sender.send(chain_id, _ACTOR, command, once)
