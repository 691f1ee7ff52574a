"""The consumer that stores embedding edges."""

import asyncio
from collections import OrderedDict
from typing import NamedTuple

from ian_common.consumer import Save
from ian_common.database import Connection
from ian_common.log.events import kind_of
from ian_common.log.reader import PAGE, ChainLog
from ian_graph_worker.neighbours import REACH, Embedded
from ian_inference.embedding import EmbeddingModel
from ian_memory.graph import likenesses
from ian_memory.graph.likenesses import Stretch
from ian_memory.search.vectors import first_unstored, read_vectors
from ian_memory.search.view import Rows
from ian_memory.thoughts.events import ThoughtAppended
from ian_memory.thoughts.vocabulary import peers_among

# A few megabytes each.
_CHAINS_KEPT = 16


class _Window(NamedTuple):
    """The last thoughts before a position, as they were at a count of erasures."""

    stop: int
    erasures: int
    thoughts: Embedded


class Linker:
    name = "graph"

    def __init__(self, model: EmbeddingModel | None) -> None:
        self._model = model
        self.step = PAGE if model else 2**62
        self._windows: OrderedDict[int, _Window] = OrderedDict()

    async def consume(self, log: ChainLog, start: int, stop: int) -> Save | None:
        if self._model is None:
            return None
        if await first_unstored(log) < stop:
            raise ConnectionError("The embedder is not using this worker's model.")
        erasures = (await log.head()).erasures
        emptied = await likenesses.erased(log) if erasures else []
        pages = []
        for stretch in (*_joined(emptied), Stretch(start, stop)):
            found = await self._link(log, stretch, erasures, self._model.profile.alike)
            if found and len(found[1]):
                pages.append((stretch, *found))

        async def save(db: Connection) -> None:
            if emptied:
                await likenesses.drop_erased(db, log)
            for page in pages:
                await likenesses.save(db, log, *page)

        return save if pages or emptied else None

    async def _link(
        self, log: ChainLog, stretch: Stretch, erasures: int, alike: float
    ) -> tuple[int, Rows] | None:
        """The earliest position compared, and the edges."""
        window = self._windows.pop(log.chain_id, None)
        if window and (window.stop, window.erasures) != (stretch.start, erasures):
            window = None
        new = await _embedded(log, *stretch)
        if new is None:
            if window:
                self._keep(log, window._replace(stop=stretch.stop))
            return None
        earlier = window.thoughts if window else await _embedded_before(log, stretch.start)
        thoughts = earlier.followed_by(new) if earlier else new
        self._keep(log, _Window(stretch.stop, erasures, thoughts))
        edges = await asyncio.to_thread(thoughts.edges, len(new.rows), alike)
        return int(thoughts.positions[0]), edges

    def _keep(self, log: ChainLog, window: _Window) -> None:
        self._windows[log.chain_id] = window
        if len(self._windows) > _CHAINS_KEPT:
            self._windows.popitem(last=False)


def _joined(stretches: list[Stretch]) -> list[Stretch]:
    """As few as cover them, so that many small pages cost one comparison."""
    joined: list[Stretch] = []
    for start, stop in stretches:
        if joined and stop - joined[-1].start <= PAGE:
            joined[-1] = Stretch(joined[-1].start, max(stop, joined[-1].stop))
        else:
            joined.append(Stretch(start, stop))
    return joined


async def _embedded(log: ChainLog, start: int, stop: int) -> Embedded | None:
    found = []
    async for page in log.pages(start, stop, [ThoughtAppended]):
        vectors = await read_vectors(log, page[0].position, page[-1].position + 1) if page else {}
        found += [
            (e.id - 1, e.position, peers_among(e.payload.tags), vectors[e.position].vector)
            for e in page
            if isinstance(e, ThoughtAppended) and e.payload and e.position in vectors
        ]
    return Embedded.of(found) if found else None


async def _embedded_before(log: ChainLog, stop: int) -> Embedded | None:
    start = await log.db.fetchval(
        "SELECT position FROM events WHERE chain_id = $1 AND kind = $2 AND position < $3"
        " ORDER BY position DESC OFFSET $4 LIMIT 1",
        log.chain_id,
        kind_of(ThoughtAppended),
        stop,
        REACH,
    )
    return await _embedded(log, start or 0, stop)
