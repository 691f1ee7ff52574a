"""Picks the best few of many scores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# A prime, so that a sample does not fall in step with a pattern in the rows.
_STRIDE = 31


def best(mask: NDArray[np.bool_], scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """The `count` highest-scoring rows of `mask`. Of equals, the last comes first."""
    scores = scores[: len(mask)]
    # Whatever the best of a sample beat is out, which spares gathering most of the rows.
    if len(sample := scores[::_STRIDE][mask[::_STRIDE]]) > count:
        mask = mask & (scores >= np.partition(sample, -count)[-count])
    rows = np.flatnonzero(mask)
    values = scores.take(rows)
    if len(rows) > count:
        cutoff = np.partition(values, -count)[-count]
        above = np.flatnonzero(values > cutoff)
        kept = np.concatenate([above, np.flatnonzero(values == cutoff)[len(above) - count :]])
        rows, values = rows[kept], values[kept]
    return rows[np.lexsort((rows, values))[::-1]]
