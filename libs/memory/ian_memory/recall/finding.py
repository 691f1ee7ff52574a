"""Ranks one chain's thoughts: cheap signals choose a shortlist, and token matching orders it."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ian_common import clock
from ian_inference.embedding import NO_MODEL, Embedding, Probe, Vectors, unit
from ian_inference.token_match import best_matches
from ian_memory.api.call import Call
from ian_memory.chains.directory import Chain
from ian_memory.recall import scoring
from ian_memory.recall.asking import Asked
from ian_memory.recall.scoring import CHANCE, Likeness, Scored
from ian_memory.recall.sensing import Sense, start_sensing
from ian_memory.search import meaning, ranking, vectors
from ian_memory.search.vector_search import vector_search
from ian_memory.search.view import Mask, Rows, ThoughtIndex

_POOL = 200
_SHORTLIST = 30
_ORDERED_BY_V3 = 100
_ONE_TOKEN = np.ones(1, np.float32)


class Ranking(NamedTuple):
    asked: Asked
    scored: Scored
    is_embedded: Mask
    """For each of `scored.rows`. The likeness of the others is a guess from their words."""
    has_tokens: bool
    notice: str | None
    """Why meaning was not used, if it was not."""


async def rank(
    call: Call,
    chain: Chain,
    index: ThoughtIndex,
    mask: Mask,
    asked: Asked,
    sensing: asyncio.Task[Sense],
    count: int,
    answer: Callable[[int], int | None] = int,
) -> Ranking:
    """Scores enough rows of `mask` to give `count` different values of `answer`, None aside.

    It does what it can before it waits for `sensing`.
    """
    words = asked.word_scores(len(mask))
    unaided = _without_meaning(asked, index, mask, words)
    nearest = np.empty(0, np.intp), np.empty(0, np.float32)
    try:
        await meaning.wait_for_newest(call.runtime.part(vector_search), chain.log, index)
        search = await meaning.among_thoughts(call, chain, index, mask)
        probe, notice = await sensing
        if probe:
            nearest = await search(probe, _POOL)
    except NO_MODEL as error:
        probe, notice = None, error.message
    pool = scoring.with_neighbours(index, np.append(unaided, nearest[0]), mask)
    cosines = _guessed_cosines(words[pool])
    cosines[np.searchsorted(pool, nearest[0])] = nearest[1]
    first = scoring.score(asked, index, pool, Likeness.guessed(cosines, _ONE_TOKEN))
    if not len(nearest[0]):
        return Ranking(asked, first, np.zeros(len(pool), np.bool_), False, notice)

    assert probe is not None
    rows = scoring.with_neighbours(index, _shortlist(first, max(count, _SHORTLIST), answer), mask)
    positions = index.position.values[rows].tolist()
    stored = await vectors.read_embeddings(chain.log, positions)
    embeddings = {place: stored[at] for place, at in enumerate(positions) if at in stored}
    tokens = asked.telling_tokens(probe)
    likeness = _likeness(probe, tokens, embeddings, _guessed_cosines(words[rows]))
    is_embedded = np.array([at in stored for at in positions], np.bool_)
    scored = scoring.score(asked, index, rows, likeness)
    return Ranking(asked, scored, is_embedded, tokens is not None, None)


async def recall_order(
    call: Call, chain: Chain, index: ThoughtIndex, mask: Mask, text: str, relevance: Vectors
) -> NDArray[Any]:
    """Scores that put recall's best rows of `mask` first, and the rest after them by relevance."""
    sensing = start_sensing(call, chain, text)
    asked = Asked.of(text, index, mask, clock.now())
    scored = (await rank(call, chain, index, mask, asked, sensing, _ORDERED_BY_V3)).scored
    scores = relevance.astype(np.float64)
    scores[scored.rows] = relevance.max(initial=0) + 1 + scored.totals
    return scores


def _without_meaning(asked: Asked, index: ThoughtIndex, mask: Mask, words: Vectors) -> Rows:
    found = [ranking.best(mask & (words > 0), words, _POOL)]
    if asked.periods or asked.is_only_cues:
        cued = asked.cued(index, slice(len(mask)))
        found.append(ranking.best(mask & (cued > 0), cued + words, _POOL))
    return np.concatenate(found)


def _shortlist(scored: Scored, count: int, answer: Callable[[int], int | None]) -> Rows:
    best: dict[int, int] = {}
    for row in scored.rows[np.lexsort((scored.rows, scored.totals))[::-1]].tolist():
        if (answering := answer(row)) is not None:
            best.setdefault(answering, row)
        if len(best) == count:
            break
    return np.array(list(best.values()), np.intp)


def _guessed_cosines(words: Vectors) -> Vectors:
    """So that a thought competes fairly before it is embedded, and when there is no model."""
    return np.asarray(CHANCE + 0.4 * words.clip(max=1), np.float32)


def _likeness(
    probe: Probe,
    tokens: tuple[Vectors, Vectors] | None,
    embeddings: Mapping[int, Embedding],
    cosines: Vectors,
) -> Likeness:
    """A long thought is judged by its nearest passage, so that length alone wins nothing."""
    signs: dict[int, bytes] = {}
    if embeddings:
        passages = np.concatenate([each.passages for each in embeddings.values()])
        by_passage = (unit(passages.astype(np.float32)) * probe.vector).sum(axis=1).tolist()
        start = 0
        for place, embedding in embeddings.items():
            own = by_passage[start : start + len(embedding.passages)]
            start += len(own)
            cosines[place] = best = max(own)
            if embedding.tokens and (nearest := embedding.tokens[own.index(best)]):
                signs[place] = nearest
    if tokens is None or not signs:
        return Likeness.guessed(cosines, _ONE_TOKEN)
    query_tokens, weights = tokens
    likeness = Likeness.guessed(cosines, weights)
    matches = best_matches(query_tokens, list(signs.values()))
    likeness.tokens[list(signs)] = (matches - CHANCE).clip(0) * weights
    return likeness
