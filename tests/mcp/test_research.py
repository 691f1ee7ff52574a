import json

from tests.support.api import CHAIN
from tests.support.oauth import query_of


async def call(tools, name, **arguments):
    result = await tools.client.call_tool(name, arguments)
    answer = json.loads(result.content[0].text)
    assert result.structured_content == (None if result.is_error else answer)
    return answer


async def test_chatgpt_searches_every_chain_in_reach_and_fetches_a_result(api):
    async with api.mcp(profile="chatgpt") as tools:
        assert [t.name for t in (await tools.client.list_tools()).tools] == ["search", "fetch"]
        assert await call(tools, "search", query="Postgres") == {"results": []}
        ours = api.append("We chose Postgres\nfor billing")["uuid"]
        theirs = api.append("They dropped Postgres", chain_key="other")["uuid"]
        results = {r["id"]: r for r in (await call(tools, "search", query="Postgres"))["results"]}
        assert results.keys() == {ours, theirs} and results[ours].keys() == {"id", "title", "url"}
        assert results[ours]["title"].startswith("We chose Postgres for billing")
        fetched = await call(tools, "fetch", id=ours)
        assert fetched == {**results[ours], "text": "We chose Postgres\nfor billing"}
        assert (await call(tools, "fetch", id="nonsense"))["field"] == "id"
        thought = {"chain_key": CHAIN, "agent_id": "a", "content": "no"}
        assert (await tools.refused("append", **thought))["error"] == "out_of_scope"


async def test_a_long_thought_is_cut_and_keeps_its_shape(api):
    uuid = api.append("word " * 20_000)["uuid"]
    async with api.mcp(profile="chatgpt") as tools:
        fetched = await call(tools, "fetch", id=uuid)
    assert fetched["id"] == uuid and fetched["text"].endswith("[cut]") and fetched["truncated"]


async def test_other_profiles_have_no_search_or_fetch(api):
    async with api.mcp() as tools:
        assert not {"search", "fetch"} & {t.name for t in (await tools.client.list_tools()).tools}
        assert (await call(tools, "search", query="x"))["error"] == "unknown_tool"


async def test_a_chatgpt_connector_comes_with_the_profile(api):
    uuid = api.append("We chose Postgres")["uuid"]
    connector = {"connector_key": "gpt", "connector_type": "chatgpt", "default_chain_key": CHAIN}
    made = api.post("/v1/connectors", **connector)
    async with api.using(made["api_key"]).mcp(**query_of(made["mcp_url"])) as tools:
        assert (await call(tools, "search", query="Postgres"))["results"][0]["id"] == uuid
