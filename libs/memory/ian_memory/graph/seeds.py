"""Finds where activation starts, from the words of a context."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from ian_memory.graph.view import Graph
from ian_memory.search import ranking
from ian_memory.search.terms import query_words
from ian_memory.search.view import Mask, Rows, ThoughtIndex

MAX_SEEDS = 10
_CONTENT_WORDS = 8
_MIN_LETTERS = 4
_WORD = regex.compile(r"\w+(?:[-./:]\w+)*")
# These scripts say in one or two characters what others spell out.
_DENSE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")


def seeds_from(context: str, graph: Graph, index: ThoughtIndex, visible: Mask) -> Rows:
    """By concept, or else by tag, or else by content. Most hits times importance first."""
    if not visible.any():
        return np.empty(0, np.intp)
    found = (*_WORD.findall(context), *regex.findall(r"\w+", context))
    words = [w for w in dict.fromkeys(found) if len(w) >= _MIN_LETTERS or _DENSE.search(w)]
    for hits in _hits(words, graph, index, visible):
        counts = np.bincount(hits)[: min(len(visible), len(index))]
        if len(rows := np.flatnonzero(visible[: len(counts)] & (counts > 0))):
            worth = index.importance.values.take(rows)
            worth *= counts.take(rows)
            return rows[ranking.best(np.ones(len(rows), np.bool_), worth, MAX_SEEDS)]
    return np.empty(0, np.intp)


def _hits(words: list[str], graph: Graph, index: ThoughtIndex, visible: Mask) -> Iterator[Rows]:
    """For each way of matching, the rows, once for each word that they match."""
    yield graph.concepts.members(graph.concepts.named(words))
    tags = index.labels["tag"]
    names = {*words, *map(str.casefold, words)} & tags.keys()
    yield _joined([np.array(tags[name], np.intp) for name in names])
    terms = dict.fromkeys(term for word in query_words(" ".join(words)) for term in word.terms)
    # A view may be ahead of the other, so a row may be past the end of `visible`.
    postings = (index.keywords.postings(term)[0] for term in terms)
    seen = (rows.compress(visible.take(rows, mode="clip")) for rows in postings)
    yield _joined(sorted(filter(len, seen), key=len)[:_CONTENT_WORDS])


def _joined(parts: list[NDArray[Any]]) -> Rows:
    return np.concatenate([np.empty(0, np.intp), *parts])
