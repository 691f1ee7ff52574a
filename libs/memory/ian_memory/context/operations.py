import asyncio
from typing import Annotated

import numpy as np
from pydantic import Field

from ian_accounts.access import READ
from ian_common import clock
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Label, Text
from ian_memory.api.operation import operation
from ian_memory.context import rendering, tokens
from ian_memory.context.formats import FORMATS, packed
from ian_memory.context.recipe import Recipe
from ian_memory.search import ranking
from ian_memory.search.fetching import fetch_rows
from ian_memory.search.filters import Filters
from ian_memory.search.view import ThoughtIndex
from ian_memory.templates.store import TemplateStore
from ian_memory.thoughts.reading import ForPeer


class RecentContext(ForPeer, InChain):
    last_n: Annotated[int, Field(ge=1, le=500)] = 20
    include_superseded: bool = False


@operation("GET /v1/recent-context", READ, tool="ianagents_recent_context")
async def recent_context(call: Call, request: RecentContext) -> Text:
    """The latest live thoughts as text, grouped by type. Read it when a session starts."""
    chain = await call.chain(request.chain_key)
    index = await call.view(chain, ThoughtIndex)
    mask = Filters(peer_id=request.peer_id, include_superseded=request.include_superseded).mask(
        index
    )
    rows = ranking.best(mask, index.said_position.values, request.last_n)
    thoughts = await fetch_rows(chain, index, rows)
    body = rendering.by_type(thoughts) or "Nothing has been saved yet.\n"
    return Text(text=f"## Recent Context from {chain.name} (last {request.last_n})\n\n{body}")


class Context(Recipe, Filters, InChain):
    template: Label | None = None
    """A saved template. Other arguments override it."""


@operation("GET /v1/context", READ, tool="ianagents_context")
async def context(call: Call, request: Context) -> Text:
    """The most important live thoughts as text for a prompt, within max_tokens."""
    chain = await call.chain(request.chain_key)
    if request.template is not None:
        saved = await call.runtime.part(TemplateStore).for_chain(
            call.caller, chain, request.template
        )
        unset = saved.model_fields_set - request.model_fields_set
        request = request.model_copy(update={name: getattr(saved, name) for name in unset})
    if request.since is None and request.since_days is not None:
        request.since = clock.now() - request.since_days * clock.DAY
    budget = request.max_tokens
    if call.origin.max_output_bytes is not None:
        budget = min(budget, call.origin.max_output_bytes // tokens.MAX_BYTES_EACH)

    index = await call.view(chain, ThoughtIndex)
    mask = request.mask(index)
    weight = ranking.effective_importance(index)
    pinned_first = weight + index.pinned.values * (1 + weight.max(initial=0))
    rows = ranking.best(mask, pinned_first, request.max_thoughts)
    thoughts = await fetch_rows(chain, index, rows)
    form, total = FORMATS[request.format], int(np.count_nonzero(mask))
    text = await asyncio.to_thread(packed, form, thoughts, total, budget)
    return Text(text=text, media_type=form.media_type)
