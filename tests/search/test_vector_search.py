"""One contract for both adapters. Qdrant runs in its client's local mode."""

import numpy as np
import onnx
import pytest

from ian_common.log.rows import new_body, seal_event
from ian_embedder.mirror import Mirror
from ian_inference import products, vector_matrix
from ian_inference.embedding import Embedding, quantised, unit
from ian_inference.qdrant_index import QdrantIndex
from ian_inference.vector_matrix import Passages, VectorMatrix
from ian_memory.search import vectors
from ian_memory.search.vector_packs import SPAN
from ian_memory.search.vector_search import ExactSearch, QdrantSearch
from ian_memory.thoughts.events import ThoughtErased
from ian_memory.views.cache import ViewCache
from tests.support.in_process import new_log

DIMENSIONS = 64
SIZE = 120


class World:
    def __init__(self, platform, adapter):
        self.platform, self.random = platform, np.random.default_rng(7)
        self.index = QdrantIndex(":memory:", None, "test", "model")
        self.mirror = Mirror(platform, self.index)
        self.search = (
            ExactSearch(ViewCache(2**30)) if adapter == "exact" else QdrantSearch(self.index)
        )

    def vector(self):
        return unit(self.random.normal(size=DIMENSIONS).astype(np.float32))

    async def grow(self, log, start, stop):
        """Every third event has no text, and the others have up to three passages."""
        embeddings = {
            at: Embedding(quantised(np.array([self.vector() for _ in range(1 + at % 4 % 3)])))
            for at in range(start, stop)
            if at % 3
        }
        await log.db.execute(
            "WITH grown AS (UPDATE chains SET size = $3 WHERE id = $1) INSERT INTO events"
            " SELECT $1, generate_series($2, $3 - 1), '', NULL, '', '', ''",
            log.chain_id,
            start,
            stop,
        )
        await vectors.store(self.platform, log, embeddings, range(stop), await log.head())
        await self.mirror.copy(log, start, stop)
        return embeddings

    async def found(self, log, vector=None, size=SIZE, count=SIZE):
        vector = self.vector() if vector is None else vector
        nearest = await self.search.among(log, np.ones(size, np.bool_))
        return (await nearest(vector, count)).positions.tolist()


@pytest.fixture(params=["exact", "qdrant"])
async def world(request, platform):
    await platform.pool.execute("INSERT INTO embedder_setup VALUES (true, '', true, true)")
    return World(platform, request.param)


async def test_gives_the_nearest_of_those_allowed(world):
    log = await new_log(world.platform)
    embeddings = await world.grow(log, 0, SIZE)
    for share in [0, 0.05, 0.4, 0.9, 1]:
        vector, allowed = world.vector(), world.random.random(SIZE - 10) < share
        truth = {
            at: (unit(each.passages.astype(np.float32)) @ vector).max()
            for at, each in embeddings.items()
            if at < len(allowed) and allowed[at]
        }
        positions, similarities = await (await world.search.among(log, allowed))(vector, 5)
        best = sorted(truth.values(), reverse=True)[:5]
        assert len(set(positions)) == len(best)
        assert list(similarities) == pytest.approx([truth[at] for at in positions], abs=0.01)
        assert list(similarities) == pytest.approx(best, abs=0.01)


async def test_keeps_chains_apart_and_follows_their_growth(world):
    ours, theirs = await new_log(world.platform), await new_log(world.platform)
    assert await world.found(ours) == []
    await world.grow(theirs, 0, 30)
    first = await world.grow(ours, 0, 10)
    assert set(await world.found(ours)) == set(first)
    later = await world.grow(ours, 10, 20)
    assert await world.found(ours, later[16].vector, count=1) == [16]


def test_the_compiled_graph_is_that_of_its_source():
    assert onnx.load(products.COMPILED) == onnx.parser.parse_model(products.GRAPH)


def test_a_matrix_gives_each_text_once_however_it_grew(monkeypatch):
    monkeypatch.setattr(vector_matrix, "_BLOCK", 256)
    pick, matrix, embeddings = np.random.default_rng(1), VectorMatrix(), {}
    for count in [1, 20, 0, 150, 3, 40]:
        new = {
            at: Embedding(quantised(pick.normal(size=64) + pick.normal(size=(1 + at % 9, 64)) / 9))
            for at in range(len(embeddings), len(embeddings) + count)
        }
        matrix.extend(Passages.of(new))
        embeddings |= new
        vector = embeddings[len(embeddings) - 1].vector
        truth = [(unit(each.passages * 1.0) @ vector).max() for each in embeddings.values()]
        positions, cosines = matrix.among(np.ones(len(truth), np.bool_))(vector, 10)
        assert list(cosines) == pytest.approx(sorted(truth, reverse=True)[:10], abs=0.01)
        assert list(cosines) == pytest.approx([truth[at] for at in positions], abs=0.01)


@pytest.mark.parametrize("world", ["exact"], indirect=True)
async def test_a_restart_loads_packs_and_an_erasure_takes_only_its_own(world):
    async def packs():
        return [row[0] for row in await log.db.fetch("SELECT start FROM vector_packs ORDER BY 1")]

    async def found_after_restart():
        world.search = ExactSearch(ViewCache(2**30))
        return await world.found(log, embeddings[4].vector, size, size)

    log, size = await new_log(world.platform), 2 * SPAN + 10
    embeddings = await world.grow(log, 0, size)
    before = await found_after_restart()
    assert before[0] == 4 and set(before) == set(embeddings) and await packs() == [0, SPAN]
    await log.db.execute("DELETE FROM vectors WHERE position >= $1 / 2 AND position < $1", 2 * SPAN)
    assert await found_after_restart() == before
    await log.db.execute("UPDATE events SET sealed = '' WHERE position = 4")
    assert await packs() == [SPAN]
    assert await found_after_restart() == before[1:]
    await log.db.execute("DELETE FROM vector_marks")
    assert await packs() == []


async def test_erasure_reaches_it(world):
    log = await new_log(world.platform)
    embeddings = await world.grow(log, 0, 10)
    assert 4 in await world.found(log)
    await log.db.execute("UPDATE chains SET size = 11, erasures = 1")
    for event in (ThoughtErased(subject=log.uuid, positions=(4,), position=at) for at in (4, 10)):
        await log.db.execute(
            "INSERT INTO events VALUES ($1, $2, $3, $4, $5, $6, $7)"
            " ON CONFLICT (chain_id, position) DO UPDATE SET (kind, subject, leaf, sealed)"
            " = ($3, $4, $6, $7)",
            *seal_event(log.key, log.chain_id, event, new_body(event).erased(), b""),
        )
    await world.mirror.tend()
    assert set(await world.found(log)) == set(embeddings) - {4}


@pytest.mark.parametrize("world", ["qdrant"], indirect=True)
async def test_qdrant_forgets_a_deleted_chain_even_if_a_copy_arrives_late(world):
    log, everything = await new_log(world.platform), np.ones(10, np.bool_)
    embeddings = await world.grow(log, 0, 10)
    await log.db.execute("DELETE FROM chains")
    for _ in range(2):
        await world.mirror.tend()
        matches = await world.index.nearest(log.chain_id, world.vector(), everything, 10)
        assert len(matches.positions) == 0
        await world.index.put(log.chain_id, embeddings)
        await log.db.execute("UPDATE vector_erasures SET queued_at = now() - interval '1 hour'")
    assert await log.db.fetch("SELECT FROM vector_erasures") == []
