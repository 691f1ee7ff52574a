"""The best thoughts that activation reaches, found without finishing what cannot change them."""

from typing import NamedTuple

import numpy as np

from ian_memory.graph.spreading import Levels, Spread
from ian_memory.graph.view import Graph
from ian_memory.search import ranking
from ian_memory.search.view import Mask, Rows, ThoughtIndex

_BASE_SHARE, _IMPORTANCE_SHARE = 0.3, 0.2
_LEAST_BASE, _BASE_GAIN = 0.4, 0.3
_ROUNDING = 1e-9


class Strongest(NamedTuple):
    """Best first."""

    rows: Rows
    scores: Levels
    bases: Levels
    spread: Spread


def strongest(
    graph: Graph,
    index: ThoughtIndex,
    visible: Mask,
    seeds: Rows,
    depth: int,
    count: int,
    with_seeds: bool = True,
) -> Strongest:
    spread, leaders = Spread(graph, visible, seeds), None

    def eligible() -> Mask:
        reached = spread.reached()
        reached[seeds] &= with_seeds
        return reached

    def hopeful(ceiling: float) -> Rows | None:
        """Scores only rise, so a row must get past the last of those that lead now."""
        nonlocal leaders
        priors = _priors(graph, index, slice(min(len(visible), len(index))))
        scores = priors + spread.activation[: len(priors)]
        leaders = ranking.best(eligible()[: len(priors)], scores, count)
        if len(leaders) < count:
            return None
        return np.flatnonzero(priors >= scores[leaders[-1]] - ceiling - _ROUNDING)

    for hops_left in reversed(range(depth)):
        spread.hop(None if hops_left else hopeful)
    if leaders is None:
        rows = np.flatnonzero(eligible())
    else:
        spread.raised[leaders] = True
        rows = np.flatnonzero(spread.raised)
    scores = _priors(graph, index, rows) + spread.activation[rows]
    best = ranking.best(np.ones(len(rows), np.bool_), scores, count)
    rows, importance = rows[best], index.importance.values[rows[best]]
    bases = (_priors(graph, index, rows) - _IMPORTANCE_SHARE * importance) / _BASE_SHARE
    return Strongest(rows, scores[best], bases, spread)


def _priors(graph: Graph, index: ThoughtIndex, rows: Rows | slice) -> Levels:
    """A score, less the activation. The formula is multiplied out, which saves passes."""
    importance, gain = index.importance.values[rows], _BASE_SHARE * _BASE_GAIN
    priors = importance * (gain + _IMPORTANCE_SHARE)
    priors += gain * graph.use.values[rows]
    priors += _BASE_SHARE * _LEAST_BASE
    pinned = np.flatnonzero(index.pinned.values[rows])
    priors[pinned] = _BASE_SHARE + _IMPORTANCE_SHARE * importance[pinned]
    return priors
