"""Spreading activation, a whole hop at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ian_memory.graph.adjacency import Arcs, joined
from ian_memory.graph.edges import FIRST_WEIGHTS, LIGHT, EdgeType
from ian_memory.graph.view import Graph
from ian_memory.search.view import Mask, Rows, ThoughtIndex

DECAY = 0.55
WEIGHT_CEILING = 1.5
THRESHOLD = 0.08

_Floats = NDArray[np.float64]
# What rows start with, so that one comparison tells whether what reaches a row counts.
_UNREACHED, _HIDDEN = np.nextafter(THRESHOLD, 0), np.inf


class _Arrivals(NamedTuple):
    """What one hop's edges passed on that was more than their targets had."""

    rows: Rows
    levels: _Floats
    slots: Rows


class Spread:
    """Only visible rows are reached or passed through, but any seed may start it.

    A concept can light up half a chain, so nothing is done for every row that can wait until the
    best few are known.
    """

    def __init__(self, graph: Graph, visible: Mask, seeds: Rows, depth: int) -> None:
        self._graph = graph
        self._concept_levels = np.zeros(len(graph.concepts))
        self._arrivals: list[_Arrivals] = []
        self._raised = np.zeros(len(visible), np.bool_)
        self.activation = np.full(len(visible), _UNREACHED)
        """It means something only where `reached` is true."""
        self.activation[~visible] = _HIDDEN
        self.activation[seeds] = 1
        self.edges_walked = 0
        bright = seeds
        for _ in range(depth):
            bright = self._hop(bright)
        self.reached = (self.activation >= THRESHOLD) & visible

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

    def _hop(self, bright: Rows) -> Rows:
        """From the rows that the last hop raised. Takes and gives those of them that are bright.

        The others, which are nearly all of a wide frontier, pass enough on only by heavy edges.
        """
        edges, levels = self._graph.edges, self.activation.take(bright)
        self._raised[bright] = False
        arcs = joined([*edges.adjacency.leaving(bright), *edges.heavy.leaving_marked(self._raised)])
        self._raised[:] = False
        arrivals = self._along_edges(arcs)
        self._along_concepts(bright, levels)
        return np.unique(arrivals.rows[arrivals.levels >= THRESHOLD / (DECAY * LIGHT)])

    def _along_edges(self, arcs: Arcs) -> _Arrivals:
        passed = self.activation.take(arcs.sources)
        passed *= DECAY
        passed *= np.minimum(self._graph.edges.weight.take(arcs.slots), WEIGHT_CEILING)
        better = np.flatnonzero(passed > self.activation.take(arcs.targets))
        arrivals = _Arrivals(arcs.targets[better], passed[better], arcs.slots[better])
        np.maximum.at(self.activation, arrivals.rows, arrivals.levels)
        self._arrivals.append(arrivals)
        self._note_raised(arrivals.rows)
        return arrivals

    def _along_concepts(self, bright: Rows, levels: _Floats) -> None:
        """Only a concept's brightest holder matters, so each concept is crossed once."""
        concepts, holders = self._graph.concepts.held_by(bright)
        passed = levels[holders] * DECAY * FIRST_WEIGHTS[EdgeType.concept]
        brighter = passed > self._concept_levels[concepts]
        np.maximum.at(self._concept_levels, concepts[brighter], passed[brighter])
        lit: dict[float, list[int]] = {}
        for concept in set(concepts[brighter].tolist()):
            lit.setdefault(self._concept_levels[concept], []).append(concept)
        for level in sorted(lit, reverse=True):
            rows = self._graph.concepts.members(lit[level])
            rows = rows.compress(self.activation.take(rows) < level)
            self.activation[rows] = level
            self._note_raised(rows)

    def _note_raised(self, rows: Rows) -> None:
        self._raised[rows] = True
        self.edges_walked += len(rows)


def scored(
    graph: Graph, index: ThoughtIndex, rows: Rows, activation: _Floats
) -> tuple[_Floats, _Floats]:
    """The score and the base activation of each of `rows`."""
    importance = index.importance.values.take(rows)
    base = 0.4 + 0.3 * (importance + graph.use.values.take(rows))
    base[index.pinned.values.take(rows)] = 1
    return activation.take(rows) + 0.3 * base + 0.2 * importance, base
