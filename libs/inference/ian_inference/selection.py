"""Picks the best few of many scores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# A prime, so that a sample does not fall in step with a pattern in the rows.
_STRIDE = 31
# So that the bar is hardly ever too high.
_MARGIN = 4


def best(mask: NDArray[np.bool_], scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """The `count` highest-scoring rows of `mask`. Of equals, the last comes first."""
    rows = _contenders(mask, scores[: len(mask)], count)
    values = scores.take(rows)
    if len(rows) > count:
        cutoff = np.partition(values, -count)[-count]
        above = np.flatnonzero(values > cutoff)
        kept = np.concatenate([above, np.flatnonzero(values == cutoff)[len(above) - count :]])
        rows, values = rows[kept], values[kept]
    return rows[np.lexsort((rows, values))[::-1]]


def _contenders(mask: NDArray[np.bool_], scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """Rows that include the best. A sample sets a bar, which spares gathering most of the rest."""
    rank = 2 * count // _STRIDE + _MARGIN
    if len(sample := scores[::_STRIDE][mask[::_STRIDE]]) > rank:
        rows = np.flatnonzero(mask & (scores >= np.partition(sample, -rank)[-rank]))
        if len(rows) >= count:
            return rows
    return np.flatnonzero(mask)
