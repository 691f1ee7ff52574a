import asyncio
from typing import Literal

from ian_accounts.access import READ
from ian_common.checkpoints.epochs import Epoch
from ian_common.log.reader import ChainLog
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Instant, Output
from ian_memory.api.operation import operation
from ian_memory.api.runtime import Runtime
from ian_memory.integrity.verifier import examine


class Restore(Output):
    at: Instant
    position: int
    backed_up_at: Instant | None
    size_before: int | None
    """How many events had been signed before it. Any beyond `position` were lost."""


class Verified(Output):
    verified: Literal[True] = True
    chain_key: str
    total_thoughts: int
    erased: int
    """How many of those thoughts have had their text erased."""
    size: int
    """Events checked."""
    restored: Restore | None
    """The chain's last restore from a backup."""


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
    return await verify_log(call.runtime, chain.log, chain.name)


async def verify_log(runtime: Runtime, log: ChainLog, chain_key: str) -> Verified | Broken:
    async with runtime.part(_turns):
        verifier, broken = await examine(runtime.platform, log)
    if broken:
        return Broken(chain_key=chain_key, broken_at=BrokenAt(**broken._asdict()))
    return Verified(
        chain_key=chain_key,
        total_thoughts=verifier.thoughts,
        erased=verifier.erased_thoughts,
        size=verifier.size,
        restored=_restore(verifier.epoch),
    )


def _restore(epoch: Epoch) -> Restore | None:
    if not epoch.number:
        return None
    return Restore(
        at=epoch.number,
        position=epoch.position,
        backed_up_at=epoch.backed_up_at,
        size_before=epoch.size_before,
    )


def _turns(_: Runtime) -> asyncio.Semaphore:
    """A verification holds a connection throughout, and must leave the rest to other requests."""
    return asyncio.Semaphore(2)
