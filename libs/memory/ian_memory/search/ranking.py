"""Orders rows."""

import numpy as np
from numpy.typing import NDArray

from ian_common import clock
from ian_inference.selection import best as best
from ian_memory.search.view import Rows, ThoughtIndex

HALF_LIFE = 90 * clock.DAY
# Each doubling of a thought's uses adds this share of its importance.
_LIFT = 0.1
_EVERY_ROW = slice(None)


def effective_importance(
    index: ThoughtIndex, rows: Rows | slice = _EVERY_ROW
) -> NDArray[np.float64]:
    """Importance, halved for each `HALF_LIFE` since it was last said, and lifted by use.

    Age is counted in whole days, so that the order holds from one page to the next.
    """
    age = (clock.now() - index.said_at.values[rows]) // clock.DAY * clock.DAY
    decay = np.where(index.pinned.values[rows], 1, np.exp2(-np.maximum(age, 0) / HALF_LIFE))
    uses = index.restatements.values[rows] + index.activations.values[rows]
    lift = 1 + _LIFT * np.log2(1 + uses)
    scores: NDArray[np.float64] = index.importance.values[rows] * decay * lift
    return scores
