"""From a question to its thoughts, across any number of chains."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ian_common import clock
from ian_inference.embedding import NO_MODEL
from ian_memory.api.call import Call
from ian_memory.chains.directory import Chain
from ian_memory.recall import finding, reranking
from ian_memory.recall.asking import Asked
from ian_memory.recall.budget import Budget
from ian_memory.recall.relatedness import related
from ian_memory.recall.results import Question as Question
from ian_memory.recall.results import RecalledThought, Recollection, Why
from ian_memory.recall.sensing import Sense, start_sensing
from ian_memory.recall.successors import Successors
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.reading import ThoughtDetail, fetch


@dataclass
class _Hit:
    chain: Chain
    index: ThoughtIndex
    uuid: str
    score: float
    why: Why


async def recall_thoughts(
    call: Call,
    chains: Sequence[Chain],
    question: Question,
    sensing: asyncio.Task[Sense] | None = None,
) -> Recollection:
    """The caller has authorised `chains`. With no model, it goes by words and says so."""
    sensing, notice = sensing or start_sensing(call, chains[0], question.query), None
    count = max(question.limit, reranking.DEPTH * question.rerank)
    hits: list[_Hit] = []
    for chain in chains:
        found, failure = await _hits_in(call, chain, question, sensing, count)
        hits += found
        notice = notice or failure
    hits = sorted(hits, key=lambda hit: -hit.score)[:count]
    thoughts = await _fetch(hits, question)
    hits = [hit for hit in hits if (hit.chain.id, hit.uuid) in thoughts]
    if question.rerank and len(hits) > 1:
        try:
            await _rerank(hits, thoughts, question.query)
        except NO_MODEL as error:
            notice = notice or error.message
    budget = Budget(question.max_tokens)
    recalled = [
        RecalledThought(**vars(thought), score=round(hit.score, 3), why=hit.why)
        for hit in hits[: question.limit]
        if budget.takes((thought := thoughts[hit.chain.id, hit.uuid]).content)
    ]
    return Recollection(thoughts=recalled, omitted=budget.omitted, notice=notice)


async def _hits_in(
    call: Call, chain: Chain, question: Question, sensing: asyncio.Task[Sense], count: int
) -> tuple[list[_Hit], str | None]:
    index, as_of = await call.view(chain, ThoughtIndex), question.as_of
    matchable = question.model_copy(update={"include_superseded": True}).mask(index, as_of)
    successors = Successors(index, question.mask(index, as_of), as_of)
    asked = Asked.of(question.query, index, matchable, clock.now() if as_of is None else as_of)
    ranking = await finding.rank(
        call, chain, index, matchable, asked, sensing, count, successors.answer
    )
    rows, totals = ranking.scored.rows, ranking.scored.totals
    order = np.lexsort((rows, totals))[::-1]
    hits: dict[int, _Hit] = {}
    for place in order[related(ranking, index)[order]].tolist():
        row = int(rows[place])
        if (answer := successors.answer(row)) is not None and answer not in hits:
            why = _why(ranking, place, None if answer == row else index.uuids[row])
            hits[answer] = _Hit(chain, index, index.uuids[answer], float(totals[place]), why)
        if len(hits) == count:
            break
    return list(hits.values()), ranking.notice


def _why(ranking: finding.Ranking, place: int, via: str | None) -> Why:
    scored = ranking.scored
    signals = {name: round(each.item(place), 3) for name, each in scored.signals.items()}
    cosine = round(min(max(float(scored.likeness.cosines[place]), 0), 1), 3)
    if not ranking.is_embedded[place]:
        signals["words"] = round(signals["words"] + signals.pop("meaning"), 3)
    return Why(
        words=ranking.asked.words_for(scored.terms[place]),
        similarity=cosine if ranking.is_embedded[place] else None,
        signals={name: added for name, added in signals.items() if added},
        via=via,
    )


async def _fetch(hits: list[_Hit], question: Question) -> dict[tuple[int, str], ThoughtDetail]:
    """Less any erased meanwhile. Reranking also reads what matched in a thought's stead."""
    thoughts = {}
    for chain in {hit.chain.id: hit.chain for hit in hits}.values():
        own = [hit for hit in hits if hit.chain is chain]
        uuids = [hit.uuid for hit in own]
        uuids += [hit.why.via for hit in own if hit.why.via and question.rerank]
        renames = own[0].index.renames
        for thought in await fetch(chain.log, chain.name, uuids, question.as_of, renames):
            thoughts[chain.id, thought.uuid] = thought
    return thoughts


async def _rerank(
    hits: list[_Hit], thoughts: dict[tuple[int, str], ThoughtDetail], query: str
) -> None:
    matched = [
        thoughts.get((hit.chain.id, hit.why.via or hit.uuid), thoughts[hit.chain.id, hit.uuid])
        for hit in hits
    ]
    boosts = await reranking.boosts(query, [thought.content for thought in matched])
    for hit, boost in zip(hits, boosts, strict=False):
        hit.score += boost
        hit.why.signals["rerank"] = round(boost, 3)
    hits.sort(key=lambda hit: -hit.score)
