"""Changing the graph by hand."""

from typing import Literal

from pydantic import Field

from ian_accounts.access import WRITE
from ian_common.errors import Invalid
from ian_memory.api.call import Call
from ian_memory.api.models import Idempotent, InChain, Label, Output, Uuid
from ian_memory.api.operation import operation
from ian_memory.graph.edges import MAX_WEIGHT
from ian_memory.graph.reading import see
from ian_memory.graph.rules import LinkThoughts, MaintainGraph
from ian_memory.thoughts.reading import ForPeer, OneThought, fetch_one


class Strengthen(Idempotent, ForPeer):
    from_: Uuid = Field(alias="from")
    to: Uuid
    weight: float = Field(1.0, ge=0, le=MAX_WEIGHT)
    chain_key: Label | None = None


class Strengthened(Output):
    from_: str = Field(serialization_alias="from")
    to: str
    weight: float
    bidirectional: Literal[True] = True


@operation("POST /v1/memory/strengthen", WRITE, tool="ianagents_strengthen")
async def strengthen(call: Call, request: Strengthen) -> Strengthened:
    """Link two thoughts of a chain, so that each brings the other to mind."""
    uuids = (request.from_, request.to)
    for uuid in uuids:
        end = OneThought(uuid=uuid, chain_key=request.chain_key)
        chain, _ = await fetch_one(call, end, request.peer_id)
    if request.from_ == request.to:
        raise Invalid("to: a thought cannot be linked to itself.", field="to")
    await call.send(chain, LinkThoughts(uuids=uuids, weight=request.weight))
    return Strengthened(from_=request.from_, to=request.to, weight=request.weight)


class Maintain(Idempotent, InChain):
    pass


class Maintained(Output):
    chain_key: str
    thoughts_processed: int
    edges_forgotten: int
    edges_strengthened: int


@operation("POST /v1/memory/consolidate", WRITE, tool="ianagents_consolidate")
async def consolidate(call: Call, request: Maintain) -> Maintained:
    """Run sleep consolidation now: strengthen the links used today, and let the rest fade."""
    return await _maintained(call, request, MaintainGraph(task="consolidate"))


@operation("POST /v1/memory/forget", WRITE)
async def forget_edges(call: Call, request: Maintain) -> Maintained:
    """Drop the edges that weigh under 0.1 and have not fired for 30 days."""
    return await _maintained(call, request, MaintainGraph(task="forget"))


@operation("POST /v1/memory/rebuild", WRITE)
async def rebuild_graph(call: Call, request: Maintain) -> Maintained:
    """Put ref, concept and temporal edges back to their first weights."""
    return await _maintained(call, request, MaintainGraph(task="rebuild"))


async def _maintained(call: Call, request: Maintain, command: MaintainGraph) -> Maintained:
    chain = await call.chain(request.chain_key)
    # Embedding edges must be in the view before the event, to be counted.
    await see(call, chain)
    position = await call.send(chain, command)
    done = (await see(call, chain)).graph.upkeep[position]
    return Maintained(
        chain_key=chain.name,
        thoughts_processed=done.thoughts,
        edges_forgotten=done.forgotten,
        edges_strengthened=done.strengthened,
    )
