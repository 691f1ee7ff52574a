"""Spreading activation, a whole hop at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ian_memory.graph.edges import FIRST_WEIGHTS, EdgeType
from ian_memory.graph.view import Graph
from ian_memory.search.view import Mask, Rows, ThoughtIndex

DECAY = 0.55
WEIGHT_CEILING = 1.5
THRESHOLD = 0.08

_SEED = len(EdgeType)
SOURCES = [*EdgeType.__members__, "seed"]
_CONCEPT_WEIGHT = FIRST_WEIGHTS[EdgeType.concept]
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
        levels = walk.activation[frontier]
        walk.raised[:] = False
        walk.along_edges(frontier, levels)
        walk.along_concepts(frontier, levels)
        frontier = np.flatnonzero(walk.raised)
    reached = (walk.activation > 0) & visible
    return Spread(reached, walk.activation, walk.source, walk.edges_walked)


def base_activation(graph: Graph, index: ThoughtIndex, rows: Rows) -> _Floats:
    base = 0.4 + 0.3 * index.importance.values[rows] + 0.3 * graph.use.values[rows]
    base[index.pinned.values[rows]] = 1
    return base


def scores(graph: Graph, index: ThoughtIndex, rows: Rows, activation: _Floats) -> _Floats:
    base = base_activation(graph, index, rows)
    return activation[rows] + 0.3 * base + 0.2 * index.importance.values[rows]


class _Walk:
    def __init__(self, graph: Graph, visible: Mask) -> None:
        self._graph = graph
        self._visible = visible
        self._concept_levels = np.zeros(len(graph.concepts))
        self.activation = np.zeros(len(visible))
        self.source = np.full(len(visible), _SEED, np.uint8)
        self.raised = np.zeros(len(visible), np.bool_)
        self.edges_walked = 0

    def along_edges(self, frontier: Rows, levels: _Floats) -> None:
        """Call first in a hop, while the frontier's activation is still `levels`."""
        edges = self._graph.edges
        if not len(edges.heaviest):
            return
        # A wide frontier is a faint one, and most of it has no edge heavy enough to matter.
        heaviest = edges.heaviest.take(frontier, mode="clip")
        sources, rows, slots = edges.adjacency.leaving(
            frontier[levels * DECAY * heaviest >= THRESHOLD]
        )
        weights = np.minimum(edges.pairs["weight"][slots], WEIGHT_CEILING)
        passed = self.activation[sources] * DECAY * weights
        walked = (passed >= THRESHOLD) & self._visible[rows]
        self.edges_walked += int(np.count_nonzero(walked))
        better = np.flatnonzero(walked & (passed > self.activation[rows]))
        rows, passed, slots = rows[better], passed[better], slots[better]
        np.maximum.at(self.activation, rows, passed)
        won = self.activation[rows] == passed
        self.source[rows] = _SEED
        np.minimum.at(self.source, rows[won], edges.pairs["type"][slots[won]])
        self.raised[rows] = True

    def along_concepts(self, frontier: Rows, levels: _Floats) -> None:
        """Only a concept's brightest holder matters, so each concept is crossed once."""
        passed = levels * DECAY * _CONCEPT_WEIGHT
        bright = np.flatnonzero(passed >= THRESHOLD)
        concepts, holders = self._graph.concepts.held_by(frontier[bright])
        passed = passed[bright[holders]]
        brighter = passed > self._concept_levels[concepts]
        np.maximum.at(self._concept_levels, concepts[brighter], passed[brighter])
        lit = np.unique(concepts[brighter])
        lit_to = self._concept_levels[lit]
        for level in np.unique(lit_to):
            rows = self._graph.concepts.members(lit[lit_to == level].tolist())
            visible = self._visible[rows]
            self.edges_walked += int(np.count_nonzero(visible))
            rows = rows[visible & (self.activation[rows] < level)]
            self.activation[rows] = level
            self.source[rows] = EdgeType.concept
            self.raised[rows] = True
