from base64 import b64encode
from collections.abc import AsyncGenerator

from ian_accounts.access import READ
from ian_common.errors import Invalid
from ian_common.log.events import Erasure
from ian_common.log.reader import PAGE, ChainLog
from ian_memory.admin import outbox
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Label, Stream
from ian_memory.api.operation import operation
from ian_memory.audit.reading import Trail, read_trail
from ian_memory.chains.directory import Chain
from ian_memory.integrity import bundles
from ian_memory.integrity.evidence import SignedTree, TreeSize
from ian_memory.thoughts.reading import ForPeer


@operation("GET /v1/chains/{chain_key}/bundle", READ)
async def export_bundle(call: Call, request: InChain) -> Stream:
    """The whole chain with its history, to verify offline or to import into another server."""
    chain = await call.chain(request.chain_key)
    parts = bundles.whole_chain(call.runtime.platform.notary, chain.log, chain.name)
    return await noted_export(call, chain.log, "chain", parts)


class SessionBundle(ForPeer, InChain):
    session_id: Label
    consistent_with: TreeSize | None = None
    """The size of an earlier checkpoint, which the bundle is to prove that it extends."""


@operation("GET /v1/audit/session/bundle", READ, example={"session_id": "audit-a1b2c3d4"})
async def export_session_bundle(call: Call, request: SessionBundle) -> Stream:
    """One audit session with its proofs, revealing nothing else of its chain."""
    chain = await call.chain(request.chain_key)
    trail = await read_trail(chain.log, request.session_id, request.peer_id)
    tree = await SignedTree.of(call.runtime, chain.log)
    ending: dict[str, object] = {"checkpoint": tree.note}
    if earlier := request.consistent_with:
        if earlier > tree.size:
            message = f"consistent_with: the chain has only {tree.size} events"
            raise Invalid(message, field="consistent_with")
        hashes = [b64encode(each).decode() for each in tree.consistency(earlier, tree.size)]
        ending |= {"consistent_with": earlier, "consistency": hashes}

    async def parts() -> AsyncGenerator[str]:
        notary = call.runtime.platform.notary
        yield bundles.header(notary, chain.name, session_id=trail.session_id)
        async for positions in _positions(chain, trail):
            for inclusion in await tree.inclusions([at for at in positions if at < tree.size]):
                yield inclusion.model_dump_json() + "\n"
        yield bundles.line(**ending)

    return await noted_export(call, chain.log, "session", parts())


async def _positions(chain: Chain, trail: Trail) -> AsyncGenerator[list[int]]:
    """Each step's thought, the event after it that links it, and its erasure if it had one."""
    links, step = trail.links, PAGE // 4
    for first in range(0, len(links), step):
        page = links[first : first + step]
        history = await chain.log.history([link.uuid for link in page])
        yield [
            *(link.position + offset for link in page for offset in (0, 1)),
            *(event.position for event in history if isinstance(event, Erasure)),
        ]


async def noted_export(call: Call, log: ChainLog, what: str, parts: AsyncGenerator[str]) -> Stream:
    await outbox.note(log.db, call.caller.actor, f"{what}.exported", uuid=log.uuid)
    return Stream(parts=parts, media_type="application/x-ndjson", filename=f"{what}.bundle")
