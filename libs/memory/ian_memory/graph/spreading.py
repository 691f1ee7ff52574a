"""Spreading activation, a whole hop at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ian_memory.graph.edges import FIRST_WEIGHTS, LIGHT, EdgeType
from ian_memory.graph.view import Graph
from ian_memory.search.view import Mask, Rows, ThoughtIndex

DECAY = 0.55
WEIGHT_CEILING = 1.5
THRESHOLD = 0.08

_SEED = len(EdgeType)
SOURCES = [*EdgeType.__members__, "seed"]
_Floats = NDArray[np.float64]


class Spread(NamedTuple):
    reached: Mask
    activation: _Floats
    source: NDArray[np.uint8]
    """Where in `SOURCES` each row's activation came from."""
    edges_walked: int


def spread(graph: Graph, visible: Mask, seeds: Rows, depth: int) -> Spread:
    """Only visible rows are reached or passed through, but any seed may start it."""
    walk = _Walk(graph, visible)
    walk.activation[seeds] = 1
    frontier = seeds
    for _ in range(depth):
        frontier = walk.hop(frontier)
    reached = (walk.activation > 0) & visible
    return Spread(reached, walk.activation, walk.source, walk.edges_walked)


def scored(
    graph: Graph, index: ThoughtIndex, rows: Rows, activation: _Floats
) -> tuple[_Floats, _Floats]:
    """The score and the base activation of each of `rows`."""
    importance = index.importance.values.take(rows)
    base = 0.4 + 0.3 * (importance + graph.use.values.take(rows))
    base[index.pinned.values.take(rows)] = 1
    return activation.take(rows) + 0.3 * base + 0.2 * importance, base


class _Walk:
    def __init__(self, graph: Graph, visible: Mask) -> None:
        self._graph = graph
        self._visible = visible
        self._concept_levels = np.zeros(len(graph.concepts))
        self.activation = np.zeros(len(visible))
        self.source = np.full(len(visible), _SEED, np.uint8)
        self._raised = np.zeros(len(visible), np.bool_)
        self.edges_walked = 0

    def hop(self, frontier: Rows) -> Rows:
        """Gives the rows whose activation rose."""
        edges, levels = self._graph.edges, self.activation.take(frontier)
        # A wide frontier is a faint one, from which only the few heavy edges pass enough on.
        is_bright = levels * DECAY * LIGHT >= THRESHOLD
        bright = frontier[is_bright]
        arcs = zip(
            edges.adjacency.leaving(bright), edges.heavy.leaving(frontier[~is_bright]), strict=True
        )
        self._raised[:] = False
        self._along_edges(*map(np.concatenate, arcs))
        self._along_concepts(bright, levels[is_bright])
        return np.flatnonzero(self._raised)

    def _along_edges(self, sources: Rows, rows: Rows, slots: Rows) -> None:
        edges = self._graph.edges
        weights = np.minimum(edges.weight.take(slots), WEIGHT_CEILING)
        passed = self.activation.take(sources) * DECAY * weights
        walked = (passed >= THRESHOLD) & self._visible.take(rows)
        self.edges_walked += int(np.count_nonzero(walked))
        better = np.flatnonzero(walked & (passed > self.activation.take(rows)))
        rows, passed, slots = rows[better], passed[better], slots[better]
        np.maximum.at(self.activation, rows, passed)
        won = self.activation[rows] == passed
        self.source[rows] = _SEED
        np.minimum.at(self.source, rows[won], edges.pairs["type"][slots[won]])
        self._raised[rows] = True

    def _along_concepts(self, frontier: Rows, levels: _Floats) -> None:
        """Only a concept's brightest holder matters, so each concept is crossed once."""
        concepts, holders = self._graph.concepts.held_by(frontier)
        passed = levels[holders] * DECAY * FIRST_WEIGHTS[EdgeType.concept]
        brighter = passed > self._concept_levels[concepts]
        np.maximum.at(self._concept_levels, concepts[brighter], passed[brighter])
        lit = np.unique(concepts[brighter])
        lit_to = self._concept_levels[lit]
        for level in np.unique(lit_to):
            rows = self._graph.concepts.members(lit[lit_to == level].tolist())
            visible = self._visible.take(rows)
            self.edges_walked += int(np.count_nonzero(visible))
            rows = rows[visible & (self.activation.take(rows) < level)]
            self.activation[rows] = level
            self.source[rows] = EdgeType.concept
            self._raised[rows] = True
