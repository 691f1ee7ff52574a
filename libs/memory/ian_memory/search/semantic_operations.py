from pydantic import Field

from ian_accounts.access import READ, WRITE
from ian_inference.models import embedding_model
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Output, PageSize
from ian_memory.api.operation import operation
from ian_memory.intelligence.access import UsesLlm
from ian_memory.search import meaning, vectors
from ian_memory.search.fetching import fetch_rows
from ian_memory.search.filters import Filters
from ian_memory.search.meaning import QueryText
from ian_memory.search.vector_search import vector_search
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.reading import ThoughtDetail


class SemanticSearch(UsesLlm, Filters, InChain):
    query: QueryText
    limit: PageSize = 10
    exclude_superseded: bool = True


class SimilarThought(ThoughtDetail):
    similarity: float
    """The cosine, from 0 to 1. Each model has its own range."""


class Similar(Output):
    thoughts: list[SimilarThought]
    pending: int
    """How many events have yet to be embedded, and so could not be found."""


@operation(
    "POST /v1/thoughts/semantic",
    READ,
    tool="ianagents_semantic_search",
    reads_only=True,
    example={"query": "database performance"},
)
async def semantic_search(call: Call, request: SemanticSearch) -> Similar:
    """The thoughts nearest in meaning to a query. Recall is usually better."""
    chain = await call.chain(request.chain_key)
    probe = await meaning.required_probe(call, chain, request.query, request.openai_api_key)
    request.include_superseded |= not request.exclude_superseded
    index = await call.view(chain, ThoughtIndex)
    search = call.runtime.part(vector_search)
    await meaning.wait_for_newest(search, chain.log, index)
    searchable = await search.first_unsearchable(chain.log)
    nearest = await meaning.among_thoughts(call, chain, index, request.mask(index))
    rows, cosines = await nearest(probe, request.limit)
    similarity = {
        index.uuids[row]: each for row, each in zip(rows, cosines.clip(0, 1), strict=True)
    }
    return Similar(
        thoughts=[
            SimilarThought(**vars(thought), similarity=round(float(similarity[thought.uuid]), 4))
            for thought in await fetch_rows(chain, index, rows)
        ],
        pending=(await chain.log.head()).size - searchable,
    )


class Backfill(UsesLlm, InChain):
    batch_size: int = Field(20, ge=1, le=1000)
    """How many events to go through."""


class Backfilled(Output):
    embedded: int
    remaining: int
    """Events still to go through."""
    model: str


@operation("POST /v1/embeddings/backfill", WRITE, tool="ianagents_backfill_embeddings")
async def backfill_embeddings(call: Call, request: Backfill) -> Backfilled:
    """Embed the next thoughts that lack a vector. Needed only when the server has no key to."""
    log = (await call.chain(request.chain_key)).log
    model = embedding_model()
    if model is None:
        raise meaning.turned_off()
    start, size = await vectors.first_unstored(log), (await log.head()).size
    stop = min(start + request.batch_size, size)
    embedded = await vectors.fill(call.runtime.platform, log, stop, request.openai_api_key)
    return Backfilled(embedded=embedded, remaining=size - stop, model=model.name)
