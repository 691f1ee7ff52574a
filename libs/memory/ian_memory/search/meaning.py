"""Similarity by meaning, for any feature. With no model to hand, nothing is similar."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import StringConstraints

from ian_common import clock
from ian_common.log.reader import ChainLog
from ian_inference.embedding import NO_MODEL, ModelNotSetUp, Profile, Vectors
from ian_inference.embedding import Probe as Probe
from ian_inference.models import embedding_model
from ian_memory.api.call import Call
from ian_memory.api.models import Query
from ian_memory.chains.directory import Chain
from ian_memory.search import vectors
from ian_memory.search.vector_search import Nearest, VectorSearch, no_matches, vector_search
from ian_memory.search.view import Mask, Rows, ThoughtIndex

QueryText = Annotated[Query, StringConstraints(strip_whitespace=True, min_length=1)]

# In milliseconds from a thought's saving, and about as many thoughts as can be embedded in them.
_PATIENCE = 60
_WORTH_WAITING_FOR = 4
_GLANCE_SECONDS = 0.001


def turned_off() -> ModelNotSetUp:
    return ModelNotSetUp("Search by meaning is off. Set IANAGENTS_EMBEDDING_MODEL on the server.")


def profile() -> Profile:
    model = embedding_model()
    return model.profile if model else Profile()


async def required_probe(call: Call, chain: Chain, query: str, key: str | None = None) -> Probe:
    """Raises one of `NO_MODEL`, which says what is missing."""
    model = embedding_model()
    if model is None:
        raise turned_off()
    return await model.probe(
        query, key or await vectors.owners_key(call.runtime.platform, chain.id)
    )


async def probe(call: Call, chain: Chain, query: str) -> Probe | None:
    try:
        return await required_probe(call, chain, query) if query.strip() else None
    except NO_MODEL:
        return None


async def probe_at(chain: Chain, position: int) -> Probe | None:
    """An event's own vector, for finding its neighbours."""
    if embedding_model() is None:
        return None
    embedding = (await vectors.read_vectors(chain.log, position, position + 1)).get(position)
    return Probe(embedding.vector) if embedding else None


async def wait_for_newest(search: VectorSearch, log: ChainLog, index: ThoughtIndex) -> None:
    """So that what was saved a moment ago is found by its meaning, if the embedder keeps up."""
    if not len(index) or embedding_model() is None:
        return
    size, began = len(index), clock.now()
    row = size - 1
    # The writer's clock may be ahead of ours.
    while clock.now() < min(began, index.created_at.values[row]) + _PATIENCE:
        position = await search.first_unsearchable(log)
        row = int(np.searchsorted(index.position.values, position))
        if not 0 < size - row <= _WORTH_WAITING_FOR:
            return
        await asyncio.sleep(_GLANCE_SECONDS)


async def among_thoughts(
    call: Call, chain: Chain, index: ThoughtIndex, mask: Mask
) -> Callable[[Probe, int], Awaitable[tuple[Rows, Vectors]]]:
    """A search that gives rows of `mask` and their cosines, best first, however far.

    This and the search raise one of `NO_MODEL`.
    """
    nearest = await _among(call, chain, index.position.values[: len(mask)][mask])

    async def search(probe: Probe, limit: int) -> tuple[Rows, Vectors]:
        positions, cosines = await nearest(probe.vector, limit)
        return np.searchsorted(index.position.values, positions), cosines

    return search


async def similar_events(
    call: Call, chain: Chain, probe: Probe | None, among: NDArray[np.int64], limit: int
) -> dict[int, float]:
    """The related log positions of `among` and their cosines, best first."""
    if probe is None:
        return {}
    try:
        nearest = await _among(call, chain, among)
        return _related(*await nearest(probe.vector, limit))
    except NO_MODEL:
        return {}


async def _among(call: Call, chain: Chain, positions: NDArray[np.int64]) -> Nearest:
    if not len(positions) or embedding_model() is None:
        return no_matches
    allowed = np.zeros(positions.max() + 1, np.bool_)
    allowed[positions] = True
    return await call.runtime.part(vector_search).among(chain.log, allowed)


def _related(keys: NDArray[np.int64], cosines: Vectors) -> dict[int, float]:
    kept = cosines >= profile().related
    return dict(zip(keys[kept].tolist(), cosines[kept].clip(0, 1).tolist(), strict=True))
