from typing import Annotated

import numpy as np
from pydantic import Field

from ian_accounts.access import READ
from ian_common.errors import NoSuchUuid
from ian_common.log.reader import PAGE
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Text, Uuid
from ian_memory.api.operation import operation
from ian_memory.context import rendering
from ian_memory.search import ranking
from ian_memory.search.filters import Filters
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.reading import ForPeer, fetch


class RecentContext(ForPeer, InChain):
    last_n: Annotated[int, Field(ge=1, le=500)] = 20


@operation("GET /v1/recent-context", READ, tool="ianagents_recent_context")
async def recent_context(call: Call, request: RecentContext) -> Text:
    """The latest live thoughts as text, grouped by type. Read it when a session starts."""
    chain = await call.chain(request.chain_key)
    index = await call.view(chain, ThoughtIndex)
    mask = Filters(peer_id=request.peer_id).mask(index)
    rows = ranking.best(mask, index.said_position.values, request.last_n)
    thoughts = await fetch(chain.log, chain.name, [index.uuids[row] for row in rows])
    body = rendering.by_type(thoughts) or "Nothing has been saved yet.\n"
    return Text(text=f"## Recent Context from {chain.name} (last {request.last_n})\n\n{body}")


class Export(Filters, InChain):
    cursor: Uuid | None = None
    """Continue after this thought."""


@operation("GET /v1/memory-markdown", READ, tool="ianagents_memory_markdown")
async def memory_markdown(call: Call, request: Export) -> Text:
    """Export a chain as Markdown, oldest first."""
    chain = await call.chain(request.chain_key)
    index = await call.view(chain, ThoughtIndex)
    rows = np.flatnonzero(request.mask(index))
    if request.cursor is not None:
        if request.cursor not in index.rows:
            raise NoSuchUuid(request.cursor)
        rows = rows[rows > index.rows[request.cursor]]
    parts = [f"# Memory of {chain.name}\n\n"]
    room = call.origin.max_output_bytes or float("inf")
    last = None
    for start in range(0, len(rows), PAGE):
        uuids = [index.uuids[row] for row in rows[start : start + PAGE]]
        for thought in await fetch(chain.log, chain.name, uuids):
            entry = rendering.export_entry(thought)
            room -= len(entry.encode())
            if room < 0 and last is not None:
                return Text(text="".join(parts), media_type="text/markdown", next_cursor=last)
            parts.append(entry)
            last = thought.uuid
    return Text(text="".join(parts), media_type="text/markdown")
