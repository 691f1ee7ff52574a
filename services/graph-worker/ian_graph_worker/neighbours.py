"""Chooses embedding edges. A thought's depend only on the thoughts just before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ian_inference.embedding import Vectors
from ian_memory.search.view import Rows

# Comparing with every earlier thought would make a chain's cost quadratic.
REACH = 2000
NEIGHBOURS = 3
# Unit vectors in whole multiples of this have sums of products that float32 holds exactly, in any
# order. So a choice does not depend on how many thoughts were compared at once.
_SCALE = 2048
NO_PEER = hash(frozenset[str]())


@dataclass(frozen=True)
class Embedded:
    """Thoughts that have vectors, oldest first."""

    rows: Rows
    positions: Rows
    peers: Rows
    """A hash of each thought's peers."""
    vectors: NDArray[np.float32]

    @classmethod
    def of(cls, thoughts: Sequence[tuple[int, int, frozenset[str], Vectors]]) -> Self:
        rows, positions, peers, vectors = zip(*thoughts, strict=True)
        whole = np.round(np.stack(vectors) * _SCALE)
        return cls(np.array(rows), np.array(positions), np.array(list(map(hash, peers))), whole)

    def followed_by(self, later: Self) -> Self:
        """Less those that are out of the reach of `later`."""
        first = np.searchsorted(self.rows, later.rows[0] - REACH)
        pairs = zip(vars(self).values(), vars(later).values(), strict=True)
        return type(self)(*(np.concatenate((old[first:], new)) for old, new in pairs))

    def edges(self, newest: int, alike: float) -> Rows:
        """A pair for each of the closest earlier thoughts of each of the `newest`."""
        similarity = self.vectors[-newest:] @ self.vectors.T
        rows, peers = self.rows[-newest:, None], self.peers[-newest:, None]
        same_side = (peers == self.peers) | (peers == NO_PEER) | (self.peers == NO_PEER)
        similarity *= same_side & (self.rows < rows) & (self.rows >= rows - REACH)
        pairs, each = [], np.arange(newest)
        for _ in range(NEIGHBOURS):
            # Of equals, the latest: so many copies make a line, and not a star.
            closest = len(self.rows) - 1 - similarity[:, ::-1].argmax(axis=1)
            is_alike = similarity[each, closest] >= alike * _SCALE**2
            pairs.append(np.column_stack((self.rows[closest], rows))[is_alike])
            similarity[each, closest] = 0
        return np.concatenate(pairs)
