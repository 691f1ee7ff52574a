import asyncio
from dataclasses import replace
from typing import Literal

from ian_accounts.access import READ
from ian_common.errors import Damaged
from ian_common.log.reader import ChainLog
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Output
from ian_memory.api.operation import operation
from ian_memory.api.runtime import Runtime
from ian_memory.integrity.verifier import Break, Verifier


class Verified(Output):
    verified: Literal[True] = True
    chain_key: str
    total_thoughts: int
    erased: int
    """How many of those thoughts have had their text erased."""
    size: int
    """Events checked."""


class BrokenAt(Output):
    position: int
    issue: str
    thought_id: int | None
    uuid: str | None
    expected_hash: str | None
    actual_hash: str | None


class Broken(Output):
    verified: Literal[False] = False
    chain_key: str
    broken_at: BrokenAt


@operation("GET /v1/integrity/verify", READ, tool="ianagents_verify_integrity")
async def verify(call: Call, request: InChain) -> Verified | Broken:
    """Check every event of a chain, and name the first that is not as it was written."""
    chain = await call.chain(request.chain_key)
    verifier = Verifier(chain.log.key)
    # One snapshot, so that writes and erasures made meanwhile raise no false alarm.
    async with (
        call.runtime.part(_turns),
        call.runtime.platform.pool.acquire() as db,
        db.transaction(isolation="repeatable_read", readonly=True),
    ):
        broken = await _walk(replace(chain.log, db=db), verifier)
    if broken:
        return Broken(chain_key=chain.name, broken_at=BrokenAt(**broken._asdict()))
    return Verified(
        chain_key=chain.name,
        total_thoughts=verifier.thoughts,
        erased=verifier.erased_thoughts,
        size=verifier.size,
    )


def _turns(_: Runtime) -> asyncio.Semaphore:
    """A verification holds a connection throughout, and must leave the rest to other requests."""
    return asyncio.Semaphore(2)


async def _walk(log: ChainLog, verifier: Verifier) -> Break | None:
    start = -(2**63)
    while rows := await log.rows_from(start):
        for row in rows:
            if broken := verifier.check(row):
                return broken
        start = verifier.size
    try:
        records = await log.every_record()
    except Damaged:
        records = None
    return verifier.finish((await log.head()).size, records)
