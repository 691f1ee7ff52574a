"""Counts labels among the rows of a mask, with no loop in Python over rows or labels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ian_memory.search import ranking
from ian_memory.search.view import LabelKind, Mask, ThoughtIndex


class Commonest(NamedTuple):
    counts: dict[str, int]
    """The commonest first."""
    total: int
    """How many labels there are, on this page or not."""


def commonest(
    index: ThoughtIndex, kind: LabelKind, mask: Mask, limit: int, offset: int = 0, at_least: int = 1
) -> Commonest:
    labels = index.labels[kind]
    if not labels:
        return Commonest({}, 0)
    lengths = np.fromiter(map(len, labels.values()), np.intp, len(labels))
    rows = np.frombuffer(b"".join(labels.values()), np.intc)
    counts = np.add.reduceat(mask[rows], np.cumsum(lengths) - lengths, dtype=np.intp)
    enough, names = counts >= at_least, list(labels)
    page = ranking.best(enough, counts, offset + limit)[offset:]
    return Commonest({names[at]: int(counts[at]) for at in page}, int(np.count_nonzero(enough)))


def shared_rows(
    index: ThoughtIndex, concepts: Sequence[str], mask: Mask
) -> Iterator[tuple[str, str, int]]:
    """Each pair of concepts that are found together, and in how many rows."""
    words = -(-len(mask) // 64)
    bits = np.zeros((len(concepts), words), np.uint64)
    for at, concept in enumerate(concepts):
        packed = np.packbits(mask & index.labelled("concept", [concept]))
        bits[at].view(np.uint8)[: len(packed)] = packed
    for at, concept in enumerate(concepts):
        shared = np.bitwise_count(bits[at + 1 :] & bits[at]).sum(axis=1, dtype=np.int32)
        for other in np.flatnonzero(shared).tolist():
            yield concept, concepts[at + 1 + other], int(shared[other])
