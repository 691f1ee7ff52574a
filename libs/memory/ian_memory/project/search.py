"""Finds entries and events by their words and their meaning."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ian_memory.api.call import Call
from ian_memory.project.events import EntryWritten, EventRecorded
from ian_memory.project.moment import Moment
from ian_memory.project.versions import Versions
from ian_memory.project.words import Words
from ian_memory.search import ranking
from ian_memory.search.embeddable import embeds
from ian_memory.search.meaning import Probe, similar_events
from ian_memory.search.view import Mask

# Reciprocal rank fusion. A small constant, since these lists are short.
_RANK_CONSTANT = 10
_MEANING_WEIGHT = 0.9
# The same for every page, or else the order would change from one to the next.
_FUSED = 100


def _prose(change: EntryWritten | EventRecorded) -> str:
    return change.payload.prose() if change.payload else ""


embeds(EntryWritten)(_prose)
embeds(EventRecorded)(_prose)


class Search(NamedTuple):
    call: Call
    moment: Moment
    query: str
    probe: Probe | None
    limit: int
    as_typed: bool = False
    """The last word may be unfinished."""
    least: float = 0
    """Leave out matches of words that score under this share of the best."""

    async def entries(self, mask: Mask) -> dict[int, float]:
        """Versions of `mask` and their scores, best first."""
        return await self._among(mask, self.moment.history.entries, self.moment.view.entry_words)

    async def events(self, mask: Mask) -> dict[int, float]:
        return await self._among(mask, self.moment.history.events, self.moment.view.event_words)

    async def _among(self, mask: Mask, versions: Versions[Any], words: Words) -> dict[int, float]:
        scores = self._word_scores(versions, words)[: len(mask)] * mask
        floor = self.least * min(scores.max(initial=0), 1)
        by_words = ranking.best(scores > floor, scores, max(self.limit, _FUSED)).tolist()
        by_meaning = await similar(self.call, self.moment, self.probe, versions, mask, _FUSED)
        fused: defaultdict[int, float] = defaultdict(float)
        for weight, ranked in ((1, by_words[:_FUSED]), (_MEANING_WEIGHT, by_meaning)):
            for rank, number in enumerate(ranked):
                fused[number] += weight * _RANK_CONSTANT / (_RANK_CONSTANT + rank)
        for number in by_words[:_FUSED]:
            fused[number] += 2 * bool(scores[number] > 1)
        for rank, number in enumerate(by_words[_FUSED:], _FUSED):
            fused.setdefault(number, _MEANING_WEIGHT * _RANK_CONSTANT / (_RANK_CONSTANT + rank))
        return dict(sorted(fused.items(), key=lambda each: -each[1])[: self.limit])

    def _word_scores(self, versions: Versions[Any], words: Words) -> NDArray[np.float32]:
        """The view's index has no staged version, so those get one of their own."""
        committed = versions.count_at(self.moment.generation)
        scores = np.zeros(len(versions), np.float32)
        scores[:committed] = words.scores(self.query, self.as_typed)[:committed]
        if numbers := range(committed, versions.count_at(self.moment.horizon)):
            staged = Words()
            for number in numbers:
                staged.add(versions.changes[number])
            scores[committed : numbers.stop] = staged.scores(self.query, self.as_typed)
        return scores


async def similar(
    call: Call, moment: Moment, probe: Probe | None, versions: Versions[Any], mask: Mask, limit: int
) -> dict[int, float]:
    """The committed versions of `mask` that are near in meaning, with their cosines, best first."""
    if probe is None:
        return {}
    committed = versions.count_at(moment.generation)
    positions = versions.position.values[:committed]
    among = positions[mask[:committed]]
    found = await similar_events(call, moment.chain, probe, among, limit)
    return dict(zip(np.searchsorted(positions, list(found)).tolist(), found.values(), strict=True))
