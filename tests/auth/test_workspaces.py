from tests.support.api import CHAIN
from tests.support.teams import guest, join

PRODUCTION = "/v1/workspaces/production"


def create_production(api):
    fields = {"display_name": "Production", "description": "Live environment"}
    return api.post("/v1/workspaces", workspace_key="production", **fields)


def test_workspaces_are_listed_with_their_counts(api):
    api.append("hello")
    assert create_production(api)["description"] == "Live environment"
    api.refused(409, "POST", "/v1/workspaces", workspace_key="production")
    for bad in ("12", "a/b", ""):
        api.refused(422, "POST", "/v1/workspaces", workspace_key=bad)

    api.patch(PRODUCTION, display_name="Live")
    fields = ("workspace_key", "display_name", "chain_count", "connector_count")
    listed = [[each[name] for name in fields] for each in api.get("/v1/workspaces")["workspaces"]]
    assert listed == [["default", "Default", 1, 0], ["production", "Live", 0, 0]]


def test_a_workspace_key_follows_a_chain_in_and_out(api):
    api.append("hello")
    create_production(api)
    generated = api.post(f"{PRODUCTION}/generate-key")
    assert (generated["type"], generated["warning"]) == ("workspace", "Shown once only")
    narrow = api.using(generated["api_key"])
    narrow.refused(404, "GET", f"/v1/chains/{CHAIN}")
    narrow.refused(404, "POST", f"{PRODUCTION}/assign-chain", chain_key=CHAIN)

    assert api.post(f"{PRODUCTION}/assign-chain", chain_key=CHAIN)["workspace_key"] == "production"
    assert narrow.search() == ["hello"] and narrow.verify()["verified"]
    narrow.refused(404, "POST", "/v1/workspaces/default/assign-chain", chain_key=CHAIN)

    api.post("/v1/workspaces/default/assign-chain", chain_key=CHAIN)
    narrow.refused(404, "GET", f"/v1/chains/{CHAIN}")


def test_one_name_in_two_workspaces_must_be_qualified(api):
    create_production(api)
    api.append("in default")
    api.append("in production", chain_key=f"production/{CHAIN}")

    choices = api.refused(409, "GET", f"/v1/chains/{CHAIN}")["choices"]
    assert sorted(choices) == [f"default/{CHAIN}", f"production/{CHAIN}"]
    assert api.search(chain_key=f"production/{CHAIN}") == ["in production"]
    api.refused(409, "POST", f"{PRODUCTION}/assign-chain", chain_key=f"default/{CHAIN}")


def test_moving_a_chain_revokes_the_key_of_a_member_left_behind(api):
    member = guest(api)
    theirs = api.using(member.post("/v1/chains", chain_key=CHAIN)["api_key"])
    create_production(api)
    api.post(f"{PRODUCTION}/assign-chain", chain_key=CHAIN)
    join(api, member, "viewer", "production")
    theirs.refused(401, "GET", f"/v1/chains/{CHAIN}")


def test_an_admin_sees_and_revokes_every_key_within_the_workspace(api):
    theirs = api.using(guest(api).post("/v1/chains", chain_key=CHAIN)["api_key"])
    (key,) = api.get("/v1/workspaces/default/keys")["api_keys"]
    assert (key["type"], key["tier"]) == ("chain", "editor")

    account_key = api.get("/auth/api-keys")["api_keys"][0]
    api.refused(404, "DELETE", f"/v1/workspaces/default/keys/{account_key['id']}")
    api.delete(f"/v1/workspaces/default/keys/{key['id']}")
    theirs.refused(401, "GET", "/v1/chains")


def test_only_an_empty_workspace_can_be_deleted(api):
    create_production(api)
    narrow = api.using(api.post(f"{PRODUCTION}/generate-key")["api_key"])
    narrow.append("hello")
    assert api.refused(409, "DELETE", PRODUCTION)["error"] == "workspace_not_empty"
    api.refused(409, "DELETE", "/v1/workspaces/default")

    api.post("/v1/workspaces/default/assign-chain", chain_key=CHAIN)
    api.delete(PRODUCTION)
    narrow.refused(401, "GET", "/v1/chains")
    assert api.search() == ["hello"]
