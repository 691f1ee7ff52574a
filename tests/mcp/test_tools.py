import json
import re

import httpx
import pytest

from ian_mcp_gateway.bounds import MAX_OUTPUT_BYTES
from tests.support.api import CHAIN, contents, error_of


@pytest.mark.parametrize("revision", ["auto", "legacy"])
async def test_an_agent_saves_finds_and_verifies(api, revision):
    async with api.mcp(revision, chain=CHAIN, agent="claude") as tools:
        saved = await tools.call("append", content="Using Slim Framework 4")
        found = await tools.call("search", text="frameworks")
        assert (await tools.call("verify_integrity"))["verified"]
        assert "(claude) Using Slim" in await tools.text("recent_context")
    assert found["thoughts"][0]["uuid"] == saved["uuid"]
    assert api.search() == ["Using Slim Framework 4"]


def schemas_within(schema):
    yield schema
    for child in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from schemas_within(child)


async def test_tools_are_annotated_and_their_schemas_suit_strict_clients(api):
    async with api.mcp() as tools:
        listed = (await tools.client.list_tools()).tools
    assert len(listed) <= 128
    assert [tool.name for tool in listed[:2]] == ["ianagents_info", "ianagents_run"]
    for tool in listed:
        assert tool.description and tool.annotations.open_world_hint is not None
        for schema in schemas_within(tool.input_schema):
            assert not {"$ref", "anyOf", "oneOf", "allOf"} & schema.keys(), tool.name
            assert isinstance(schema["type"], str)
            assert schema["type"] != "array" or "items" in schema


async def test_run_reaches_what_info_lists(api):
    async with api.mcp() as tools:
        assert "ianagents_create_chain" in (await tools.call("info"))["tools"]["chains"]
        described = await tools.call("run", tool="create_chain", describe=True)
        await tools.call("run", tool="ianagents_create_chain", arguments='{"chain_key": "made"}')
        unknown = await tools.refused("run", tool="craete_chain")
    assert described["inputSchema"]["required"] == ["chain_key"]
    assert api.get("/v1/chains/made")["thought_count"] == 0
    assert "ianagents_create_chain" in unknown["message"]


async def test_arguments_sent_as_strings_are_understood(api):
    loose = {"tags": '["a","b"]', "importance": "0.8", "content": '["x"]', "thought_type": None}
    async with api.mcp(chain=CHAIN, agent="a") as tools:
        thought = await tools.call(
            "get_thought", uuid=(await tools.call("append", **loose))["uuid"]
        )
    assert (thought["tags"], thought["importance"], thought["content"]) == (
        ["a", "b"],
        0.8,
        '["x"]',
    )


async def test_a_filter_means_the_same_as_in_rest_and_a_misspelt_one_is_an_error(api):
    api.append_all({"content": "one", "tags": ["x"]}, "two")
    async with api.mcp(chain=CHAIN) as tools:
        assert contents(await tools.call("search", tags_any=["x"])) == api.search(tags_any=["x"])
        error = await tools.refused("search", tag_any=["x"])
    assert error == api.refused(422, "POST", "/v1/thoughts/search", chain_key=CHAIN, tag_any=["x"])


async def test_a_long_export_is_bounded_and_continues_from_its_cursor(api):
    for start in range(0, 5000, 1000):
        api.append_all(*(f"note{n}" for n in range(start, start + 1000)))
    async with api.mcp(chain=CHAIN) as tools:
        first = await tools.text("memory_markdown")
        cursor = re.search(r'Cut here.*"cursor": "(.+)"', first)[1]
        second = await tools.text("memory_markdown", cursor=cursor)
    assert len(first) < MAX_OUTPUT_BYTES + 200
    notes = re.findall(r"> note(\d+)", first + second)
    assert notes == [str(n) for n in range(len(notes))]


async def test_long_results_are_bounded_and_say_how_to_go_on(api):
    saved = api.append_all(*(f"n{n} " + "word " * 2000 for n in range(20)), "big " * 50_000)
    async with api.mcp(chain=CHAIN) as tools:
        chunk = await tools.text("traverse", anchor="genesis")
        big = await tools.text("get_thought", uuid=saved[-1]["uuid"])
    assert max(len(chunk), len(big)) < MAX_OUTPUT_BYTES + 200
    page = json.loads(chunk)
    assert page["has_more"] and page["next_cursor"] == page["thoughts"][-1]["uuid"]
    assert json.loads(big)["truncated"]


async def test_a_thought_too_long_for_one_reply_is_read_in_parts(api):
    content = "größe 花 " * 12_000
    uuid = api.append(content)["uuid"]
    async with api.mcp(chain=CHAIN, agent="a") as tools:
        note = (await tools.call("get_thought", uuid=uuid))["truncated"]
        whole, offset = "", re.search(r'"output_offset": (\d+)', note)
        while offset:
            text = await tools.text("get_thought", uuid=uuid, output_offset=int(offset[1]))
            part, _, note = text.partition("\n[Cut here.")
            assert len(part.encode()) <= MAX_OUTPUT_BYTES
            whole, offset = whole + part, re.search(r'"output_offset": (\d+)', note)
        refusal = await tools.refused("append", content="again", output_offset=0)
    assert json.loads(whole)["content"] == content
    assert refusal["field"] == "output_offset"


def call_bare(api, tool, arguments):
    params = {"name": f"ianagents_{tool}", "arguments": arguments}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    response = api.http.post(
        api.mcp_url, content=body, headers={"content-type": "application/json"}
    )
    return json.loads(response.json()["result"]["content"][0]["text"]), response.headers


@pytest.mark.parametrize("through_run", [False, True])
def test_a_lone_surrogate_is_refused_by_field_and_other_odd_text_is_kept(api, through_run):
    def append(**fields):
        arguments = {"chain_key": CHAIN, "agent_id": "a", "content": "text"} | fields
        if through_run:
            return call_bare(api, "run", {"tool": "append", "arguments": arguments})[0]
        return call_bare(api, "append", arguments)[0]

    for field in ("content", "agent_id", "chain_key"):
        assert append(**{field: "\ud83d"})["field"] == field
    assert append(tags=["\ud83d"])["field"] == "tags.0"
    assert append(**{"\ud83d": 1})["status"] == 422
    assert append(chain_key="a\0b")["field"] == "chain_key"
    append(content="a\0b 😀")
    assert api.search() == ["a\0b 😀"] and api.verify()["verified"]


def test_a_rate_limit_is_an_error_that_says_how_long_to_wait(new_server):
    with new_server(rate_limit=2) as server, server.owner() as api:
        replies = [call_bare(api, "list_chains", {}) for _ in range(5)]
    error, headers = next(reply for reply in replies if "error" in reply[0])
    assert (error["error"], headers["x-ratelimit-remaining"]) == ("rate_limited", "0")
    assert error["retry_after"] >= 1


def test_a_bare_call_works_with_a_session_that_the_server_never_issued(api):
    arguments = {"chain_key": CHAIN, "agent_id": "a", "content": "bare"}
    params = {"name": "ianagents_append", "arguments": arguments}
    body = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params}
    response = api.http.post(api.mcp_url, json=body, headers={"mcp-session-id": "old"})
    assert not response.json()["result"].get("isError")
    assert api.search() == ["bare"]


def test_mcp_needs_a_key_and_a_known_origin(api):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    error_of(httpx.post(api.mcp_url, json=body), 401)
    for origin in ("http://evil.example", "http://["):
        error_of(api.http.post(api.mcp_url, json=body, headers={"origin": origin}), 403)
