"""The fault test replays a cluster."""

import pytest

from ianagents.proofs import open_checkpoint
from tests.support.api import CHAIN
from tests.support.operating import fails_to, operate
from tests.support.receiver import Receiver
from tests.support.servers import Embedded
from tests.support.stand_ins import WordEmbeddings

OF_CHAIN = "(SELECT id FROM chains WHERE uuid = $1)"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with WordEmbeddings() as embeddings:
        settings = {"webhook_allow": "127.0.0.0/8", **embeddings.settings}
        with Embedded(tmp_path_factory.mktemp("replay"), **settings) as server:
            yield server
    assert "Traceback" not in server.output


def test_a_replay_rebuilds_the_same_projections_and_resends_nothing(own):
    with own.owner() as api, Receiver() as hook:
        api.post("/v1/chains", chain_key=CHAIN)
        api.post("/v1/webhooks", url=hook.url, chain_key=CHAIN, events=["thought.created"])
        api.append_all("the database is slow at night", "Lunch", "at night the DB is slow")

        def projections():
            api.wait_for_workers()
            found = api.post("/v1/thoughts/semantic", chain_key=CHAIN, query="slow queries")
            return found["thoughts"], api.get("/v1/memory/graph", chain_key=CHAIN)["edges"]

        def stored(query):
            return {row[0] for row in own.sql(query)}

        before = projections()
        queries = ("SELECT sealed_passages FROM vectors", "SELECT sealed FROM likenesses")
        sealed = list(map(stored, queries))
        assert all(before) and all(sealed) and len(hook.messages(3)) == 3

        assert "100%" in own.operate("replay")

        for old, new in zip(sealed, map(stored, queries), strict=True):
            assert new and new.isdisjoint(old)
        assert projections() == before
        own.restart()
        assert projections() == before
        api.append("one more")
        assert hook.contents(4)[3:] == ["one more"]
        assert "no projection" in fails_to(own, "replay", "nonsense")


def test_a_replay_repairs_stored_state_under_a_writer_and_a_view_that_hold_it(own):
    api, mended = own.owner(), {"chain_key": "mended"}
    uuid = api.post("/v1/chains", **mended, access_mode="admin")["project_uuid"]
    first, second, _ = api.append_all("first", "second", "third", **mended)
    api.delete(f"/v1/thoughts/{first['uuid']}")
    repaired = f"Chain {uuid} had state that differed"
    own.sql("UPDATE chains SET erasures = 0 WHERE uuid = $1", uuid)
    assert repaired in operate(own, "replay", "state")

    # That has made the writer load the chain again, so it takes in what is wrong.
    own.sql(f"DELETE FROM records WHERE chain_id = {OF_CHAIN} AND kind <> 'Tip'", uuid)
    own.sql("UPDATE chains SET erasures = 99 WHERE uuid = $1", uuid)
    api.append("fourth", **mended, agent_id="another")
    assert len(api.search(**mended)) == 3 and api.get("/v1/chains/mended")["agent_count"] == 1
    assert api.verify("mended")["broken_at"]["issue"] == "state_mismatch"

    assert repaired in operate(own, "replay", "state")

    api.delete(f"/v1/thoughts/{second['uuid']}")
    api.append("fifth", **mended, agent_id="a third")
    assert sorted(api.search(**mended)) == ["fifth", "fourth", "third"]
    assert api.get("/v1/chains/mended")["agent_count"] == 3 and api.verify("mended")["verified"]
    assert "Chain" not in operate(own, "replay", "state")


def test_a_replay_names_a_damaged_log_and_drops_nothing_of_it(own):
    api = own.owner()
    uuid = api.post("/v1/chains", chain_key="damaged", access_mode="admin")["project_uuid"]
    api.append_all("one", "two", chain_key="damaged")
    api.wait_for_workers("damaged")
    own.sql(f"DELETE FROM events WHERE chain_id = {OF_CHAIN} AND position = 1", uuid)

    assert f"Chain {uuid} is damaged: event_missing at 1" in fails_to(own, "replay", "vectors")

    assert len(own.sql(f"SELECT FROM vectors WHERE chain_id = {OF_CHAIN}", uuid)) == 2
    api.delete("/v1/chains/damaged")


def test_checkpoints_can_be_sent_to_someone_else(api):
    with Receiver() as hook:
        api.post("/v1/webhooks", url=hook.url, events=["checkpoint.signed"])
        api.append_all("one", "two")
        vkey = api.get("/v1/integrity/key")["vkey"]
        (message,) = hook.messages(1)
    assert open_checkpoint(message["data"]["checkpoint"], vkey).size == 2
