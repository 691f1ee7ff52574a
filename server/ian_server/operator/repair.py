"""Folds a chain's stored state from its log again, where the two differ."""

from dataclasses import replace

from ian_chain_writer import direct
from ian_common.log.reader import ChainLog
from ian_common.platform import Platform
from ian_memory.admin import outbox
from ian_memory.admin.rules import MarkRebuilt
from ian_memory.integrity.verifier import STATE_MISMATCH, Break, examine


async def repair_state(platform: Platform, log: ChainLog) -> Break | None:
    """Gives what was wrong. Anything but `STATE_MISMATCH` is in the log, and is left as it is."""
    verifier, broken = await examine(platform, log)
    if broken is None or broken.issue != STATE_MISMATCH:
        return broken
    async with platform.pool.acquire() as db, db.transaction():
        # Writes wait only while the events since that walk are folded.
        await db.execute("SELECT FROM chains WHERE id = $1 FOR NO KEY UPDATE", log.chain_id)
        log = replace(log, db=db)
        if in_the_tail := await verifier.walk(log):
            return in_the_tail
        await direct.replace_state(log, verifier.records, verifier.erasures)
        # This event is also what stops a writer or a view from going on with the wrong state.
        await direct.execute(log, MarkRebuilt())
        await outbox.note(db, outbox.OPERATOR, "chain.state_rebuilt", uuid=log.uuid)
        await db.execute("NOTIFY access_changed")
    return broken
