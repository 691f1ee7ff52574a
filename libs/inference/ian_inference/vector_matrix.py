"""Exact cosine search over one chain's vectors, at a byte for each dimension."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ian_inference.embedding import Embedding, ModelNotSetUp, Vectors, quantised
from ian_inference.products import product
from ian_inference.selection import best

# With rows one cache line long, a scan reads memory straight through.
_TILE = 64
_BLOCK = 128 * _TILE
# A query is shifted into seven unsigned bits.
_QUERY_RANGE = 63
# A scan is bound by how fast one core can read memory, so a large one takes a second.
_SHARED_FROM_BLOCKS = 4
_second_core = ThreadPoolExecutor(1, "scan")


class Matches(NamedTuple):
    """Best first."""

    positions: NDArray[np.int64]
    similarities: Vectors


NO_MATCHES = Matches(np.empty(0, np.int64), np.empty(0, np.float32))


class Passages(NamedTuple):
    """A vector in each row, and the position of the text that it is from. Positions never fall."""

    positions: NDArray[np.int64]
    vectors: NDArray[np.int8]

    @classmethod
    def of(cls, embeddings: Mapping[int, Embedding]) -> Self:
        each = [embedding.passages for embedding in embeddings.values()]
        _require_one_size(*(passages.shape[1] for passages in each))
        positions = np.repeat(np.array(list(embeddings), np.int64), list(map(len, each)))
        return cls(positions, np.concatenate(each or [np.empty((0, 0), np.int8)]))


class VectorMatrix:
    """A passage is a column of a tile. Blocks of tiles let it grow without much copying."""

    def __init__(self) -> None:
        self._blocks: list[NDArray[np.int8]] = []
        self._positions = array("q")
        self._scales = array("f")
        """One over each passage's length, or 0 once it is erased."""
        self._shifts = array("i")
        """What the shift of a query adds to its product with each passage."""

    def nbytes(self) -> int:
        return sum(block.nbytes for block in self._blocks) + 16 * len(self._positions)

    def extend(self, passages: Passages) -> None:
        """They must come after those that it has."""
        positions, vectors = passages
        if not len(positions):
            return
        self._require_size(vectors.shape[1])
        self._place(vectors)
        wide = vectors.astype(np.float32)
        self._positions.extend(positions.tolist())
        self._scales.extend((np.einsum("ij,ij->i", wide, wide).clip(1) ** -0.5).tolist())
        self._shifts.extend((_QUERY_RANGE * wide.sum(axis=1).astype(np.int32)).tolist())

    def erase(self, positions: Iterable[int]) -> None:
        for position in positions:
            first = bisect_left(self._positions, position)
            for column in range(first, bisect_left(self._positions, position + 1)):
                block, place = divmod(column, _BLOCK)
                self._blocks[block][place // _TILE, :, place % _TILE] = 0
                self._scales[column] = self._shifts[column] = 0

    def among(self, allowed: NDArray[np.bool_]) -> Callable[[Vectors, int], Matches]:
        """A search of the positions that `allowed` marks, for so many texts nearest to a vector."""
        positions = np.frombuffer(self._positions, np.int64)
        is_allowed = allowed.take(positions[: np.searchsorted(positions, len(allowed))])
        is_allowed &= np.frombuffer(self._scales, np.float32)[: len(is_allowed)] > 0
        return partial(self._nearest, is_allowed)

    def _nearest(self, is_allowed: NDArray[np.bool_], vector: Vectors, count: int) -> Matches:
        """A text is as near as its nearest passage."""
        if not is_allowed.any():
            return NO_MATCHES
        positions = np.frombuffer(self._positions, np.int64)
        cosines, wanted = self._cosines(vector), count
        while True:
            columns = best(is_allowed, cosines, wanted)
            firsts = np.unique(positions[columns], return_index=True)[1]
            if len(firsts) >= count or len(columns) < wanted:
                columns = columns[np.sort(firsts)[:count]]
                return Matches(positions[columns], cosines[columns])
            wanted *= 4

    def _place(self, vectors: NDArray[np.int8]) -> None:
        column = len(self._positions) % _BLOCK
        while len(vectors):
            if column == 0:
                self._blocks.append(np.zeros((0, vectors.shape[1], _TILE), np.int8))
            fitting, vectors = vectors[: _BLOCK - column], vectors[_BLOCK - column :]
            tiles, places = np.divmod(column + np.arange(len(fitting)), _TILE)
            if tiles[-1] >= (have := len(self._blocks[-1])):
                more = min(2 * tiles[-1] + 1, _BLOCK // _TILE) - have
                self._blocks[-1] = np.pad(self._blocks[-1], ((0, more), (0, 0), (0, 0)))
            self._blocks[-1][tiles, :, places] = fitting
            column = (column + len(fitting)) % _BLOCK

    def _require_size(self, dimensions: int) -> None:
        _require_one_size(dimensions, *(block.shape[1] for block in self._blocks[:1]))

    def _cosines(self, vector: Vectors) -> Vectors:
        self._require_size(len(vector))
        query = quantised(vector, _QUERY_RANGE)
        products = self._products((query + _QUERY_RANGE).astype(np.uint8)[np.newaxis])
        products -= np.frombuffer(self._shifts, np.int32)
        cosines = products.astype(np.float32)
        cosines *= np.frombuffer(self._scales, np.float32)
        cosines *= 1 / max(float(np.linalg.norm(query)), 1)
        return cosines

    def _products(self, query: NDArray[np.uint8]) -> NDArray[np.int32]:
        size = len(self._positions)
        products = np.empty((-(-size // _TILE), 1, _TILE), np.int32)
        waiting = enumerate(self._blocks)

        def work() -> None:
            for number, block in waiting:
                tiles = products[number * _BLOCK // _TILE :][: len(block)]
                tiles[:] = product(query, block[: len(tiles)])

        shared = _second_core.submit(work) if len(self._blocks) >= _SHARED_FROM_BLOCKS else None
        work()
        if shared and not shared.cancel():
            shared.result()
        return products.ravel()[:size]


def _require_one_size(*dimensions: int) -> None:
    if len(set(dimensions)) > 1:
        raise ModelNotSetUp(
            "The endpoint now gives vectors of another size. Name its new model in "
            "IANAGENTS_EMBEDDING_MODEL, so that everything is embedded again."
        )
