"""Exact cosine search over one chain's vectors, at a byte for each dimension."""

from array import array
from collections.abc import Mapping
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

    def extend(self, embeddings: Mapping[int, Embedding]) -> None:
        """By position, which must rise."""
        if not embeddings:
            return
        counts = [len(each.passages) for each in embeddings.values()]
        for size in {each.passages.shape[1] for each in embeddings.values()}:
            self._require_size(size)
        passages = np.concatenate([each.passages for each in embeddings.values()])
        self._has_long_texts |= max(counts) > 1
        self._place(passages)
        wide = passages.astype(np.int32)
        self._positions.extend(np.repeat(list(embeddings), counts).tolist())
        self._norms.extend(np.sqrt((wide * wide).sum(axis=1).clip(1)).tolist())
        self._sums.extend(wide.sum(axis=1).tolist())

    def _place(self, passages: NDArray[np.int8]) -> None:
        column = len(self._positions) % _BLOCK
        while len(passages):
            if column == 0:
                self._blocks.append(np.zeros((passages.shape[1], 0), np.int8))
            fitting, passages = passages[: _BLOCK - column], passages[_BLOCK - column :]
            stop, width = column + len(fitting), self._blocks[-1].shape[1]
            if stop > width:
                self._blocks[-1] = np.pad(
                    self._blocks[-1], ((0, 0), (0, min(2 * stop, _BLOCK) - width))
                )
            self._blocks[-1][:, column:stop] = fitting.T
            column = stop % _BLOCK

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
