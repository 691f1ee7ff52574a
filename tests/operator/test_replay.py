from ianagents.proofs import open_checkpoint
from tests.support.api import CHAIN
from tests.support.receiver import Receiver


def test_a_replay_rebuilds_the_same_projections_and_resends_nothing(new_server):
    with new_server(embedding_model="", webhook_allow="127.0.0.0/8") as server, Receiver() as hook:
        api = server.owner()
        api.post("/v1/webhooks", url=hook.url, events=["thought.created"])
        api.append_all(
            "The database is slow at night", "Lunch is at noon", "At night the DB is slow"
        )

        def projections():
            api.wait_for_workers()
            found = api.post("/v1/thoughts/semantic", chain_key=CHAIN, query="slow queries")
            return found["thoughts"], api.get("/v1/memory/graph", chain_key=CHAIN)["edges"]

        def stored_vectors():
            return {row[0] for row in server.sql("SELECT sealed_passages FROM vectors")}

        before, sealed = projections(), stored_vectors()
        assert all(before) and len(hook.messages(3)) == 3

        assert "100%" in server.operate("replay")

        assert len(stored_vectors() - sealed) == 3
        server.restart()
        assert projections() == before
        api.append("one more")
        assert hook.contents(4)[3:] == ["one more"]
        assert "no projection" in server.fails_to("replay", "nonsense")


def test_checkpoints_can_be_sent_to_someone_else(api):
    with Receiver() as hook:
        api.post("/v1/webhooks", url=hook.url, events=["checkpoint.signed"])
        api.append_all("one", "two")
        vkey = api.get("/v1/integrity/key")["vkey"]
        (message,) = hook.messages(1)
    assert open_checkpoint(message["data"]["checkpoint"], vkey).size == 2
