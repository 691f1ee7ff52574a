"""What a query asks for, in the terms of one chain."""

from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from ian_inference.embedding import Probe, Vectors
from ian_memory.recall.periods import Period, closeness, periods_in, without_periods
from ian_memory.search import cues
from ian_memory.search.keywords import TermScores, scored_terms, summed
from ian_memory.search.terms import query_words, text_terms
from ian_memory.search.view import LabelKind, Mask, Rows, ThoughtIndex

_MAX_TERMS = 64
# No thought has every word of a long query, so this many count as a full match.
_FULL_MATCH = 6
_MAX_NAMES = 500
_DECIDE, _DECISION = text_terms("decide decision")
_PUNCTUATION = "?!.,;:#¿¡()\"'"


@dataclass(frozen=True)
class Asked:
    rarities: dict[str, float]
    """Of each term that says something."""
    terms: list[str]
    """Those that occur in the chain, rarest first."""
    postings: list[TermScores]
    """For each term, the rows that have it and the share of a full match that it gives them."""
    spellings: dict[str, list[str]]
    """The terms of each word of the query."""
    identifiers: frozenset[str]
    by_author: Mask
    by_label: Mask
    """The rows whose type, or one of whose tags, the query names."""
    periods: list[Period]
    asks_when: bool
    is_only_cues: bool
    """It has no subject: only a time, an author or a label, as in "Ana's plans"."""

    @classmethod
    def of(cls, query: str, index: ThoughtIndex, mask: Mask, now: int) -> Self:
        keywords, words = index.keywords, query_words(query)
        every = dict.fromkeys(scored_terms(words))
        telling = [term for term in every if term not in cues.FUNCTION_TERMS] or list(every)
        authors, types = _authors_among(query, set(every), index), _types_among(set(telling), index)
        spelled = dict.fromkeys(word.strip(_PUNCTUATION) for word in query.split())
        tags = {*spelled, *map(str.lower, spelled)} & index.labels.get("tag", {}).keys()
        subject = set(text_terms(without_periods(query))) - cues.FUNCTION_TERMS - cues.VAGUE_TERMS
        subject -= set(text_terms(" ".join([*authors, *types, *tags])))
        # A cue need not be in the text, so it does not count against a match that lacks it.
        rarities = {t: keywords.rarity(t) for t in telling if t in subject or t in keywords}
        rarest = sorted(rarities, key=rarities.__getitem__, reverse=True)
        full = sum(rarities[term] for term in rarest[:_FULL_MATCH])
        terms = [term for term in rarest if term in keywords][:_MAX_TERMS]
        latest = int(index.occurred_at.values[: len(mask)].max(where=mask, initial=0))
        return cls(
            rarities=rarities,
            terms=terms,
            postings=[(rows, each / full) for rows, each in map(keywords.term_scores, terms)],
            spellings={word: scored_terms(query_words(word)) for word in spelled},
            identifiers=frozenset(word.whole for word in words if word.whole),
            by_author=index.labelled("agent", authors),
            by_label=index.labelled("type", types) | index.labelled("tag", tags),
            periods=periods_in(query, now, latest),
            asks_when=cues.asks_when(query),
            is_only_cues=not subject,
        )

    def cued(self, index: ThoughtIndex, rows: Rows | slice) -> Vectors:
        """How many of the kinds of cue, a time, an author and a label, each row answers to."""
        dated = closeness(self.periods, index.occurred_at.values[rows])
        return dated + self.by_author[rows] + self.by_label[rows]

    def words_for(self, term_scores: Vectors) -> list[str]:
        had = set(compress(self.terms, term_scores.tolist()))
        return [word for word, terms in self.spellings.items() if not had.isdisjoint(terms)]

    def word_scores(self, size: int) -> Vectors:
        """For each of the first `size` rows."""
        return summed(self.postings, len(self.by_author))[:size]

    def term_scores(self, rows: Rows) -> Vectors:
        """A line for each of `rows`, and a column for each term."""
        scores = np.zeros((len(rows), len(self.terms)), np.float32)
        for column, (having, shares) in enumerate(self.postings):
            places = np.searchsorted(having, rows).clip(max=len(having) - 1)
            scores[:, column] = np.where(having[places] == rows, shares[places], 0)
        return scores

    def telling_tokens(self, probe: Probe) -> tuple[Vectors, Vectors] | None:
        """The vectors of the query's tokens, and their weights: rare words count for more."""
        vectors, weights = [], []
        for word, tokens in probe.words:
            terms = self.rarities.keys() & self.spellings.get(word.strip(_PUNCTUATION), ())
            if terms and len(tokens):
                vectors.append(tokens)
                weights += [max(self.rarities[term] for term in terms) / len(tokens)] * len(tokens)
        if not vectors:
            return None
        return np.concatenate(vectors), np.array(weights, np.float32) / np.float32(sum(weights))


def _authors_among(query: str, terms: set[str], index: ThoughtIndex) -> list[str]:
    telling = (terms - cues.FUNCTION_TERMS).union(text_terms(cues.role_asked_about(query) or ""))
    return [agent for agent, name in _names(index, "agent") if name and telling.issuperset(name)]


def _types_among(terms: set[str], index: ThoughtIndex) -> list[str]:
    """Any part of a name will do, as "lessons" does for LessonLearned."""
    if _DECIDE in terms:
        terms = terms | {_DECISION}
    return [each for each, name in _names(index, "type") if not terms.isdisjoint(name)]


def _names(index: ThoughtIndex, kind: LabelKind) -> list[tuple[str, list[str]]]:
    labels = index.labels.get(kind, {})
    return [(each, text_terms(each)) for each in labels] if len(labels) <= _MAX_NAMES else []
