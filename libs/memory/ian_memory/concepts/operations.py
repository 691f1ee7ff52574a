from typing import Annotated

from pydantic import Field

from ian_accounts.access import READ
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Offset, Output, PageSize
from ian_memory.api.operation import operation
from ian_memory.concepts.counting import commonest, shared_rows
from ian_memory.search.filters import Filters
from ian_memory.search.view import ThoughtIndex

AtLeast = Annotated[int, Field(ge=1, lt=2**31)]


class TopConcepts(Filters, InChain):
    limit: PageSize = 50
    min_count: AtLeast = 1


class ListConcepts(TopConcepts):
    offset: Offset = 0


class ConceptCount(Output):
    concept: str
    count: int


class Concepts(Output):
    concepts: list[ConceptCount]
    total: int
    limit: int
    offset: int


@operation("GET /v1/concepts", READ, tool="ianagents_list_concepts")
async def list_concepts(call: Call, request: ListConcepts) -> Concepts:
    """How many thoughts carry each concept, the commonest first."""
    index = await call.view(await call.chain(request.chain_key), ThoughtIndex)
    counts, total = commonest(
        index, "concept", request.mask(index), request.limit, request.offset, request.min_count
    )
    return Concepts(
        concepts=[ConceptCount(concept=name, count=count) for name, count in counts.items()],
        total=total,
        limit=request.limit,
        offset=request.offset,
    )


class DrawConcepts(TopConcepts):
    min_weight: AtLeast = 1
    """The fewest shared thoughts that make an edge."""


class ConceptNode(Output):
    id: str
    count: int


class ConceptEdge(Output):
    source: str
    target: str
    weight: int
    """How many thoughts carry both."""


class ConceptGraph(Output):
    nodes: list[ConceptNode]
    edges: list[ConceptEdge]
    total_concepts: int


@operation("GET /v1/concepts/graph", READ, tool="ianagents_concept_graph")
async def concept_graph(call: Call, request: DrawConcepts) -> ConceptGraph:
    """The commonest concepts, linked where thoughts share them."""
    index = await call.view(await call.chain(request.chain_key), ThoughtIndex)
    mask = request.mask(index)
    counts, total = commonest(index, "concept", mask, request.limit, at_least=request.min_count)
    pairs = sorted(shared_rows(index, list(counts), mask), key=lambda pair: -pair[2])
    return ConceptGraph(
        nodes=[ConceptNode(id=name, count=count) for name, count in counts.items()],
        edges=[
            ConceptEdge(source=source, target=target, weight=weight)
            for source, target, weight in pairs
            if weight >= request.min_weight
        ],
        total_concepts=total,
    )
