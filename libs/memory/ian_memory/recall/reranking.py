"""A second opinion on the best results, from a model that reads the query and a text together."""

import asyncio
from collections.abc import Sequence

from ian_inference.embedding import ModelNotSetUp, passages_of
from ian_inference.models import rerank_model
from ian_memory.search.excerpts import excerpt

DEPTH = 20
# A budget of work, not of time, gives the same order every time.
_TOKEN_BUDGET = 1200
_THREADS = 2
_CHARACTERS_LOOKED_AT = 16_000
# It only nudges. Letting it decide the order loses what dates, authors and context show.
_WEIGHT = 0.25


async def boosts(query: str, contents: Sequence[str]) -> list[float]:
    """What to add to the scores of the first few. Raises one of `NO_MODEL`."""
    lazy = rerank_model()
    if lazy is None:
        raise ModelNotSetUp("Reranking is off. Set IANAGENTS_RERANK_MODEL on the server.")
    model = await lazy.get(in_a_hurry=True)
    query, budget = passages_of(query)[0], _TOKEN_BUDGET
    pairs = []
    for content in contents[:DEPTH]:
        passage = excerpt(content[:_CHARACTERS_LOOKED_AT], query, passages=1)
        if (budget := budget - model.count_tokens(f"{query} {passage}")) < 0:
            break
        pairs.append((query, passage))
    scores = [0.0] * len(pairs)

    def work(first: int) -> None:
        for place in range(first, len(pairs), _THREADS):
            scores[place] = model.run(pairs[place]).item()

    await asyncio.gather(*(asyncio.to_thread(work, first) for first in range(_THREADS)))
    return [_WEIGHT * (score - min(scores)) for score in scores]
