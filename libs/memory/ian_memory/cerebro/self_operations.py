from msgspec.structs import replace
from pydantic import Field

from ian_accounts.access import READ, WRITE
from ian_common.errors import Invalid
from ian_memory.api.call import Call
from ian_memory.api.models import Description, Idempotent, Label, Output, Uuid
from ian_memory.api.operation import operation
from ian_memory.cerebro.facts import SELF_TYPES, Link
from ian_memory.cerebro.reading import Listing, read_mind, with_text
from ian_memory.cerebro.rules import FollowUp, PromoteBelief
from ian_memory.cerebro.selfhood import SelfEdge, SelfNode, edges_among, nodes_in
from ian_memory.cerebro.view import CerebroIndex
from ian_memory.cerebro.writing import EXAMPLE, NOTE_IMPORTANCE, Written, stored
from ian_memory.chains.directory import Chain
from ian_memory.lifecycle.changing import ThoughtStatus
from ian_memory.thoughts.appending import Appended, acknowledge
from ian_memory.thoughts.events import Ref
from ian_memory.thoughts.reading import ForPeer, OneThought
from ian_memory.thoughts.vocabulary import Relation

_OPPOSING = ("contradicts", "invalidates")


async def _corrected(call: Call, chain: Chain, *uuids: str) -> tuple[str, ...]:
    return tuple((await call.view(chain, CerebroIndex)).corrected.intersection(uuids))


class SelfGraph(Output):
    nodes: list[SelfNode]
    edges: list[SelfEdge]
    """Between the nodes of this page."""
    total: int
    limit: int


@operation("GET /v1/cerebro/self", READ, tool="ianagents_self_graph")
async def self_graph(call: Call, request: Listing) -> SelfGraph:
    """Identity and Belief thoughts with their links, the anchors first."""
    chain = await call.chain(request.chain_key)
    mind = await read_mind(call, chain, request.peer_id)
    nodes = nodes_in(mind)
    page = request.page(nodes)
    edges = edges_among(mind, {each.uuid for each in page})
    return SelfGraph(
        nodes=await with_text(chain, page), edges=edges, total=len(nodes), limit=request.limit
    )


class LinkSelf(Written):
    from_: Uuid = Field(alias="from")
    to: Uuid
    relation: Relation = "related_to"
    """Such as supports, contradicts or derived_from."""
    chain_key: Label | None = None


@operation("POST /v1/cerebro/self/links", WRITE, tool="ianagents_self_link", example=EXAMPLE)
async def self_link(call: Call, request: LinkSelf) -> Appended:
    """Link two Identity or Belief thoughts. The content says why."""
    chain = await call.chain_of(request.from_, request.chain_key)
    if request.from_ == request.to:
        raise Invalid("to: a thought cannot be linked to itself.", field="to")
    ends = {"from": request.from_, "to": request.to}
    draft = request.draft("SelfLink", Link(request.relation), NOTE_IMPORTANCE)
    draft = replace(draft, refs=tuple(Ref(uuid, "references") for uuid in ends.values()))
    corrected = await _corrected(call, chain, request.from_, request.to)
    command = FollowUp(
        draft=draft, about=ends, types=SELF_TYPES, peer_tag=request.peer_id, corrected=corrected
    )
    return stored(acknowledge(chain, await call.send(chain, command)))


class SelfConflicts(Output):
    conflicts: list[SelfEdge]
    nodes: list[SelfNode]
    """The thoughts at their ends."""
    total: int
    limit: int


@operation("GET /v1/cerebro/self/conflicts", READ, tool="ianagents_self_conflicts")
async def self_conflicts(call: Call, request: Listing) -> SelfConflicts:
    """Pairs of live Identity or Belief thoughts that were linked as contradicting each other."""
    chain = await call.chain(request.chain_key)
    mind = await read_mind(call, chain, request.peer_id)
    nodes = {each.uuid: each for each in nodes_in(mind)}
    by_pair = {
        frozenset((edge.from_, edge.to)): edge
        for edge in edges_among(mind, set(nodes))
        if edge.relation in _OPPOSING
    }
    page = list(request.page(list(by_pair.values())))
    ends = {uuid: nodes[uuid] for edge in page for uuid in (edge.from_, edge.to)}
    shown = await with_text(chain, list(ends.values()))
    return SelfConflicts(conflicts=page, nodes=shown, total=len(by_pair), limit=request.limit)


class Promote(Idempotent, ForPeer, OneThought):
    reason: Description | None = None


@operation("POST /v1/cerebro/self/{uuid}/promote", WRITE, tool="ianagents_promote_to_yo")
async def promote_to_yo(call: Call, request: Promote) -> ThoughtStatus:
    """Make a belief a pinned identity anchor, which goes into assembled personas."""
    chain = await call.chain_of(request.uuid, request.chain_key)
    corrected = await _corrected(call, chain, request.uuid)
    command = PromoteBelief(
        uuid=request.uuid, reason=request.reason, peer_tag=request.peer_id, corrected=corrected
    )
    return ThoughtStatus.of(chain, await call.send(chain, command))
