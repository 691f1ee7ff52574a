"""The graph as one call may see it."""

from typing import NamedTuple

import numpy as np

from ian_memory.api.call import Call
from ian_memory.chains.directory import Chain
from ian_memory.graph import likenesses
from ian_memory.graph.edges import EdgeType
from ian_memory.graph.view import Graph
from ian_memory.search.filters import Filters
from ian_memory.search.view import Mask, ThoughtIndex


class Seen(NamedTuple):
    """Good until the next `await`."""

    graph: Graph
    thoughts: ThoughtIndex

    def mask(self, peer_tag: str | None, live_only: bool = True) -> Mask:
        """Over the graph's rows, less any that the index has yet to take in."""
        filters = Filters(
            peer_id=peer_tag, include_superseded=not live_only, include_archived=not live_only
        )
        passing = filters.mask(self.thoughts)[: len(self.graph)]
        return np.append(passing, np.zeros(len(self.graph) - len(passing), np.bool_))


async def see(call: Call, chain: Chain) -> Seen:
    index = await call.view(chain, ThoughtIndex)
    graph = await call.view(chain, Graph)
    edges = graph.edges
    async for pages in likenesses.pages_after(chain.log, edges.last_page):
        ends = []
        for page in pages:
            if page.ends.max(initial=-1) >= len(graph):
                break
            # Another call may have taken it in meanwhile.
            if page.number > edges.last_page:
                ends.append(page.ends)
                edges.last_page = page.number
        if ends:
            edges.add(EdgeType.embedding, np.concatenate(ends))
        if edges.last_page < pages[-1].number:
            break
    # An erasure meanwhile has replaced the edges.
    return Seen(graph, index) if edges is graph.edges else await see(call, chain)
