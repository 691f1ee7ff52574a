"""Tells what bears on a query from what is merely the nearest thing in the chain."""

import numpy as np

from ian_memory.recall.finding import Ranking
from ian_memory.recall.scoring import CHANCE
from ian_memory.search import meaning
from ian_memory.search.view import Mask, ThoughtIndex

# Each is enough alone to show that the chain has something to say.
_SHARE_OF_WORDS = 1 / 3
_TOKEN_MATCH = 0.32
# Once it has, weaker matches are worth showing too.
_LENIENCE = 0.8


def related(ranking: Ranking, index: ThoughtIndex) -> Mask:
    """For each of the ranking's rows."""
    asked, scored = ranking.asked, ranking.scored
    words, likeness = scored.terms.sum(axis=1), scored.likeness
    by_meaning = likeness.cosines / max(meaning.profile().related, 1e-6)
    if ranking.has_tokens:
        by_meaning = np.maximum(by_meaning, (likeness.tokens.sum(axis=1) + CHANCE) / _TOKEN_MATCH)
    # Without a vector, a shared word is all there is to go by.
    strength = np.where(ranking.is_embedded, by_meaning, words > 0)
    identifiers = [column for column, term in enumerate(asked.terms) if term in asked.identifiers]
    is_sure = (
        (strength >= 1) | (words >= _SHARE_OF_WORDS) | scored.terms[:, identifiers].any(axis=1)
    )
    if asked.is_only_cues:
        is_sure |= asked.cued(index, scored.rows) > 0
    if not is_sure.any():
        return np.zeros(len(words), np.bool_)
    found = is_sure | (strength >= _LENIENCE) | (words > 0)
    dialogues = index.turns.dialogue.values[scored.rows]
    return np.asarray((dialogues[:, np.newaxis] == dialogues[found]).any(axis=1))
