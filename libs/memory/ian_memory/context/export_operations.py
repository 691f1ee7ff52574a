from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

import numpy as np

from ian_accounts.access import READ
from ian_common.errors import NoSuchUuid
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Stream, Text, Uuid
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain
from ian_memory.context import rendering
from ian_memory.search.fetching import fetch_rows
from ian_memory.search.filters import Filters
from ian_memory.search.view import Rows, ThoughtIndex
from ian_memory.thoughts.reading import ThoughtDetail

_MARKDOWN = "text/markdown"
# Unsealed and written between turns of the event loop, and all that an export holds in memory.
_PAGE = 100


class Export(Filters, InChain):
    include_superseded: bool = True
    include_archived: bool = True
    cursor: Uuid | None = None
    """Continue after this thought."""


@operation("GET /v1/memory-markdown", READ, tool="ianagents_memory_markdown")
async def memory_markdown(call: Call, request: Export) -> Text | Stream:
    """Export a whole chain as Markdown, oldest first. What is no longer live is marked."""
    chain = await call.chain(request.chain_key)
    index = await call.view(chain, ThoughtIndex)
    rows = np.flatnonzero(request.mask(index))
    if request.cursor is not None:
        if request.cursor not in index.rows:
            raise NoSuchUuid(request.cursor)
        rows = rows[rows > index.rows[request.cursor]]
    title, pages = f"# Memory of {chain.name}\n\n", _pages(chain, index, rows)
    if call.origin.max_output_bytes is None:
        return Stream(parts=_all_of(title, pages), media_type=_MARKDOWN)
    async with aclosing(pages):
        return await _start_of(title, pages, call.origin.max_output_bytes)


async def _pages(
    chain: Chain, index: ThoughtIndex, rows: Rows
) -> AsyncGenerator[list[ThoughtDetail]]:
    for start in range(0, len(rows), _PAGE):
        yield await fetch_rows(chain, index, rows[start : start + _PAGE])


async def _all_of(title: str, pages: AsyncIterator[list[ThoughtDetail]]) -> AsyncGenerator[str]:
    yield title
    async for page in pages:
        yield "".join(map(rendering.export_entry, page))


async def _start_of(title: str, pages: AsyncIterator[list[ThoughtDetail]], room: int) -> Text:
    parts, last = [title], None
    async for page in pages:
        for thought in page:
            entry = rendering.export_entry(thought)
            room -= len(entry.encode())
            if room < 0 and last is not None:
                return Text(text="".join(parts), media_type=_MARKDOWN, next_cursor=last)
            parts.append(entry)
            last = thought.uuid
    return Text(text="".join(parts), media_type=_MARKDOWN)
