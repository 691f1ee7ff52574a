from tests.support.api import CHAIN
from tests.support.teams import guest, invitation, put_on_plan


def over(limit, api, path, **arguments):
    refusal = api.refused(403, "POST", path, **arguments)
    return (refusal["error"], refusal["limit"]) == ("plan_limit", limit)


def test_a_plan_limits_thoughts(server, api):
    put_on_plan(server, api, thoughts_per_chain=2, thought_characters=10)
    where = {"chain_key": CHAIN, "agent_id": "a"}
    uuid = api.append("ten chars!")["uuid"]
    long = {"content": "eleven char", **where}
    assert over("thought_characters", api, "/v1/thoughts", **long)
    assert over("thought_characters", api, "/v1/thoughts/supersede", supersedes=uuid, **long)
    batch = [{"content": "two"}, {"content": "three"}]
    assert over("thoughts_per_chain", api, "/v1/thoughts/batch", thoughts=batch, **where)

    api.append("two")
    assert over("thoughts_per_chain", api, "/v1/thoughts", content="three", **where)
    assert api.search() == ["two", "ten chars!"]


def test_a_plan_limits_what_a_workspace_holds(server, api):
    name = put_on_plan(server, api, chains=1, connectors=1, members=2, workspaces=2)
    api.append("hello")
    api.post("/v1/connectors", connector_key="bot", default_chain_key=CHAIN)
    late = invitation(api)["token"]
    guest(api)
    assert api.post("/v1/workspaces", workspace_key="second")["plan"] == name
    api.append("elsewhere", chain_key="second/other")

    assert over("chains", api, "/v1/thoughts", chain_key="new", agent_id="a", content="x")
    assert over("chains", api, "/v1/chains/fork", source_chain_key=CHAIN, target_chain_key="new")
    assert over("chains", api, "/v1/workspaces/default/assign-chain", chain_key="other")
    assert over("connectors", api, "/v1/connectors", connector_key="b", default_chain_key=CHAIN)
    assert over("members", api, "/v1/workspaces/default/invitations", email="a@b.c")
    assert over("members", api, "/auth/invitations/register", token=late, password="long enough")
    assert over("workspaces", api, "/v1/workspaces", workspace_key="third")

    used = api.get("/v1/workspaces/default/usage")
    assert (used["plan"]["name"], used["plan"]["limits"]["chains"]) == (name, 1)
    counts = {"chains": 1, "connectors": 1, "members": 2, "thoughts": 1, "thoughts_per_chain": 1}
    assert used["usage"] == counts


def test_a_change_of_plan_holds_at_once(server, api):
    name, owner = put_on_plan(server, api, chains=0), server.owner()
    assert over("chains", api, "/v1/chains", chain_key=CHAIN)
    owner.ok("PUT", f"/v1/plans/{name}", chains=1)
    api.post("/v1/chains", chain_key=CHAIN)

    owner.delete(f"/v1/plans/{name}")
    api.post("/v1/chains", chain_key="second")
    assert name not in [plan["name"] for plan in api.get("/v1/plans")["plans"]]
    owner.refused(409, "DELETE", "/v1/plans/default")
    assert owner.get("/v1/usage", limit=1)["workspaces"][0]["owner_email"] == "owner@localhost"


def test_the_default_plan_takes_a_large_thought(api):
    assert api.append("word " * 20_000)["id"] == 1


def test_a_plan_limits_skills_but_not_their_versions(server, api):
    put_on_plan(server, api, skills_per_chain=1)
    skill = {"chain_key": CHAIN, "agent_id": "a", "name": "Deploy"}
    for content in ("Build.", "Build, then ship."):
        api.post("/v1/skills/upload", skill_id="deploy", content=content, **skill)
    assert over("skills_per_chain", api, "/v1/skills/upload", skill_id="b", content="x", **skill)
