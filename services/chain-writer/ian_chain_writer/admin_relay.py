"""Moves waiting actions into the admin chain. Their ids make it safe for every writer to try."""

import asyncio

from ian_common.bus.sender import Idempotency, Sender
from ian_common.platform import Platform
from ian_memory.admin import outbox
from ian_memory.admin.rules import RecordAction

PAUSE_SECONDS = 0.5


async def relay(platform: Platform, sender: Sender) -> None:
    while waiting := await outbox.waiting(platform.pool):
        log = await outbox.admin_log(platform.pool, platform.keyring)
        await asyncio.gather(
            *(
                sender.send(
                    log.chain_id, actor, RecordAction(acted=acted), Idempotency(uuid, False)
                )
                for uuid, actor, acted in waiting
            )
        )
        await outbox.clear(platform.pool, waiting)
