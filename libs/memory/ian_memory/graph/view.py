"""A chain's graph, folded from its log. Rows are those of `ThoughtIndex`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ian_common import clock
from ian_common.log.events import Event
from ian_common.log.reader import ChainLog
from ian_common.pacing import paced
from ian_memory.graph.concepts import Concepts
from ian_memory.graph.edges import Edges, EdgeType
from ian_memory.graph.events import (
    EdgesForgotten,
    GraphConsolidated,
    GraphRebuilt,
    ThoughtsActivated,
    ThoughtsLinked,
)
from ian_memory.search.view import Mask, Rows
from ian_memory.thoughts.events import ThoughtAppended
from ian_memory.thoughts.vocabulary import peers_among
from ian_memory.views.view import Column, View

FIRES_HALF_LIFE = 7 * clock.DAY
# Pairs grow with the square of this, and each takes memory until it is forgotten.
BOUND_TOGETHER = 30
# About ten milliseconds of work.
_PAIRS_AT_ONCE = 10_000
_ROW_BYTES = 200


class Upkeep(NamedTuple):
    thoughts: int
    forgotten: int = 0
    strengthened: int = 0


class Graph(View):
    """Edges are gathered as events are applied, and are in `edges` only after `settle`."""

    follows = (
        ThoughtAppended,
        ThoughtsActivated,
        ThoughtsLinked,
        GraphConsolidated,
        EdgesForgotten,
        GraphRebuilt,
    )
    is_snapshotted = True

    def __init__(self) -> None:
        self.edges = Edges()
        self.concepts = Concepts()
        self.use = Column(np.float64)
        """Recent fires as of the last consolidation, as a share of the busiest thought's."""
        self.activated_at = Column(np.int64)
        self.upkeep: dict[int, Upkeep] = {}
        """What each maintenance event did, by its position."""
        self._rows: dict[str, int] = {}
        self._present = Column(np.bool_)
        self._fires = Column(np.float64)
        self._recent_fires = Column(np.float64)
        self._slept_at = 0
        self._last_in_session: dict[tuple[str, frozenset[str]], int] = {}
        self._new: dict[EdgeType, list[tuple[int, int]]] = {}
        self._fired: list[tuple[Rows, Mask, NDArray[np.int64]]] = []
        self._unsettled = 0

    def __len__(self) -> int:
        return len(self._present.values)

    def nbytes(self) -> int:
        rows = len(self) + len(self._last_in_session)
        return 8192 + _ROW_BYTES * rows + self.edges.nbytes() + self.concepts.nbytes()

    async def catch_up(self, log: ChainLog, start: int, stop: int) -> None:
        async for page in log.pages(start, stop, self.follows):
            async for event in paced(page):
                self.apply(event)
                if self._unsettled > _PAIRS_AT_ONCE:
                    self.settle()
        self.settle()

    def apply(self, event: Event) -> None:
        if isinstance(event, ThoughtAppended):
            self._add(event)
        elif isinstance(event, ThoughtsActivated):
            self._fire(event)
        else:
            self.settle()
            if not isinstance(event, ThoughtsLinked):
                self.upkeep[event.position] = self._maintain(event)
            elif len(ends := self._living(event.ids)) == 2:
                self.edges.link(ends[None], event.weight, event.at)

    def settle(self) -> None:
        for edge_type, ends in self._new.items():
            self.edges.add(edge_type, np.array(ends))
        if self._fired:
            self.edges.fire(*map(np.concatenate, zip(*self._fired, strict=True)))
        self._new, self._fired, self._unsettled = {}, [], 0

    def erase(self, erased: Sequence[Event]) -> bool:
        """`edges` is replaced by one with no embedding edges, since those are chosen again."""
        thoughts = [each for each in erased if isinstance(each, ThoughtAppended)]
        if not thoughts:
            return True
        self.settle()
        is_gone = np.zeros(len(self), np.bool_)
        for thought in thoughts:
            is_gone[thought.id - 1] = True
            self._rows.pop(thought.subject, None)
        for column in (self._present, self.activated_at, self._fires, self._recent_fires):
            column.values[is_gone] = 0
        self._share_use()
        self.concepts.erase(is_gone)
        in_sessions = self.edges.touching(EdgeType.temporal, is_gone)
        self.edges = self.edges.without(is_gone)
        self._close_sessions(is_gone, in_sessions)
        self.settle()
        return True

    def _close_sessions(self, is_gone: Mask, ends: Rows) -> None:
        """Joins the thoughts on either side of each gap. `ends` are the edges that were lost."""
        # For each row that is gone, the last of its session before it that is not.
        before: dict[int, int | None] = {}
        for earlier, later in sorted(ends.tolist()):
            kept = before.get(earlier) if is_gone[earlier] else earlier
            if is_gone[later]:
                before[later] = kept
            else:
                self._join(EdgeType.temporal, kept, later)
        lasts = self._last_in_session
        for session in [session for session, row in lasts.items() if is_gone[row]]:
            if (kept := before.get(lasts.pop(session))) is not None:
                lasts[session] = kept

    def _add(self, event: ThoughtAppended) -> None:
        row, text = len(self), event.payload
        self._present.append(text is not None)
        for column in (self.use, self.activated_at, self._fires, self._recent_fires):
            column.append(0)
        self.concepts.add(text.concepts if text else ())
        if text is None:
            return
        for ref in event.refs:
            self._join(EdgeType.ref, self._rows.get(ref.uuid), row)
        self._rows[event.subject] = row
        if text.session_id:
            session = (text.session_id, peers_among(text.tags))
            self._join(EdgeType.temporal, self._last_in_session.get(session), row)
            self._last_in_session[session] = row

    def _join(self, edge_type: EdgeType, earlier: int | None, row: int) -> None:
        if earlier is not None:
            self._new.setdefault(edge_type, []).append((earlier, row))
            self._unsettled += 1

    def _fire(self, event: ThoughtsActivated) -> None:
        for activation in event.activations:
            rows = self._living(activation.ids)
            self._fires.values[rows] += 1
            self.activated_at.values[rows] = event.at
            rows = self._living(activation.others[:BOUND_TOGETHER])
            first, second = np.nonzero(rows[:, None] < rows)
            ends = np.column_stack((rows[first], rows[second]))
            shared = self.concepts.shared_among(rows)[first, second]
            self._fired.append((ends, shared, np.full(len(ends), event.at)))
            self._unsettled += 100 + len(ends)

    def _maintain(self, event: Event) -> Upkeep:
        thoughts = len(self._rows)
        if isinstance(event, GraphRebuilt):
            self.edges.rederive()
            return Upkeep(thoughts)
        if isinstance(event, EdgesForgotten):
            return Upkeep(thoughts, self.edges.forget(event.at))
        strengthened = self.edges.sleep(event.at, self._slept_at)
        recent = self._recent_fires.values
        recent *= 2 ** ((self._slept_at - event.at) / FIRES_HALF_LIFE)
        recent += self._fires.values
        self._fires.values[:] = 0
        self._share_use()
        self._slept_at = event.at
        return Upkeep(thoughts, self.edges.forget(event.at), strengthened)

    def _share_use(self) -> None:
        recent = self._recent_fires.values
        self.use.values[:] = recent / recent.max(initial=1)

    def _living(self, ids: tuple[int, ...]) -> Rows:
        rows = np.array(ids, np.intp) - 1
        living: Rows = rows[self._present.values[rows]]
        return living
