"""Spreading activation, a whole hop at a time."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ian_memory.graph.adjacency import Arcs, joined
from ian_memory.graph.edges import FIRST_WEIGHTS, LIGHT, EdgeType
from ian_memory.graph.view import Graph
from ian_memory.search.view import Mask, Rows

DECAY = 0.55
WEIGHT_CEILING = 1.5
THRESHOLD = 0.08

Levels: TypeAlias = NDArray[np.float64]
Hopeful: TypeAlias = Callable[[float], Rows | None]
"""The only rows to which an activation of at most this much could matter, if that is known."""

# Below this a row is faint: it passes enough on only by the few heavy edges.
_BRIGHT = THRESHOLD / (DECAY * LIGHT)
# What rows start with, so that one comparison tells whether what reaches a row counts.
_UNREACHED, _HIDDEN = np.nextafter(THRESHOLD, 0), np.inf
# A hop that would touch more rows than this first asks which of them matter.
_WIDE = 4000
# Asking what reaches a row costs about as much as passing activation to this many.
_PULL_RATIO = 4


class _Arrivals(NamedTuple):
    """What one hop's edges passed on that was more than their targets had."""

    rows: Rows
    levels: Levels
    slots: Rows


class Spread:
    """Only visible rows are reached or passed through, but any seed may start it."""

    def __init__(self, graph: Graph, visible: Mask, seeds: Rows) -> None:
        self._graph, self._visible, self._seeds = graph, visible, seeds
        self._concept_levels = np.zeros(len(graph.concepts))
        self._arrivals: list[_Arrivals] = []
        self.raised = np.zeros(len(visible), np.bool_)
        """By the last hop."""
        self.activation = np.full(len(visible), _UNREACHED)
        """It means something only for the rows that are reached."""
        self.activation[~visible] = _HIDDEN
        self.activation[seeds] = 1
        self.edges_walked = 0

    def reached(self) -> Mask:
        return (self.activation >= THRESHOLD) & self._visible

    def hop(self, hopeful: Hopeful | None = None) -> None:
        """`hopeful` is for the last hop, which may then leave other rows with too little."""
        edges, bright, faint = self._graph.edges, self._bright(), self.raised
        faint[bright] = False
        lit = self._light_concepts(bright)
        work = np.count_nonzero(faint) + self._graph.concepts.count_members(lit.tolist())
        ceiling = self._concept_levels[lit].max(initial=_BRIGHT * DECAY * WEIGHT_CEILING)
        wanted = hopeful(ceiling) if hopeful and work > _WIDE else None
        self.raised = np.zeros_like(faint)
        if wanted is None or _PULL_RATIO * len(wanted) > work:
            self._along(*edges.adjacency.leaving(bright), *edges.heavy.leaving_marked(faint))
            self._push_concepts(lit)
        else:
            ends, starts, slots = joined(edges.heavy.leaving(wanted))
            live = faint[starts]
            self._along(
                *edges.adjacency.leaving(bright), Arcs(starts[live], ends[live], slots[live])
            )
            self._pull_concepts(wanted)

    def sources(self, rows: Rows) -> list[str]:
        """For each of these reached rows, "seed" or the type of the edge that reached it."""
        types: dict[int, int] = {}
        is_wanted = np.zeros(len(self.activation), np.bool_)
        is_wanted[rows] = True
        for targets, levels, slots in self._arrivals:
            places = np.flatnonzero(is_wanted.take(targets))
            places = places[levels[places] == self.activation[targets[places]]]
            kinds = self._graph.edges.pairs["type"][slots[places]]
            for kind, row in sorted(zip(kinds.tolist(), targets[places].tolist(), strict=True)):
                types.setdefault(row, kind)
        return [
            "seed" if self.activation[row] == 1 else EdgeType(types.get(row, EdgeType.concept)).name
            for row in rows.tolist()
        ]

    def _bright(self) -> Rows:
        """Of the rows that the last hop raised. A concept makes none so."""
        if not self._arrivals:
            return self._seeds
        rows, levels, _ = self._arrivals[-1]
        return np.unique(rows[levels >= _BRIGHT])

    def _along(self, *parts: Arcs) -> None:
        sources, targets, slots = joined(parts)
        passed = self.activation.take(sources)
        passed *= DECAY
        passed *= np.minimum(self._graph.edges.weight.take(slots), WEIGHT_CEILING)
        better = np.flatnonzero(passed > self.activation.take(targets))
        self._arrivals.append(_Arrivals(targets[better], passed[better], slots[better]))
        self._raise(*self._arrivals[-1][:2])

    def _light_concepts(self, bright: Rows) -> Rows:
        """Gives those that got brighter. Only a concept's brightest holder matters."""
        concepts, holders = self._graph.concepts.held_by(bright)
        passed = self.activation[bright][holders] * DECAY * FIRST_WEIGHTS[EdgeType.concept]
        before = self._concept_levels[concepts]
        np.maximum.at(self._concept_levels, concepts, passed)
        return np.unique(concepts[passed > before])

    def _push_concepts(self, lit: Rows) -> None:
        levels = self._concept_levels[lit]
        for level in sorted(set(levels.tolist()), reverse=True):
            rows = self._graph.concepts.members(lit[levels == level].tolist())
            rows = rows.compress(self.activation.take(rows) < level)
            self.activation[rows], self.raised[rows] = level, True
            self.edges_walked += len(rows)

    def _pull_concepts(self, rows: Rows) -> None:
        concepts, holders = self._graph.concepts.held_by(rows)
        rows, passed = rows[holders], self._concept_levels[concepts]
        better = passed > self.activation[rows]
        self._raise(rows[better], passed[better])

    def _raise(self, rows: Rows, levels: Levels) -> None:
        np.maximum.at(self.activation, rows, levels)
        self.raised[rows] = True
        self.edges_walked += len(rows)
