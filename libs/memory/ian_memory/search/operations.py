from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import field_validator

from ian_accounts.access import READ
from ian_common.errors import NoSuchUuid
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Offset, Output, PageSize, Query, parse_uuid
from ian_memory.api.operation import operation
from ian_memory.recall.finding import recall_order
from ian_memory.search import ranking
from ian_memory.search.fetching import fetch_rows
from ian_memory.search.filters import Filters
from ian_memory.search.keywords import scored_terms
from ian_memory.search.terms import query_words
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.reading import ThoughtDetail


class Search(Filters, InChain):
    text: Query = ""
    """Words to look for, in any form, case or script."""
    text_match: Literal["any", "all"] = "any"
    rank_by: Literal["recency", "v3", "relevance", "importance", "effective_importance"] = "recency"
    limit: PageSize = 25
    offset: Offset = 0


class Found(Output):
    thoughts: list[ThoughtDetail]
    total: int
    limit: int
    offset: int


@operation("POST /v1/thoughts/search", READ, tool="ianagents_search", reads_only=True)
async def search(call: Call, request: Search) -> Found:
    """Find thoughts by words, type, tag, agent or time."""
    chain = await call.chain(request.chain_key)
    index = await call.view(chain, ThoughtIndex)
    mask = request.mask(index)
    scores: NDArray[Any] = index.said_position.values
    if request.text.strip():
        words = query_words(request.text)
        relevance = index.keywords.scores(scored_terms(words))
        mask &= index.keywords.having_all(words) if request.text_match == "all" else relevance > 0
        if request.rank_by == "relevance":
            scores = relevance
    if request.rank_by == "v3" and request.text.strip():
        scores = await recall_order(call, chain, index, mask, request.text, relevance)
    elif request.rank_by == "importance":
        scores = index.importance.values
    elif request.rank_by in ("effective_importance", "v3"):
        scores = ranking.effective_importance(index)
    rows = ranking.best(mask, scores, request.offset + request.limit)[request.offset :]
    return Found(
        thoughts=await fetch_rows(chain, index, rows),
        total=int(np.count_nonzero(mask)),
        limit=request.limit,
        offset=request.offset,
    )


class Traverse(Filters, InChain):
    anchor: str | None = None
    """head, genesis or a UUID, such as the last next_cursor. By default, the far end."""
    direction: Literal["forward", "backward"] | None = None
    """By default forward from genesis, and otherwise backward."""
    chunk_size: PageSize = 25
    include_anchor: bool | None = None
    """By default true for head and genesis, and false for a UUID."""
    include_superseded: bool = True
    include_archived: bool = True

    @field_validator("anchor")
    @classmethod
    def _is_an_end_or_a_uuid(cls, anchor: str | None) -> str | None:
        return anchor if anchor in (None, "head", "genesis") else parse_uuid(anchor)


class Chunk(Output):
    thoughts: list[ThoughtDetail]
    next_cursor: str | None
    has_more: bool


@operation("POST /v1/thoughts/traverse", READ, tool="ianagents_traverse", reads_only=True)
async def traverse(call: Call, request: Traverse) -> Chunk:
    """Walk a chain in order, a chunk at a time, superseded and archived thoughts included."""
    chain = await call.chain(request.chain_key)
    index = await call.view(chain, ThoughtIndex)
    forward = request.direction == "forward" if request.direction else request.anchor == "genesis"
    anchor = request.anchor or ("genesis" if forward else "head")
    ends = {"genesis": 0, "head": len(index) - 1}
    start = ends.get(anchor, index.rows.get(anchor))
    if start is None:
        raise NoSuchUuid(anchor)
    included = anchor in ends if request.include_anchor is None else request.include_anchor
    rows = np.flatnonzero(request.mask(index))
    if forward:
        rows = rows[rows >= start + (not included)]
    else:
        rows = rows[rows <= start - (not included)][::-1]
    chunk, has_more = rows[: request.chunk_size], len(rows) > request.chunk_size
    return Chunk(
        thoughts=await fetch_rows(chain, index, chunk),
        next_cursor=index.uuids[chunk[-1]] if has_more else None,
        has_more=has_more,
    )
