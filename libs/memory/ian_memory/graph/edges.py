"""The edges between pairs of thoughts, and how use changes their weights."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ian_common import clock
from ian_memory.graph.adjacency import Adjacency, pair_ends, pair_keys
from ian_memory.search.view import Mask, Rows


class EdgeType(IntEnum):
    """Of two edges that weigh the same, the first listed is followed."""

    manual = 0
    ref = 1
    concept = 2
    embedding = 3
    temporal = 4


FIRST_WEIGHTS = np.array([0.0, 1.0, 0.5, 0.4, 0.3])
"""By type. All of a manual edge's weight is gain, so it alone can fade to nothing."""
LIGHT = FIRST_WEIGHTS[EdgeType.concept]
"""Most edges weigh no more than this."""
MAX_WEIGHT = 3.0
STEP = 0.05
HALF_LIFE = 30 * clock.DAY
FORGET_BELOW = 0.1
FORGET_AFTER = 30 * clock.DAY

_DERIVED = np.array([EdgeType.ref, EdgeType.concept, EdgeType.temporal])
# Weights are rounded, so that they do not depend on how additions were grouped.
_DIGITS = 6
_PAIR = np.dtype(
    [
        ("key", np.intp),
        ("gains", np.float64, len(EdgeType)),
        ("fired_at", np.int64),
        ("fires", np.int32),
        ("type", np.uint8),
        ("is_heavy", np.bool_),
        ("has", np.bool_, len(EdgeType)),
    ],
    align=True,
)


