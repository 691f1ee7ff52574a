"""Recall's ranking: a weighted sum of a few signals.

No signal is scaled by the other results, so scores from different chains can be compared.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ian_inference.embedding import Vectors
from ian_memory.recall.asking import Asked
from ian_memory.recall.periods import closeness
from ian_memory.search.ranking import effective_importance
from ian_memory.search.view import Mask, Rows, ThoughtIndex

WEIGHTS = {
    "words": 2.5,
    "meaning": 4.0,
    "tokens": 20.0,
    "context": 1.0,
    "author": 2.5,
    "label": 1.5,
    "date": 4.0,
    "when": 2.0,
    "substance": 1.0,
    "importance": 1.0,
}
# How much of a match a turn takes from those around it: a reply most, from its question.
_FROM_QUESTION, _FROM_BEFORE, _FROM_TWO_BEFORE, _FROM_AFTER = 1.0, 0.7, 0.7, 0.6
# A turn of more words than this explains itself, and says less about those around it.
_BRIEF = 100
# What any two texts score by chance.
CHANCE = 0.2


class Likeness(NamedTuple):
    """How some rows compare with the query by meaning."""

    cosines: Vectors
    tokens: Vectors
    """A column for each of the query's tokens, weighted, and less what chance gives."""

    @classmethod
    def guessed(cls, cosines: Vectors, weights: Vectors) -> "Likeness":
        """Where tokens are not known, each is taken to match as well as the whole does."""
        return cls(cosines, np.outer((cosines - CHANCE).clip(0), weights))


@dataclass(frozen=True)
class Scored:
    rows: Rows
    terms: Vectors
    likeness: Likeness
    signals: dict[str, NDArray[np.floating]]
    """What each signal adds to the score of each row."""

    @property
    def totals(self) -> NDArray[np.floating]:
        totals: NDArray[np.floating] = np.sum(list(self.signals.values()), axis=0)
        return totals


def with_neighbours(index: ThoughtIndex, rows: Rows, mask: Mask) -> Rows:
    """`rows`, and the turns of `mask` within two of them. Rising."""
    before, after = index.turns.before.values, index.turns.after.values
    for _ in range(2):
        near = np.append(before[rows], after[rows])
        near = near[(near >= 0) & (near < len(mask))]
        rows = np.append(rows, near[mask[near]])
    rows = np.sort(rows)
    return rows[np.diff(rows, prepend=-1) > 0]


def score(asked: Asked, index: ThoughtIndex, rows: Rows, likeness: Likeness) -> Scored:
    """`rows` must rise. Only they lend each other context, so what a filter hid lends none."""
    turns, terms = index.turns, asked.term_scores(rows)
    words, tokens = WEIGHTS["words"] * terms, WEIGHTS["tokens"] * likeness.tokens
    meaning = WEIGHTS["meaning"] * (likeness.cosines - CHANCE).clip(0)
    brevity = _BRIEF / index.keywords.lengths.values[rows].clip(_BRIEF)
    borrowed = np.zeros(len(rows), np.float32)
    if (turns.dialogue.values[rows] != rows).any():
        borrowed += _borrowed(index, rows, np.hstack([words, tokens]), brevity)
        borrowed += brevity * (_best_of_each(turns.dialogue.values[rows], meaning) - meaning)
    substance = turns.substance.values[rows] - 0.5 * turns.ends_asking.values[rows]
    signals = {
        "words": words.sum(axis=1),
        "meaning": meaning + tokens.sum(axis=1),
        "context": WEIGHTS["context"] * borrowed,
        "author": WEIGHTS["author"] * asked.by_author[rows],
        "label": WEIGHTS["label"] * asked.by_label[rows],
        "date": WEIGHTS["date"] * closeness(asked.periods, index.occurred_at.values[rows]),
        "when": WEIGHTS["when"] * brevity * (turns.tells_time.values[rows] & asked.asks_when),
        "prior": WEIGHTS["substance"] * substance.clip(0)
        + WEIGHTS["importance"] * effective_importance(index, rows),
    }
    return Scored(rows, terms, likeness, signals)


def _borrowed(index: ThoughtIndex, rows: Rows, matches: Vectors, brevity: Vectors) -> Vectors:
    """What each row gains where a nearby turn matches a part of the query better than it does."""
    turns, absent = index.turns, len(rows)

    def places(links: NDArray[np.int32]) -> Rows:
        found = np.searchsorted(rows, links[rows]).clip(max=absent - 1)
        return np.append(np.where(rows[found] == links[rows], found, absent), absent)

    before, after = places(turns.before.values), places(turns.after.values)
    own = np.pad(matches, ((0, 1), (0, 0)))
    asks = np.append(turns.asks.values[rows], False)[before, np.newaxis]
    brief = np.append(brevity, 0)[:, np.newaxis]
    back, forth = brief * brief[before], brief * brief[after]
    nearby = [
        own[before] * (back * np.where(asks, _FROM_QUESTION, _FROM_BEFORE)),
        own[before[before]] * (back * brief[before[before]] * _FROM_TWO_BEFORE),
        own[after] * (forth * _FROM_AFTER),
    ]
    gain: Vectors = (np.max([own, *nearby], axis=0) - own).sum(axis=1)[:absent]
    return gain


def _best_of_each(groups: NDArray[np.int32], values: Vectors) -> Vectors:
    numbers = np.unique(groups, return_inverse=True)[1]
    best = np.zeros_like(values)
    np.maximum.at(best, numbers, values)
    return best[numbers]
