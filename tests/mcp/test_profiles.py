import json

import pytest

from ian_memory.connectors.presets import PRESETS
from tests.support.api import CHAIN, error_of


async def names(tools):
    return [tool.name for tool in (await tools.client.list_tools()).tools]


@pytest.mark.parametrize("revision", ["auto", "legacy"])
async def test_each_connection_gets_its_own_instructions(api, revision):
    for profile in ("core", "claude_cowork"):
        async with api.mcp(revision, profile=profile) as tools:
            assert tools.client.instructions == PRESETS[profile].instructions


@pytest.mark.parametrize("profile", sorted(PRESETS.keys() - {"full", "chatgpt"}))
async def test_a_profile_shows_exactly_its_tools(api, profile):
    async with api.mcp(profile=profile) as tools:
        assert await names(tools) == list(PRESETS[profile].tools)


async def test_core_is_small_and_run_reaches_the_rest(api):
    async with api.mcp(profile="core", chain=CHAIN, agent="a") as tools:
        listed = (await tools.client.list_tools()).tools
        await tools.call("append", content="unlisted arguments still work", confidence=0.5)
        head = await tools.call("run", tool="head")
    shown = [tool.model_dump(by_alias=True, exclude_none=True) for tool in listed]
    text = PRESETS["core"].instructions + json.dumps(shown, separators=(",", ":"))
    # Tokenizers take about four bytes of such JSON at a time. Three leaves a margin.
    assert len(text.encode()) / 3 < 3000
    assert head["confidence"] == 0.5


async def test_a_profile_without_run_allows_only_what_it_shows(api):
    thought = {"chain_key": CHAIN, "agent_id": "a", "content": "no"}
    async with api.mcp(profile="read_only") as tools:
        assert (await tools.refused("append", **thought))["error"] == "out_of_scope"
        assert (await tools.refused("run", tool="append", arguments=thought))["status"] == 403


@pytest.mark.parametrize("profile", ["full", "core", "claude_cowork"])
async def test_neither_a_profile_nor_run_widens_a_connector(api, profile):
    api.append("ours")
    api.append("theirs", chain_key="other")
    connector = {"connector_key": "bot", "connector_type": "openclaw", "default_chain_key": CHAIN}
    with api.using(api.post("/v1/connectors", **connector)["api_key"]) as bot:
        async with bot.mcp(profile=profile) as tools:
            assert set(await names(tools)) <= set(PRESETS["openclaw"].tools)
            assert PRESETS["openclaw"].instructions in tools.client.instructions
            assert "ours" in await tools.text("search")
            for asked in ({"tool": "head"}, {"tool": "head", "describe": True}):
                assert (await tools.refused("run", **asked))["error"] == "out_of_scope"
            outside = {"tool": "search", "arguments": {"chain_key": "other"}}
            assert (await tools.refused("run", **outside))["status"] == 404


def test_an_unknown_profile_is_refused_with_the_known_ones(api):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    error = error_of(api.http.post(f"{api.mcp_url}?profile=cor", json=body), 422)
    assert error["field"] == "profile" and "core" in error["message"]


async def test_a_default_chain_does_not_hide_a_thought_asked_for_by_uuid(api):
    api.append("here")
    uuid = api.append("there", chain_key="other")["uuid"]
    async with api.mcp(chain=CHAIN, agent="a") as tools:
        assert (await tools.call("get_thought", uuid=uuid))["content"] == "there"
        await tools.call("supersede", supersedes=uuid, content="corrected")
    assert api.search(chain_key="other") == ["corrected"]
