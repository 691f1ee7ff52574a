"""Cerebro's thoughts as one call may see them, and how they are shown."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from ian_common import clock
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Offset, Output, PageSize
from ian_memory.cerebro.view import CerebroIndex, Entry
from ian_memory.chains.directory import Chain
from ian_memory.search.filters import Filters
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.reading import ForPeer, fetch

T = TypeVar("T")


class Listing(ForPeer, InChain):
    limit: PageSize = 20
    offset: Offset = 0

    def page(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.offset : self.offset + self.limit]


class Mind:
    """Good until the next `await`."""

    def __init__(self, index: CerebroIndex, thoughts: ThoughtIndex, peer_tag: str | None) -> None:
        self.now = clock.now()
        self._index, self._thoughts = index, thoughts
        self._live = Filters(peer_id=peer_tag).mask(thoughts)
        self._kept = Filters(peer_id=peer_tag, include_superseded=True).mask(thoughts)

    def is_live(self, entry: Entry) -> bool:
        return entry.row < len(self._live) and bool(self._live[entry.row])

    def is_pinned(self, entry: Entry) -> bool:
        return bool(self._thoughts.pinned.values[entry.row])

    def live(self, *thought_types: str) -> list[Entry]:
        """The newest first."""
        entries = (each for name in thought_types for each in self._index.by_type.get(name, ()))
        return sorted(filter(self.is_live, entries), key=lambda each: -each.row)

    def notes(self, entry: Entry) -> Iterator[Entry]:
        return filter(self.is_live, entry.notes)

    def with_endings(self, thought_type: str) -> Iterator[tuple[Entry, Entry | None]]:
        """Each that is open, or was ended by a thought that still stands. The newest first."""
        for entry in reversed(self._index.by_type.get(thought_type, ())):
            if self.is_live(entry):
                yield entry, None
            elif entry.row < len(self._kept) and self._kept[entry.row]:
                successor = self._thoughts.status(entry.row).superseded_by
                ending = self._index.entries.get(successor or "")
                if ending and ending.event.thought_type != thought_type and self.is_live(ending):
                    yield entry, ending


async def read_mind(call: Call, chain: Chain, peer_tag: str | None) -> Mind:
    index = await call.view(chain, CerebroIndex)
    return Mind(index, await call.view(chain, ThoughtIndex), peer_tag)


class Shown(Output):
    uuid: str
    content: str = ""
    agent_id: str = ""
    tags: tuple[str, ...] = ()


S = TypeVar("S", bound=Shown)


async def with_text(chain: Chain, items: Sequence[S]) -> list[S]:
    """Fills in what views do not hold, and leaves out any that was erased meanwhile."""
    thoughts = await fetch(chain.log, chain.name, [each.uuid for each in items])
    texts = {
        each.uuid: {"content": each.content, "agent_id": each.agent_id, "tags": each.tags}
        for each in thoughts
    }
    return [each.model_copy(update=texts[each.uuid]) for each in items if each.uuid in texts]
