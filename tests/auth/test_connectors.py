from ian_memory.catalogue import BY_TOOL
from ian_memory.connectors.presets import PRESETS
from tests.support.api import contents

EXAMPLE = {
    "connector_key": "ariana-bot",
    "connector_type": "openclaw",
    "default_chain_key": "ariana-memory",
}


def connect(api, **fields):
    return api.using(api.post("/v1/connectors", **EXAMPLE | fields)["api_key"])


def test_presets_name_real_tools(api):
    presets = {
        each["connector_type"]: each for each in api.get("/v1/connectors/presets")["presets"]
    }
    assert (len(presets["openclaw"]["tools"]), len(presets["claude_cowork"]["tools"])) == (9, 11)
    named = {tool for preset in PRESETS.values() for tool in preset.tools or ()}
    assert named - BY_TOOL.keys() == {"ianagents_run"}


def test_a_connector_comes_with_a_key_an_address_and_its_chain(api):
    workspace_id = api.get("/v1/workspaces/default")["id"]
    created = api.post("/v1/connectors", **EXAMPLE, workspace_id=workspace_id)
    assert created["mcp_url"].endswith(f"/mcp?key={created['api_key']}")
    assert created["connector"].items() >= EXAMPLE.items()
    assert api.get("/v1/connectors")["connectors"] == [created["connector"]]
    assert api.get("/v1/chains/ariana-memory")["thought_count"] == 0
    assert api.get("/v1/workspaces/default")["connector_count"] == 1


def test_a_refused_connector_leaves_nothing_behind(api):
    connect(api)
    for status, wrong in [
        (409, {"connector_key": "ariana-bot"}),
        (422, {"connector_type": "opencla"}),
        (422, {"tools": ["ianagents_apend"]}),
        (422, {"connector_key": "presets"}),
        (422, {"connector_key": "ianagents"}),
        (404, {"chain_keys": ["missing"]}),
        (404, {"workspace_id": 2**40}),
    ]:
        fields = {"connector_key": "other", "default_chain_key": "new"} | wrong
        api.refused(status, "POST", "/v1/connectors", **fields)
    assert api.get("/v1/chains")["total"] == 1


async def test_a_connector_gets_its_identity_tools_and_defaults(api):
    api.append("another's", chain_key="other")
    async with connect(api, identity="You are Ariana.").mcp("legacy") as tools:
        assert tools.client.instructions.startswith("You are Ariana.")
        listed = {tool.name for tool in (await tools.client.list_tools()).tools}
        assert listed == set(PRESETS["openclaw"].tools)

        await tools.call("append", content="Likes tea")
        assert contents(await tools.call("search")) == ["Likes tea"]
        assert (await tools.refused("search", chain_key="other"))["status"] == 404
        assert (await tools.refused("head"))["error"] == "out_of_scope"
        assert (await tools.refused("run", tool="head"))["error"] == "out_of_scope"
    assert api.everything("ariana-memory")[0]["agent_id"] == "ariana-bot"


def test_a_default_chain_does_not_hide_a_connectors_other_chains(api):
    uuid = api.append("shared", chain_key="team")["uuid"]
    connector = connect(api, chain_keys=["team"], tools=["ianagents_supersede"])
    assert connector.supersede(uuid, "corrected")["chain_key"] == "team"
    connector.refused(403, "POST", "/v1/thoughts", content="not among its tools")


def test_regenerating_or_deleting_a_connector_stops_its_key(api):
    old = connect(api)
    new = api.using(api.post("/v1/connectors/ariana-bot/regenerate-key")["api_key"])
    old.refused(401, "GET", "/v1/info")
    new.post("/v1/thoughts", content="kept")

    api.delete("/v1/connectors/ariana-bot")
    new.refused(401, "GET", "/v1/info")
    assert api.search(chain_key="ariana-memory") == ["kept"]
