"""From the index's rows to their thoughts."""

from collections.abc import Iterable
from typing import SupportsIndex

from ian_memory.chains.directory import Chain
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.reading import ThoughtDetail, fetch


async def fetch_rows(
    chain: Chain, index: ThoughtIndex, rows: Iterable[SupportsIndex], as_of: int | None = None
) -> list[ThoughtDetail]:
    """In the order asked for, less any erased meanwhile."""
    uuids = [index.uuids[row] for row in rows]
    return await fetch(chain.log, chain.name, uuids, as_of, index.renames)
