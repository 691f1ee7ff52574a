"""What the official MCP client can do, and only that."""

from urllib.parse import urlsplit

from tests.support.api import CHAIN, contents
from tests.support.oauth import App, mcp_status, official_client
from tests.support.teams import guest


async def test_the_official_client_connects_refreshes_and_reaches_one_chain(api):
    api.append("ours")
    other = api.append("theirs", chain_key="other")["uuid"]
    async with official_client(api, "?profile=core") as tools:
        saved = await tools.call("append", content="saved by the app")
        first = tools.auth.current_tokens
        tools.auth.token_expiry_time = 1
        assert contents(await tools.call("search")) == ["saved by the app", "ours"]
        assert tools.auth.current_tokens.refresh_token != first.refresh_token

        assert [c["chain_key"] for c in (await tools.call("list_chains"))["chains"]] == [CHAIN]
        assert (await tools.refused("search", chain_key="other"))["status"] == 404
        assert (await tools.refused("get_thought", uuid=other))["status"] == 404
        assert (await tools.refused("append", chain_key="new", content="x"))["status"] == 404
        creation = {"tool": "create_chain", "arguments": {"chain_key": "new"}}
        assert (await tools.refused("run", **creation))["error"] == "insufficient_reach"
    assert api.get(f"/v1/thoughts/{saved['uuid']}")["agent_id"] == "Notes"


async def test_a_viewer_cannot_write_and_chatgpt_searches_only_its_chain(api):
    ours = api.append("We chose Postgres")["uuid"]
    api.append("They chose Postgres too", chain_key="other")
    async with official_client(api, tier="viewer") as tools:
        assert (await tools.refused("append", content="x"))["error"] == "insufficient_tier"
    async with official_client(api, "?profile=chatgpt", tier="viewer") as tools:
        found = await tools.client.call_tool("search", {"query": "Postgres"})
    assert [each["id"] for each in found.structured_content["results"]] == [ours]


async def test_a_401_leads_to_metadata_that_names_the_public_url(new_server):
    public = "https://memory.example"
    metadata = f"{public}/.well-known/oauth-protected-resource/mcp?profile=core"
    with new_server(public_url=public) as server, server.owner() as api:
        refused = server.api().http.post(f"{api.mcp_url}?profile=core&key=iak_wrong", json={})
        assert refused.status_code == 401
        assert refused.headers["www-authenticate"].endswith(f'resource_metadata="{metadata}"')
        described = api.get(urlsplit(metadata).path, profile="core")
        assert described["resource"] == f"{public}/mcp?profile=core"
        assert described["authorization_servers"] == [public]
        assert api.get("/.well-known/oauth-authorization-server")["issuer"] == public
        async with official_client(api, other_chain="first") as tools:
            assert (await tools.call("append", content="hello"))["chain_key"] == "first"


def test_a_token_works_only_in_the_header_of_the_mcp_endpoint(api):
    api.append("ours")
    tokens = App(api).connect()
    access, refresh = tokens["access_token"], tokens["refresh_token"]
    assert mcp_status(api, access) == 200
    api.using(access).refused(401, "GET", "/v1/chains")
    assert api.using(None).http.post(f"{api.mcp_url}?key={access}", json={}).status_code == 401
    for wrong in (refresh, refresh.replace("iar_", "iao_", 1), access[:-8], "iao_"):
        assert mcp_status(api, wrong) == 401


def test_a_grant_is_listed_and_revoked_as_a_key_and_is_not_the_chains_own(api):
    api.append("ours")
    app = App(api)
    tokens = app.connect(tier="viewer")
    key = api.get("/auth/api-keys")["api_keys"][-1]
    assert (key["name"], key["type"], key["tier"]) == ("OAuth: Notes", "chain", "viewer")
    assert not api.get(f"/v1/chains/{CHAIN}/key")["has_key"]
    api.post(f"/v1/chains/{CHAIN}/key/regenerate")
    assert mcp_status(api, tokens["access_token"]) == 200
    api.delete(f"/auth/api-keys/{key['id']}")
    assert mcp_status(api, tokens["access_token"]) == 401
    assert app.refresh(tokens).json()["error"] == "invalid_grant"


def test_a_grant_ends_with_its_makers_membership(api):
    api.append("ours")
    member = guest(api)
    tokens = App(member).connect()
    assert mcp_status(api, tokens["access_token"]) == 200
    api.delete(f"/v1/workspaces/default/members/{member.user['id']}")
    assert mcp_status(api, tokens["access_token"]) == 401