class Edges:
    """A slot for each pair that has an edge of its own, or has been activated together.

    A pair gains weight for every type, whether or not it has that edge yet. So it does not matter
    when an embedding edge arrives. `weight` and `type` are those of the pair's heaviest edge.
    """

    def __init__(self) -> None:
        self.adjacency = Adjacency()
        self.heavy = Adjacency()
        """The pairs that have ever weighed more than `LIGHT`."""
        self._pairs: NDArray[Any] = np.zeros(0, _PAIR)
        self._count = 0
        self.weight = np.zeros(0)
        """By slot. Apart from the rest, because every step of activation reads it."""
        self.last_page = 0
        """The newest page of embedding edges that has been taken in."""

    def __getstate__(self) -> dict[str, NDArray[Any]]:
        """Only what the log gives. Embedding edges may be arriving meanwhile, in another thread."""
        pairs = self.pairs.copy()
        pairs["has"][:, EdgeType.embedding] = pairs["is_heavy"] = False
        return {"pairs": pairs[pairs["has"].any(axis=1) | (pairs["fired_at"] > 0)]}

    def __setstate__(self, state: dict[str, NDArray[Any]]) -> None:
        Edges.__init__(self)
        self._pairs, self._count = state["pairs"], len(state["pairs"])
        slots = np.arange(self._count)
        self.adjacency.add(self._pairs["key"], slots)
        self._reweigh(slots)

    def without(self, is_gone: Mask) -> "Edges":
        """What the log gives, less the pairs of these rows."""
        pairs = self.__getstate__()["pairs"]
        first, second = pair_ends(pairs["key"])
        remaining = Edges()
        remaining.__setstate__({"pairs": pairs[~(is_gone[first] | is_gone[second])]})
        return remaining

    def touching(self, edge_type: EdgeType, marked: Mask) -> Rows:
        """The pairs with this edge and a marked end, each with its earlier row first."""
        ends = np.column_stack(pair_ends(self.pairs["key"][self.pairs["has"][:, edge_type]]))
        found: Rows = ends[marked[ends].any(axis=1)]
        return found

    @property
    def pairs(self) -> NDArray[Any]:
        return self._pairs[: self._count]

    def nbytes(self) -> int:
        return self._pairs.nbytes + self.weight.nbytes + 64 * self._count

    def weights(self, slots: Rows) -> NDArray[np.float64]:
        """A row for each slot and a column for each type, with 0 where there is no edge."""
        pairs = self.pairs[slots]
        weights: NDArray[np.float64] = pairs["has"] * (FIRST_WEIGHTS + pairs["gains"])
        return weights.round(_DIGITS)

    def add(self, edge_type: EdgeType, ends: Rows) -> None:
        """`ends` has a pair in each row."""
        slots = self._slots(_keys(ends))
        self.pairs["has"][slots, edge_type] = True
        self._reweigh(slots)

    def link(self, ends: Rows, weight: float, at: int) -> None:
        slots = self._slots(_keys(ends))
        self.pairs["gains"][slots, EdgeType.manual] = round(weight, _DIGITS)
        self.pairs["fired_at"][slots] = at
        self.add(EdgeType.manual, ends)

    def fire(self, ends: Rows, share_a_concept: Mask, at: NDArray[np.int64]) -> None:
        """A pair may be given many times."""
        keys, firsts, inverse, counts = np.unique(
            _keys(ends), return_index=True, return_inverse=True, return_counts=True
        )
        slots = self._slots(keys)
        self.pairs["has"][slots, EdgeType.concept] = share_a_concept[firsts]
        self.pairs["fires"][slots] += counts
        np.maximum.at(self.pairs["fired_at"], slots[inverse], at)
        self._gain(slots, STEP * counts[:, None])
        self._reweigh(slots)

    def sleep(self, at: int, last_slept_at: int) -> int:
        """Strengthens what fired today, and counts those edges. The rest fade."""
        pairs = self.pairs
        fired_today = pairs["fired_at"] > max(at - clock.DAY, last_slept_at)
        idle = np.flatnonzero(~fired_today & (pairs["fired_at"] > 0))
        idle_for = at - np.maximum(pairs["fired_at"][idle], last_slept_at)
        faded = pairs["gains"][idle] * np.exp2(-idle_for / HALF_LIFE)[:, None]
        pairs["gains"][idle] = faded.round(_DIGITS)
        fired = np.flatnonzero(fired_today & (pairs["fires"] > 0))
        self._gain(fired, STEP)
        self._reweigh(np.append(idle, fired))
        return int(np.count_nonzero(pairs["has"][fired]))

    def forget(self, at: int) -> int:
        """Drops what is slight and long unused, and counts the edges that went with it."""
        pairs = self.pairs
        stale = np.flatnonzero((pairs["fired_at"] > 0) & (pairs["fired_at"] <= at - FORGET_AFTER))
        gains = pairs["gains"][stale]
        gains[gains < FORGET_BELOW] = 0
        pairs["gains"][stale] = gains
        gone = stale[pairs["has"][stale, EdgeType.manual] & (gains[:, EdgeType.manual] == 0)]
        pairs["has"][gone, EdgeType.manual] = False
        spent = stale[~gains.any(axis=1)]
        pairs["fires"][spent] = pairs["fired_at"][spent] = 0
        # With no gain, a concept edge needs no slot.
        pairs["has"][spent, EdgeType.concept] = False
        self._reweigh(stale)
        self._drop(spent[~pairs["has"][spent].any(axis=1)])
        return len(gone)

    def rederive(self) -> None:
        used = np.flatnonzero(self.pairs["fired_at"])
        self.pairs["gains"][np.ix_(used, _DERIVED)] = 0
        self._reweigh(used)

    def _slots(self, keys: Rows) -> Rows:
        slots = self.adjacency.find(keys)
        if (missing := slots < 0).any():
            new, numbers = np.unique(keys[missing], return_inverse=True)
            slots[missing] = self._count + numbers
            self.adjacency.add(new, self._count + np.arange(len(new)))
            self._count += len(new)
            self._pairs = _at_least(self._pairs, self._count)
            self.pairs["key"][-len(new) :] = new
        return slots

    def _gain(self, slots: Rows, amount: float | NDArray[Any]) -> None:
        gains = (self.pairs["gains"][slots] + amount).round(_DIGITS)
        gains[:, EdgeType.manual] *= self.pairs["has"][slots, EdgeType.manual]
        self.pairs["gains"][slots] = np.minimum(gains, MAX_WEIGHT - FIRST_WEIGHTS)

    def _reweigh(self, slots: Rows) -> None:
        weights = self.weights(slots)
        pairs, self.weight = self.pairs, _at_least(self.weight, self._count)
        self.weight[slots], pairs["type"][slots] = weights.max(axis=1), weights.argmax(axis=1)
        risen = np.unique(slots[(self.weight[slots] > LIGHT) & ~pairs["is_heavy"][slots]])
        if len(risen):
            pairs["is_heavy"][risen] = True
            self.heavy.add(pairs["key"][risen], risen)

    def _drop(self, slots: Rows) -> None:
        if len(slots):
            kept = np.ones(self._count, np.bool_)
            kept[slots] = False
            self.adjacency.keep(kept)
            self.heavy.keep(kept)
            self._pairs, self.weight = self.pairs[kept], self.weight[: self._count][kept]
            self._count = len(self._pairs)


def _keys(ends: Rows) -> Rows:
    first, second = ends.T
    return pair_keys(np.minimum(first, second), np.maximum(first, second))


def _at_least(values: NDArray[Any], length: int) -> NDArray[Any]:
    if length <= len(values):
        return values
    grown = np.zeros(length + length // 2, values.dtype)
    grown[: len(values)] = values
    return grown
