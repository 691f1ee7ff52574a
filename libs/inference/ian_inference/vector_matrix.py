"""Exact cosine search over one chain's vectors, at a byte for each dimension."""

from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ian_inference.embedding import Embedding, ModelNotSetUp, Vectors, quantised
from ian_inference.products import product

_BLOCK = 8192
# A query is shifted into seven unsigned bits.
_QUERY_RANGE = 63


class Matches(NamedTuple):
    """Best first."""

    positions: NDArray[np.int64]
    similarities: Vectors


NO_MATCHES = Matches(np.empty(0, np.int64), np.empty(0, np.float32))


class VectorMatrix:
    """A passage is a column. Blocks of columns let it grow without copying or much slack."""

    def __init__(self) -> None:
        self._blocks: list[NDArray[np.int8]] = []
        self._positions = array("q")
        self._norms = array("f")
        self._sums = array("i")
        self._has_long_texts = False

    def nbytes(self) -> int:
        return sum(block.nbytes for block in self._blocks) + 16 * len(self._positions)

    def add(self, position: int, embedding: Embedding) -> None:
        """Positions must rise."""
        self._require_size(embedding.passages.shape[1])
        self._has_long_texts |= len(embedding.passages) > 1
        for passage in embedding.passages:
            column = len(self._positions) % _BLOCK
            if column == 0:
                self._blocks.append(np.zeros((len(passage), 16), np.int8))
            elif column == self._blocks[-1].shape[1]:
                self._blocks[-1] = np.pad(self._blocks[-1], ((0, 0), (0, column)))
            self._blocks[-1][:, column] = passage
            wide = passage.astype(np.int32)
            self._positions.append(position)
            self._norms.append(max(wide @ wide, 1) ** 0.5)
            self._sums.append(wide.sum())

    def nearest(self, vector: Vectors, allowed: NDArray[np.bool_], count: int) -> Matches:
        """Among the positions that `allowed` marks. A text is as near as its nearest passage."""
        positions = np.frombuffer(self._positions, np.int64)
        positions = positions[: np.searchsorted(positions, len(allowed))]
        is_allowed = allowed[positions]
        if not is_allowed.any():
            return NO_MATCHES
        cosines = self._cosines(vector)[: len(positions)]
        if self._has_long_texts:
            starts = np.flatnonzero(np.concatenate([[True], positions[1:] != positions[:-1]]))
            positions, is_allowed = positions[starts], is_allowed[starts]
            cosines = np.maximum.reduceat(cosines, starts)
        positions, cosines = positions[is_allowed], cosines[is_allowed]
        best = np.argpartition(cosines, -min(count, len(cosines)))[-count:]
        best = best[np.lexsort((best, cosines[best]))[::-1]]
        return Matches(positions[best], cosines[best])

    def _require_size(self, dimensions: int) -> None:
        if self._blocks and len(self._blocks[0]) != dimensions:
            raise ModelNotSetUp(
                "The endpoint now gives vectors of another size. Name its new model in "
                "IANAGENTS_EMBEDDING_MODEL, so that everything is embedded again."
            )

    def _cosines(self, vector: Vectors) -> Vectors:
        self._require_size(len(vector))
        query = quantised(vector, _QUERY_RANGE)
        shifted = (query + _QUERY_RANGE).astype(np.uint8)[np.newaxis]
        products = np.concatenate([product(shifted, block)[0] for block in self._blocks])
        products = products[: len(self._positions)]
        products -= _QUERY_RANGE * np.frombuffer(self._sums, np.int32)
        norms = np.frombuffer(self._norms, np.float32) * max(float(np.linalg.norm(query)), 1)
        return products.astype(np.float32) / norms
