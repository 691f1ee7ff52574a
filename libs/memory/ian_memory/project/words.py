"""Finds versions of entries and events by their words."""

import numpy as np
import regex
from numpy.typing import NDArray

from ian_memory.project.events import EntryWritten, EventRecorded, folded
from ian_memory.search.cues import FUNCTION_TERMS
from ian_memory.search.keywords import KeywordIndex, scored_terms
from ian_memory.search.terms import query_words, text_terms, unaccented

_NAME_WEIGHT = 2
_LONGEST_PREFIX = 10
_WORD = regex.compile(r"\w+")


class Words:
    """A row is the number of a version."""

    def __init__(self) -> None:
        self._prose = KeywordIndex()
        self._names = KeywordIndex()

    def add(self, change: EntryWritten | EventRecorded) -> None:
        text, title = change.payload, []
        if isinstance(change, EntryWritten) and change.payload:
            name = folded(change.payload.name)
            prefixes = (
                start[:length] for start in _starts(name) for length in range(1, len(start) + 1)
            )
            title = [*text_terms(change.payload.name), f"={name}", *(f"^{p}" for p in prefixes)]
        self._names.add(title)
        self._prose.add(text_terms(text.prose()) if text else [])

    def erase(self, is_gone: NDArray[np.bool_]) -> None:
        self._prose.erase(is_gone)
        self._names.erase(is_gone)

    def scores(self, query: str, as_typed: bool) -> NDArray[np.float32]:
        """Up to 1, or over it for the very name. `as_typed` lets the last word be unfinished."""
        every, name = scored_terms(query_words(query)), folded(query)
        terms = [term for term in every if term not in FUNCTION_TERMS] or every
        # A word that says nothing may still be the whole of a name, as Will is.
        naming = [*terms, *(f"={term}" for term in every if term in FUNCTION_TERMS)]
        if as_typed:
            naming += [f"^{start}" for start in _starts(name)[-1:]]
        scores = self._prose.scores(terms) + _NAME_WEIGHT * self._names.scores(naming)
        scores /= scores.max(initial=0) or 1
        scores[self._names.postings(f"={name}")[0]] += 1.5
        return scores

    def nbytes(self) -> int:
        return self._prose.nbytes() + self._names.nbytes()


def _starts(name: str) -> list[str]:
    """The beginning of each of its words."""
    return [word[:_LONGEST_PREFIX] for word in _WORD.findall(unaccented(name))]
