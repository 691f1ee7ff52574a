"""Activation: what comes to mind from some thoughts, or from a few words."""

import time
from typing import Annotated

import numpy as np
from pydantic import AliasChoices, Field

from ian_accounts.access import READ
from ian_memory.api.call import Call
from ian_memory.api.models import (
    MAX_LIST_ITEMS,
    MAX_PAGE,
    InChain,
    Instant,
    Label,
    Output,
    PageSize,
    Query,
    Uuid,
)
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain
from ian_memory.graph.events import Activation
from ian_memory.graph.reading import Seen, see
from ian_memory.graph.reinforcement import reinforce
from ian_memory.graph.seeds import seeds_from
from ian_memory.graph.strongest import strongest
from ian_memory.search import ranking
from ian_memory.search.view import Mask, Rows
from ian_memory.thoughts.reading import ForPeer, ThoughtDetail, fetch

MAX_DEPTH = 10
_DIGITS = 6
_TopK = Annotated[PageSize, Field(validation_alias=AliasChoices("top_k", "topK"))]


class Spreading(ForPeer):
    seeds: list[Uuid] = Field([], max_length=MAX_LIST_ITEMS)
    """Thoughts to start from."""
    depth: int = Field(2, ge=0, le=MAX_DEPTH)
    top_k: _TopK = 15
    reinforce: bool = True
    """False leaves the graph as it is."""


class ActivatedThought(ThoughtDetail):
    activation: float
    base_activation: float
    score: float
    source: str
    """seed, or the type of the edge that reached it."""
    last_activated_at: Instant | None


class ActivationStats(Output):
    edges_walked: int
    nodes_reached: int
    ms: float


class Activated(Output):
    chain_key: str
    seeds: list[str]
    """Those that were found, in this chain and for this peer."""
    activated: list[ActivatedThought]
    pinned: list[ThoughtDetail]
    stats: ActivationStats


class Activate(Spreading, InChain):
    context: Query = ""
    """Text whose words give more seeds."""
    include_pinned: bool = True


@operation(
    "POST /v1/memory/activate",
    READ,
    tool="ianagents_activate",
    reads_only=True,
    example={"context": "deploying to production"},
)
async def activate(call: Call, request: Activate) -> Activated:
    """Recall by association, from a topic or some thoughts. Also gives the pinned thoughts."""
    chain = await call.chain(request.chain_key)
    return await _activated(call, chain, request, request.context, request.include_pinned)


class Related(Spreading):
    seeds: list[Uuid] = Field(min_length=1, max_length=MAX_LIST_ITEMS)
    """Thoughts to start from."""
    chain_key: Label | None = None
    top_k: _TopK = 10


@operation("POST /v1/memory/related", READ, tool="ianagents_related", reads_only=True)
async def related(call: Call, request: Related) -> Activated:
    """The thoughts most closely linked to some thoughts."""
    chain = await call.chain_of(request.seeds[0], request.chain_key)
    return await _activated(call, chain, request, with_seeds=False)


async def _activated(
    call: Call,
    chain: Chain,
    request: Spreading,
    context: str = "",
    with_pinned: bool = False,
    with_seeds: bool = True,
) -> Activated:
    started = time.perf_counter()
    graph, index = seen = await see(call, chain)
    visible = seen.mask(request.peer_id)
    seeds = _seeds(seen, request, context, visible)
    rows, scores, bases, spread = strongest(
        graph, index, visible, seeds, request.depth, request.top_k, with_seeds
    )
    reasons = {
        index.uuids[row]: {
            "activation": round(spread.activation[row], _DIGITS),
            "base_activation": round(base, _DIGITS),
            "score": round(score, _DIGITS),
            "source": source,
            "last_activated_at": int(graph.activated_at.values[row]) or None,
        }
        for row, base, score, source in zip(
            rows.tolist(), bases.tolist(), scores.tolist(), spread.sources(rows), strict=True
        )
    }
    pinned = _pinned(seen, visible) if with_pinned else []
    if request.reinforce and len(rows):
        ids, is_seed = rows + 1, spread.activation[rows] == 1
        activation = Activation(tuple(ids[is_seed].tolist()), tuple(ids[~is_seed].tolist()))
        reinforce(call, chain, activation)
    wanted = list(dict.fromkeys((*reasons, *pinned)))
    thoughts = await fetch(chain.log, chain.name, wanted, renames=index.renames)
    found = {each.uuid: each for each in thoughts}
    return Activated(
        chain_key=chain.name,
        seeds=[index.uuids[row] for row in seeds],
        activated=[
            ActivatedThought(**vars(found[uuid]), **why)
            for uuid, why in reasons.items()
            if uuid in found
        ],
        pinned=[found[uuid] for uuid in pinned if uuid in found],
        stats=ActivationStats(
            edges_walked=spread.edges_walked,
            nodes_reached=int(np.count_nonzero(spread.reached())),
            ms=round(1000 * (time.perf_counter() - started), 2),
        ),
    )


def _seeds(seen: Seen, request: Spreading, context: str, visible: Mask) -> Rows:
    """A seed that is superseded or archived still leads somewhere. Another peer's does not."""
    known = (seen.thoughts.rows.get(uuid, len(visible)) for uuid in request.seeds)
    rows = [row for row in known if row < len(visible)]
    if not visible[rows].all():
        allowed = seen.mask(request.peer_id, live_only=False)
        rows = [row for row in rows if allowed[row]]
    if context:
        rows += seeds_from(context, *seen, visible).tolist()
    return np.array(list(dict.fromkeys(rows)), np.intp)


def _pinned(seen: Seen, visible: Mask) -> list[str]:
    index, count = seen.thoughts, min(len(seen.thoughts), len(visible))
    pinned = visible[:count] & index.pinned.values[:count]
    return [index.uuids[row] for row in ranking.best(pinned, index.importance.values, MAX_PAGE)]
