"""Finds the pairs that a thought is in, at a cost that does not grow with the other pairs."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ian_memory.search.view import Mask, Rows

_ROW_BITS = 32
# Inserting moves a whole run, so new pairs gather in a short one first.
_SHORT_RUN = 16_384
# Looking a row up costs about as much as scanning this many arcs.
_SCAN_RATIO = 50


class Arcs(NamedTuple):
    """Pairs, each as seen from one of its ends."""

    sources: Rows
    targets: Rows
    slots: Rows


def joined(parts: Sequence[Arcs]) -> Arcs:
    return Arcs(*map(np.concatenate, zip(*parts, strict=True)))


def pair_keys(sources: Rows, targets: Rows) -> Rows:
    return sources << _ROW_BITS | targets


def pair_ends(keys: Rows) -> tuple[Rows, Rows]:
    return keys >> _ROW_BITS, keys & (1 << _ROW_BITS) - 1


def ranges(starts: Rows, counts: Rows) -> Rows:
    """The concatenation of each `range(start, start + count)`."""
    offsets = np.repeat(starts - np.cumsum(counts) + counts, counts)
    return offsets + np.arange(len(offsets))


class _Run:
    """Arcs in the order of their keys. It never changes."""

    def __init__(self, keys: Rows | None = None, slots: Rows | None = None) -> None:
        self.keys = np.empty(0, np.intp) if keys is None else keys
        self.slots = np.empty(0, np.intp) if slots is None else slots

    def merged(self, keys: Rows, slots: Rows) -> "_Run":
        order = np.argsort(keys)
        keys, slots = keys[order], slots[order]
        places = np.searchsorted(self.keys, keys)
        return _Run(np.insert(self.keys, places, keys), np.insert(self.slots, places, slots))

    def find(self, keys: Rows) -> Rows:
        if not len(self.keys):
            return np.full(len(keys), -1)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.slots[places], -1)

    def leaving(self, rows: Rows) -> Arcs:
        starts, stops = np.searchsorted(self.keys, (rows << _ROW_BITS, rows + 1 << _ROW_BITS))
        return self._arcs(ranges(starts, stops - starts))

    def leaving_marked(self, marked: Mask) -> Arcs:
        if _SCAN_RATIO * np.count_nonzero(marked) < len(self.keys):
            return self.leaving(np.flatnonzero(marked))
        return self._arcs(np.flatnonzero(marked.take(self._sources)))

    def _arcs(self, places: Rows) -> Arcs:
        return Arcs(*pair_ends(self.keys.take(places)), self.slots.take(places))

    @cached_property
    def _sources(self) -> Rows:
        return self.keys >> _ROW_BITS


class Adjacency:
    """Maps each pair of rows, in either order, to a slot."""

    def __init__(self) -> None:
        self._long, self._short = _Run(), _Run()

    def add(self, keys: Rows, slots: Rows) -> None:
        """The pairs must be new."""
        low, high = pair_ends(keys)
        short = self._short.merged(np.append(keys, pair_keys(high, low)), np.tile(slots, 2))
        if len(short.keys) > _SHORT_RUN + len(self._long.keys) // 64:
            self._long, short = self._long.merged(short.keys, short.slots), _Run()
        self._short = short

    def find(self, keys: Rows) -> Rows:
        """Each pair's slot, or -1."""
        slots: Rows = np.maximum(self._long.find(keys), self._short.find(keys))
        return slots

    def leaving(self, rows: Rows) -> list[Arcs]:
        return [run.leaving(rows) for run in (self._long, self._short)]

    def leaving_marked(self, marked: Mask) -> list[Arcs]:
        """`marked` covers every row."""
        return [run.leaving_marked(marked) for run in (self._long, self._short)]

    def keep(self, kept: Mask) -> None:
        """Drop the other slots, and close up the numbers."""
        renumbered = np.cumsum(kept) - 1

        def thinned(run: _Run) -> _Run:
            places = kept[run.slots]
            return _Run(run.keys[places], renumbered[run.slots[places]])

        self._long, self._short = thinned(self._long), thinned(self._short)
