"""`make chaos` runs this at length. CHAOS_SEED picks the faults and their order."""

import asyncio
import os
from collections import Counter
from random import Random

import pytest

from tests.chaos.faults import Faults
from tests.chaos.ledger import CHAINS, Ledger
from tests.chaos.projections import projections
from tests.support.processes import eventually
from tests.support.programs import local_programs
from tests.support.receiver import Receiver
from tests.support.servers import Cluster
from tests.support.stand_ins import WordEmbeddings

SEED = int(os.environ.get("CHAOS_SEED", 1))
FAULTS = int(os.environ.get("CHAOS_FAULTS", 12))
WRITES = int(os.environ.get("CHAOS_WRITES", 2000))
LAST_DELIVERY = "SELECT max(id) FROM webhook_deliveries"
SETTINGS = {
    "command_timeout_seconds": 8,
    "sweep_seconds": 2,
    "webhook_allow": "127.0.0.0/8",
    "webhook_timeout_seconds": 5,
}


@pytest.fixture
def cluster(tmp_path):
    with local_programs(tmp_path) as programs, WordEmbeddings() as embeddings:
        cluster = Cluster(tmp_path, programs, **SETTINGS, **embeddings.settings)
        cluster.add("ingest-api")
        cluster.add("chain-writer")
        with cluster:
            yield cluster


@pytest.mark.timeout(300 + 20 * FAULTS)
async def test_a_cluster_keeps_its_word_through_every_fault(cluster):
    ledger = Ledger(cluster, Random(SEED))
    faults = Faults(cluster, ledger, Random(SEED))
    rounds = []
    while sum(map(len, rounds)) < FAULTS:
        rounds += faults.deal()

    with cluster.owner() as api, Receiver() as receiver:
        api.post("/v1/chains", chain_key=CHAINS[0])
        api.post("/v1/webhooks", url=receiver.url, chain_key=CHAINS[0])
        async with ledger.writing():
            await ledger.every_chain_takes_a_write()
            for number, each in enumerate(rounds, 1):
                ledger.quota = WRITES * number // len(rounds)
                await faults.play(each)
                print(f"{len(ledger.succeeded):>7} saved after", *map(" ".join, each), sep=" | ")
            async with asyncio.timeout(60 + WRITES / 100):
                while len(ledger.succeeded) < WRITES:  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
        stored = await asyncio.to_thread(check_the_log, api, ledger)

        def delivered():
            return set(receiver.contents(0))

        owed = {content for content, (chain, _) in stored.items() if chain == CHAINS[0]}
        eventually(lambda: delivered() >= owed, 180)
        assert delivered() == owed

        before = await projections(cluster)
        assert sum(map(len, before["vectors"].values())) == len(stored)
        assert all(before["edges"].values()) and any(map(any, before["views"].values()))
        queued = cluster.sql(LAST_DELIVERY)
        assert "Chain" not in cluster.operate("replay")
        assert cluster.sql(LAST_DELIVERY) == queued
    cluster.services["ingest-api"].stop()
    cluster.services["ingest-api"].start()
    assert await projections(cluster) == before

    print(
        f"{faults.done.total()} faults: {len(ledger.succeeded)} writes succeeded,",
        f"{len(ledger.refused)} were refused and {len(ledger.unknown)} stayed unknown,",
        f"of which {len(ledger.unknown & stored.keys())} were saved. {dict(ledger.answers)}",
    )


def check_the_log(api, ledger):
    thoughts = [(chain, each) for chain in CHAINS for each in api.everything(chain)]
    counts = Counter(each["content"] for _, each in thoughts)
    assert not [content for content, count in counts.items() if count > 1]
    stored = {each["content"]: (chain, each["uuid"]) for chain, each in thoughts}
    assert not ledger.succeeded.items() - stored.items()
    assert ledger.refused and not ledger.refused & stored.keys()
    assert stored.keys() <= ledger.succeeded.keys() | ledger.unknown
    for chain in CHAINS:
        assert api.verify(chain)["verified"]
    return stored
