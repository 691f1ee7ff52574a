"""BM25 over postings in memory."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ian_memory.search.striking import strike
from ian_memory.search.terms import QueryWord
from ian_memory.views.view import Column

# The usual values for short passages.
K1 = 0.9
B = 0.4

TermScores: TypeAlias = tuple[NDArray[np.intp], NDArray[np.float32]]
"""The rows that have a term, rising, and what it adds to the score of each."""


class KeywordIndex:
    """Rows are numbered in the order in which they were added."""

    def __init__(self) -> None:
        self._postings: dict[str, array[int]] = {}
        """For each term, rows and their counts, interleaved."""
        self.lengths = Column(np.float32)
        self._total_length = 0

    def add(self, terms: Sequence[str]) -> None:
        row = len(self.lengths.values)
        postings = self._postings
        for term, count in Counter(terms).items():
            if (pairs := postings.get(term)) is None:
                pairs = postings[term] = array("i")
            pairs.append(row)
            pairs.append(count)
        self.lengths.append(len(terms))
        self._total_length += len(terms)

    def erase(self, is_gone: NDArray[np.bool_]) -> None:
        strike(self._postings, is_gone, width=2)
        self._total_length -= int(self.lengths.values[is_gone].sum(dtype=np.int64))
        self.lengths.values[is_gone] = 0

    def postings(self, term: str) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The rows that have a term, and how often. The arrays are the caller's."""
        pairs = np.frombuffer(self._postings.get(term, b""), np.int32)
        return pairs[::2].astype(np.intp), pairs[1::2].astype(np.float32)

    def __contains__(self, term: str) -> bool:
        return term in self._postings

    def rarity(self, term: str) -> float:
        having = len(self._postings.get(term, ())) // 2
        return math.log1p((len(self.lengths.values) - having + 0.5) / (having + 0.5))

    def term_scores(self, term: str) -> TermScores:
        rows, scores = self.postings(term)
        lengths = self.lengths.values
        # In place, since a common term is in most rows.
        norms = lengths.take(rows)
        norms *= K1 * B * len(lengths) / max(self._total_length, 1)
        norms += K1 * (1 - B)
        norms += scores
        scores /= norms
        scores *= self.rarity(term) * (K1 + 1)
        return rows, scores

    def scores(self, terms: Iterable[str]) -> NDArray[np.float32]:
        """Each row's BM25 score, which is positive exactly where it has one of the terms."""
        return summed(map(self.term_scores, dict.fromkeys(terms)), len(self.lengths.values))

    def having_all(self, words: Iterable[QueryWord]) -> NDArray[np.bool_]:
        terms = {term for word in words for term in word.terms}
        found = np.zeros(len(self.lengths.values), np.int32)
        for term in terms:
            np.add.at(found, self.postings(term)[0], np.int32(1))
        matches: NDArray[np.bool_] = found == max(len(terms), 1)
        return matches

    def nbytes(self) -> int:
        return 8 * self._total_length + 200 * len(self._postings)


def summed(terms: Iterable[TermScores], size: int) -> NDArray[np.float32]:
    scores = np.zeros(size, np.float32)
    for rows, added in terms:
        np.add.at(scores, rows, added)
    return scores


def scored_terms(words: Iterable[QueryWord]) -> list[str]:
    return [term for word in words for term in (*word.terms, word.whole) if term]
