from ian_memory.chains.names import nearest
from tests.support.api import CHAIN


def test_a_created_chain_has_its_settings_and_its_own_key(api):
    settings = {"display_name": "My Project", "description": "...", "access_mode": "admin"}
    created = api.post("/v1/chains", chain_key=CHAIN, **settings)
    narrow = api.using(created.pop("api_key"))
    assert created.items() >= {**settings, "thought_count": 0}.items()
    assert api.refused(409, "POST", "/v1/chains", chain_key=CHAIN)["error"] == "chain_exists"

    narrow.append("one", agent_id="a")
    last = narrow.append("two", agent_id="b")
    api.append("elsewhere", chain_key="other")

    (listed,) = narrow.get("/v1/chains")["chains"]
    assert (listed["thought_count"], listed["agent_count"]) == (2, 2)
    assert listed["last_activity"] == last["created_at"]
    assert api.get(f"/v1/chains/{CHAIN}") == api.get(f"/v1/chains/default/{CHAIN}") == listed
    assert [each["chain_key"] for each in api.get("/v1/chains")["chains"]] == ["other", CHAIN]


def test_a_chain_key_cannot_widen_its_reach(api):
    narrow = api.using(api.post("/v1/chains", chain_key=CHAIN)["api_key"])
    narrow.refused(404, "POST", "/v1/thoughts", chain_key="new", agent_id="a", content="x")
    narrow.refused(403, "POST", "/v1/chains", chain_key="new")
    narrow.refused(403, "POST", "/auth/api-keys", name="mine")
    narrow.refused(403, "PATCH", f"/v1/chains/{CHAIN}/access", access_mode="admin")


def test_accounts_do_not_see_each_other(server, api):
    stranger = server.register()
    uuid = api.append("mine")["uuid"]
    stranger.refused(404, "GET", f"/v1/chains/{CHAIN}")
    stranger.refused(404, "GET", f"/v1/thoughts/{uuid}")
    stranger.append("theirs")
    assert (api.search(), stranger.search()) == (["mine"], ["theirs"])


def test_a_read_only_chain_refuses_writes_at_once(api):
    api.append("before")
    api.patch(f"/v1/chains/{CHAIN}/access", access_mode="read")
    error = api.refused(403, "POST", "/v1/thoughts", chain_key=CHAIN, agent_id="a", content="x")
    assert error["message"] == "Chain is read-only"
    assert api.search() == ["before"]


def test_bootstrap_makes_a_chain_an_agent_and_a_checkpoint_once(api):
    fields = {"chain_key": CHAIN, "display_name": "Mine", "agent_id": "a", "content": "A shop."}
    first = api.post("/v1/chains/bootstrap", **fields)
    again = api.post("/v1/chains/bootstrap", **fields)

    assert api.using(first["api_key"]).search(thought_roles=["Checkpoint"]) == ["A shop."]
    assert (again["api_key"], again["thought"]["dedup"]) == (None, True)
    assert again["chain"].items() >= {"display_name": "Mine", "agent_count": 1}.items()


def test_status_counts_events(api):
    api.supersede(api.append("one")["uuid"], "two")
    status = api.get(f"/v1/chains/{CHAIN}/status")
    assert status["size"] == 3 and status["lag"].keys() == {"embedder", "graph", "webhooks"}


def test_bootstrap_refuses_the_servers_own_agent(api):
    fields = {"chain_key": "new", "agent_id": "ianagents", "content": "A shop"}
    assert api.refused(422, "POST", "/v1/chains/bootstrap", **fields)["field"] == "agent_id"


def test_a_new_chain_makes_a_remembered_name_ambiguous_at_once(api):
    api.post("/v1/workspaces", workspace_key="team")
    api.append("one")
    assert api.search() == ["one"]
    api.append("two", chain_key=f"team/{CHAIN}")
    error = api.refused(409, "GET", f"/v1/chains/{CHAIN}")
    assert sorted(error["choices"]) == [f"default/{CHAIN}", f"team/{CHAIN}"]


def test_the_nearest_name_is_found_among_many_that_are_alike():
    names = [f"billing-{number}" for number in range(200)]
    assert nearest("Biling-137", names)[0] == "billing-137"
    assert nearest("bliling", [*names, "billing"])[0] == "billing"
    assert nearest("shipping", [*names, "shipping"]) == []
