"""A damaged chain takes no other down with it."""

import pytest

from tests.support.api import CHAIN

OF_CHAIN = "(SELECT id FROM chains WHERE uuid = $1)"
UNREADABLE = [
    f"UPDATE chains SET {column} = 'altered' WHERE uuid = $1"
    for column in ("wrapped_key", "sealed_name")
]
DAMAGED = [
    f"UPDATE {table} SET sealed = 'altered' WHERE chain_id = {OF_CHAIN}"
    for table in ("records", "events")
]


@pytest.fixture
def damage(server, api):
    """Damages `fork`, a copy of `CHAIN`, and gives its UUID."""
    api.post("/v1/chains", chain_key=CHAIN, access_mode="admin")
    api.append("one")
    api.post("/v1/chains/fork", source_chain_key=CHAIN, target_chain_key="fork")
    uuid = api.get("/v1/chains/fork")["project_uuid"]

    def run(statement):
        server.sql(statement, uuid)
        server.sql("NOTIFY access_changed")
        return uuid

    yield run
    server.sql("DELETE FROM chains WHERE uuid = $1", uuid)


@pytest.mark.parametrize("kind", ["Tip", "Roster", "ChainSettings"])
def test_a_chain_with_an_unreadable_record_is_listed_as_damaged(api, damage, kind):
    damage(f"{DAMAGED[0]} AND kind = '{kind}'")
    fork, sound = api.get("/v1/chains")["chains"]
    assert (fork["damaged"], sound["damaged"], sound["thought_count"]) == (True, False, 1)
    assert api.verify("fork")["broken_at"]["issue"] == "state_mismatch"


@pytest.mark.parametrize("statement", UNREADABLE)
def test_a_chain_that_cannot_be_opened_is_listed_by_its_uuid(api, damage, statement):
    uuid = damage(statement)
    listed = api.get("/v1/chains")
    assert [chain["chain_key"] for chain in listed["chains"]] == [CHAIN]
    assert (listed["unreadable"], listed["total"]) == ([uuid], 2)
    assert api.refused(500, "GET", "/v1/chains/fork")["error"] == "data_damaged"
    api.refused(500, "POST", "/v1/thoughts", chain_key="fork", agent_id="a", content="two")


@pytest.mark.parametrize("statement", UNREADABLE + DAMAGED)
def test_what_spans_chains_still_works_for_the_others(api, damage, statement):
    damage(statement)
    assert api.append("two", chain_key=f"{CHAIN}s")["similar_chains"] == [CHAIN]
    assert api.refused(404, "GET", "/v1/chains/projcet")["similar_chains"][0] == CHAIN
    assert api.post("/v1/lifecycle/process-expired") == {"archived": 0}
    assert CHAIN in {agent["chain_key"] for agent in api.get("/v1/agents")["agents"]}
    assert api.get("/v1/workspaces/default/usage")["usage"]["thoughts_per_chain"] == 1
    assert CHAIN in api.post("/v1/agents/tester/disable")["chain_keys"]
    erased = api.delete(f"/v1/thoughts/{api.everything()[0]['uuid']}")
    copies = [copy["chain_key"] for copy in erased["remaining_copies"]]
    assert copies == ([] if statement in UNREADABLE else ["default/fork"])
    assert api.delete(f"/v1/chains/{CHAIN}")["deleted"]
