from typing import Annotated

import numpy as np
from pydantic import Field

from ian_accounts.access import READ
from ian_memory.api.call import Call
from ian_memory.api.models import Instant, Offset, PageSize, Query, Uuid
from ian_memory.api.operation import operation
from ian_memory.project.events import ENTRY_TYPES
from ian_memory.project.graph import Edge, Graph, Node
from ian_memory.project.moment import Moment
from ian_memory.project.project import MEMORY, AtGeneration, Project
from ian_memory.project.requests import AnyCaseType
from ian_memory.project.search import Search, similar
from ian_memory.project.showing import AsOf, Entry, entry_of
from ian_memory.search.meaning import probe, probe_at
from ian_memory.search.view import Rows

NodeCount = Annotated[int, Field(ge=1, le=500)]


class SearchEntries(AtGeneration):
    q: Query = ""
    """A name, the start of one, or a description. Empty lists the latest changed."""
    type: AnyCaseType | None = None
    limit: PageSize = 20
    offset: Annotated[int, Field(ge=0, le=100_000)] = 0


class FoundEntry(Entry):
    score: float


class FoundEntries(AsOf):
    entries: list[FoundEntry]
    offset: int


@operation(f"GET {MEMORY}/search", READ, tool="ianagents_memory_search")
async def search_entries(call: Call, request: SearchEntries) -> FoundEntries:
    """Find people, organizations, places and things by their words or meaning."""
    project = await Project.of(call, request)
    meaning = await probe(call, project.chain, request.q)
    moment = await project.read(request.generation)
    mask, history = moment.entry_versions(), moment.history
    if request.type:
        mask &= history.entry_type.values == ENTRY_TYPES.index(request.type)
    count = request.offset + request.limit
    if request.q.strip():
        found = await Search(call, moment, request.q, meaning, count, as_typed=True).entries(mask)
    else:
        found = dict.fromkeys(np.flatnonzero(mask)[::-1][:count].tolist(), 0)
    entries = [
        FoundEntry(**vars(entry_of(moment, history.entries.changes[number])), score=round(score, 4))
        for number, score in list(found.items())[request.offset :]
    ]
    return FoundEntries(
        entries=entries, offset=request.offset, generation=moment.generation, staged=moment.staged
    )


class GraphPage(AsOf):
    nodes: list[Node]
    edges: list[Edge]
    edges_cut: bool
    """There were too many edges among these nodes. Ask for fewer nodes."""
    total: int
    """How many nodes there are to page through."""
    limit: int
    offset: int


class GetGraph(AtGeneration):
    limit: NodeCount = 100
    offset: Offset = 0


class WholeGraph(GraphPage):
    relationship_count: int
    latest_generation: int
    committed_at: Instant | None
    """When the generation that was read was committed."""


@operation(f"GET {MEMORY}/graph", READ)
async def get_memory_graph(call: Call, request: GetGraph) -> WholeGraph:
    """Entries, the most connected first, with their relationships to this page and those before."""
    moment = await (await Project.of(call, request)).read(request.generation)
    graph, generations = Graph(moment), moment.view.generations
    drawn = graph.drawn()
    loaded = graph.most_connected(drawn, request.offset + request.limit)
    page = loaded[request.offset :]
    edges, edges_cut = graph.edges(page, loaded)
    return WholeGraph(
        nodes=[graph.node(row) for row in page.tolist()],
        edges=edges,
        edges_cut=edges_cut,
        total=len(drawn),
        limit=request.limit,
        offset=request.offset,
        relationship_count=graph.edge_count,
        generation=moment.generation,
        latest_generation=len(generations),
        committed_at=generations[moment.generation - 1].commit.at if moment.generation else None,
        staged=moment.staged,
    )


class GetNeighborhood(AtGeneration):
    uuid: Uuid
    limit: NodeCount = 50
    offset: Offset = 0
    semantic: Annotated[int, Field(ge=0, le=25)] = 5
    """How many entries that are only alike in meaning to add."""


@operation(
    f"GET {MEMORY}/entries/{{uuid}}/neighborhood", READ, tool="ianagents_memory_neighborhood"
)
async def get_neighborhood(call: Call, request: GetNeighborhood) -> GraphPage:
    """An entry and those related to it, the most connected first."""
    moment = await (await Project.of(call, request)).read(request.generation)
    centre = moment.row(request.uuid)
    neighbours, wanted = moment.neighbours(centre), 0 if request.offset else request.semantic
    alike = await _alike(call, moment, request.uuid, np.append(neighbours, centre), wanted)
    graph = Graph(moment)
    loaded = graph.most_connected(neighbours, request.offset + request.limit)
    page = loaded[request.offset :]
    edges, edges_cut = graph.edges(page, np.append(loaded, centre), centre)
    uuids = moment.history.uuids
    edges += [
        Edge(source=request.uuid, target=uuids[row], kind="semantic", similarity=round(cosine, 4))
        for row, cosine in alike.items()
    ]
    ghosts = [] if request.offset else graph.ghosts_beside(centre)
    return GraphPage(
        nodes=[graph.node(row) for row in (centre, *page.tolist(), *alike, *ghosts)],
        edges=edges,
        edges_cut=edges_cut,
        total=len(neighbours),
        limit=request.limit,
        offset=request.offset,
        generation=moment.generation,
        staged=moment.staged,
    )


async def _alike(
    call: Call, moment: Moment, uuid: str, shown: Rows, count: int
) -> dict[int, float]:
    """Rows other than those `shown`, and their cosines. The past has none."""
    history = moment.history
    committed = moment.entry(uuid) and history.entries.at(uuid, moment.generation)
    if moment.is_past or not count or not committed:
        return {}
    if (meaning := await probe_at(moment.chain, committed.position)) is None:
        return {}
    is_other = np.ones(len(history.uuids), np.bool_)
    is_other[shown] = False
    mask = moment.entry_versions() & is_other.take(history.entry_row.values)
    found = await similar(call, moment, meaning, history.entries, mask, count)
    return {int(history.entry_row.values[number]): cosine for number, cosine in found.items()}
