"""Who has which concept. The edges that this implies are never listed: they would be quadratic."""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ian_memory.graph.adjacency import ranges
from ian_memory.search.view import Mask, Rows
from ian_memory.views.view import Column


class Concepts:
    """Rows are numbered in the order in which they were added."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._members: list[array[int]] = []
        self._held = array("q")
        """Each row's concepts, one row after another."""
        self._starts = Column(np.intp)
        self._starts.append(0)

    def __len__(self) -> int:
        return len(self._members)

    def nbytes(self) -> int:
        return 250 * len(self) + 24 * len(self._held) + 2 * self._starts.values.nbytes

    def add(self, names: Iterable[str]) -> None:
        row = len(self._starts.values) - 1
        for name in dict.fromkeys(map(_plain, names)):
            number = self._numbers.setdefault(name, len(self._members))
            if number == len(self._members):
                self._members.append(array("q"))
            self._members[number].append(row)
            self._held.append(number)
        self._starts.append(len(self._held))

    def erase(self, is_gone: Mask) -> None:
        """A concept that is left with no row loses its name. Its number is not used again."""
        held, counts = np.frombuffer(self._held, np.int64), np.diff(self._starts.values)
        is_lost = np.repeat(is_gone, counts)
        for number in set(held[is_lost].tolist()):
            rows = self.members([number])
            self._members[number] = array("q", rows[~is_gone[rows]].tobytes())
        self._numbers = {name: n for name, n in self._numbers.items() if self._members[n]}
        self._starts.values[1:] = np.cumsum(counts * ~is_gone)
        self._held = array("q", held[~is_lost].tobytes())

    def named(self, names: Iterable[str]) -> set[int]:
        return {self._numbers[name] for name in map(_plain, names) if name in self._numbers}

    def members(self, concepts: Iterable[int]) -> Rows:
        """A row comes once for each of these concepts that it has."""
        return np.frombuffer(b"".join([self._members[number] for number in concepts]), np.int64)

    def count_members(self, concepts: Iterable[int]) -> int:
        return sum(len(self._members[number]) for number in concepts)

    def held_by(self, rows: Rows) -> tuple[Rows, Rows]:
        """Each concept of each row, and the place in `rows` of its holder."""
        starts = self._starts.values[rows]
        counts = self._starts.values[rows + 1] - starts
        held = np.frombuffer(self._held, np.int64)[ranges(starts, counts)]
        return held, np.repeat(np.arange(len(rows)), counts)

    def shared_among(self, rows: Rows) -> Mask:
        """A square that is true where two of `rows` have a concept in common."""
        holders = defaultdict(list)
        concepts, places = self.held_by(rows)
        for concept, place in zip(concepts.tolist(), places.tolist(), strict=True):
            holders[concept].append(place)
        shared = np.zeros((len(rows), len(rows)), np.bool_)
        for group in {tuple(group) for group in holders.values() if len(group) > 1}:
            shared[np.ix_(group, group)] = True
        return shared


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
