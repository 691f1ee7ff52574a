"""A part of the graph that is small enough to draw."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ian_accounts.access import READ
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Output
from ian_memory.api.operation import operation
from ian_memory.graph.adjacency import pair_keys
from ian_memory.graph.edges import FIRST_WEIGHTS, MAX_WEIGHT, EdgeType
from ian_memory.graph.reading import see
from ian_memory.graph.view import Graph
from ian_memory.search import ranking
from ian_memory.search.fetching import fetch_rows
from ian_memory.search.view import Rows
from ian_memory.thoughts.reading import ForPeer

MAX_NODES = 500
MAX_EDGES = 5000
_LABEL_CHARACTERS = 280


class Draw(ForPeer, InChain):
    min_weight: float = Field(0.15, ge=0, le=MAX_WEIGHT)
    limit: int = Field(200, ge=1, le=MAX_NODES)
    """How many thoughts: the pinned first, then the most important."""


class GraphNode(Output):
    uuid: str
    id: int
    thought_type: str
    content: str
    """Its first 280 characters."""
    importance: float
    pinned: bool
    tags: tuple[str, ...]
    concepts: tuple[str, ...]
    degree: int
    """Its edges to the other nodes."""


class GraphEdge(Output):
    source: str
    """The UUID of the later thought. An edge works in both directions."""
    target: str
    type: str
    weight: float
    fires_count: int


class GraphStats(Output):
    nodes: int
    edges: int
    total_thoughts: int
    edges_left_out: int
    """The lightest edges between these nodes, when there are more than 5,000."""


class Drawing(Output):
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    stats: GraphStats


@operation("GET /v1/memory/graph", READ)
async def memory_graph(call: Call, request: Draw) -> Drawing:
    """The most important live thoughts and the edges between them, for drawing."""
    chain = await call.chain(request.chain_key)
    graph, index = seen = await see(call, chain)
    visible = seen.mask(request.peer_id)
    rank = index.importance.values + 2 * index.pinned.values
    rows = np.sort(ranking.best(visible, rank, request.limit))
    uuids = [index.uuids[row] for row in rows]
    earlier, later = np.triu_indices(len(rows), 1)
    weights, fires = _between(graph, rows, earlier, later)
    pairs, types = np.nonzero((weights > 0) & (weights >= request.min_weight))
    degrees = np.bincount(np.append(earlier[pairs], later[pairs]), minlength=len(rows))
    heaviest = np.argsort(-weights[pairs, types], kind="stable")[:MAX_EDGES]
    degree_of = dict(zip(uuids, degrees.tolist(), strict=True))
    nodes = {
        each.uuid: GraphNode.model_validate(
            vars(each)
            | {"content": each.content[:_LABEL_CHARACTERS], "degree": degree_of[each.uuid]}
        )
        for each in await fetch_rows(chain, index, rows)
    }
    edges = [
        GraphEdge(
            source=uuids[later[pair]],
            target=uuids[earlier[pair]],
            type=EdgeType(edge_type).name,
            weight=weights[pair, edge_type],
            fires_count=fires[pair],
        )
        for pair, edge_type in zip(pairs[heaviest], types[heaviest], strict=True)
        if uuids[later[pair]] in nodes and uuids[earlier[pair]] in nodes
    ]
    stats = GraphStats(
        nodes=len(nodes),
        edges=len(edges),
        total_thoughts=int(np.count_nonzero(visible)),
        edges_left_out=len(pairs) - len(heaviest),
    )
    return Drawing(nodes=list(nodes.values()), edges=edges, stats=stats)


def _between(
    graph: Graph, rows: Rows, earlier: Rows, later: Rows
) -> tuple[NDArray[np.float64], Rows]:
    """Each pair's weight by type, and how often it has fired."""
    slots = graph.edges.adjacency.find(pair_keys(rows[earlier], rows[later]))
    listed = slots >= 0
    weights, fires = np.zeros((len(slots), len(EdgeType))), np.zeros(len(slots), np.intp)
    weights[listed] = graph.edges.weights(slots[listed])
    fires[listed] = graph.edges.pairs["fires"][slots[listed]]
    implied = graph.concepts.shared_among(rows)[earlier, later] * FIRST_WEIGHTS[EdgeType.concept]
    weights[:, EdgeType.concept] = np.maximum(weights[:, EdgeType.concept], implied)
    return weights, fires
