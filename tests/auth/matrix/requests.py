"""Builds a request for any operation, sends it by any route, and says what it met."""

import json
import re
from functools import cache

from ian_memory.simple.actions import ACTIONS
from tests.auth.matrix.oracle import ALLOWED, FORBIDDEN, HIDDEN, UNKNOWN_KEY

_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")
_NAME_A_CHAIN = {"chain_key", "chain_keys", "source_chain_key", "project_uuid"}
_ACCESS_ERRORS = re.compile(
    "insufficient_reach|insufficient_tier|chain_read_only|admin_mode_required"
    "|out_of_scope|operator_only"
)
_OUT_OF_REACH = re.compile(
    r"(No chain named \S+|No such (workspace|connector)|the UUID \S+) is within this key's reach"
)
_MCP_HEADERS = {
    "accept": "application/json, text/event-stream",
    "mcp-protocol-version": "2025-11-25",
}


@cache
def _fields(operation):
    """By the name that a request uses."""
    return {
        str(getattr(field.validation_alias, "choices", [field.validation_alias or name])[0]): field
        for name, field in operation.input.model_fields.items()
    }


def locators(operation, place):
    """The arguments that aim an operation at a place. A thought's UUID goes without its chain."""
    fields = _fields(operation)
    first, second = place.thoughts
    thoughts = {"uuid": first, "uuids": [first], "supersedes": first, "seeds": [first]}
    thoughts |= {"from": first, "to": second}
    found = {
        name: value
        for name, value in thoughts.items()
        if name in fields and fields[name].is_required() and name not in operation.example
    }
    places = {
        "source_chain_key": place.chain_key,
        "default_chain_key": place.chain_key,
        "customer_uuid": place.customer_uuid,
        "project_uuid": place.project_uuid,
        "workspace_id": place.workspace_id,
        "connector_key": place.name,
    }
    if "{workspace_key}" in operation.path:
        places["workspace_key"] = str(place.workspace_id)
    if "chain_key" in fields and "{project_uuid}" not in operation.path:
        if fields["chain_key"].is_required() or not found:
            places["chain_key"] = place.chain_key
    else:
        places["chain_keys"] = [place.chain_key]
    return found | {name: value for name, value in places.items() if name in fields}


def arguments_for(operation, world, place, receiver_url):
    harmless = {
        "access_mode": world.mode,
        "target_chain_key": f"{world.places['own'].chain_key}-fork",
        "url": receiver_url,
    }
    fields = operation.input.model_fields
    given = {name: value for name, value in harmless.items() if name in fields}
    return {**operation.example, **given, **locators(operation, place)}


@cache
def routes_to(operation):
    routes = {"REST": _rest}
    if operation.tool:
        routes |= {"MCP": _mcp, "ianagents_run": _run}
    for action in ACTIONS.values():
        if action.tool == operation.tool:
            routes[f"/memo {action.name}"] = _memo(action)
    return routes


def outcome(status, text, arguments):
    """Other refusals, such as a missing skill, come after access was granted."""
    if status == 401:
        return UNKNOWN_KEY
    if status == 403 and (_ACCESS_ERRORS.search(text) or not text.startswith("{")):
        return FORBIDDEN
    if status == 404 and _OUT_OF_REACH.search(text):
        named = set(_UUID.findall(text)) - {arguments.get("project_uuid")}
        if not (named and _NAME_A_CHAIN & arguments.keys()):
            return HIDDEN
    if status in (400, 405, 429, 500, 504) or "validation_error" in text[:40]:
        return f"{status} {text[:200]}"
    return ALLOWED


async def _rest(http, key, operation, arguments):
    path = operation.path.format(**arguments)
    rest = {name: each for name, each in arguments.items() if f"{{{name}}}" not in operation.path}
    if operation.method in ("GET", "DELETE"):
        carried = {"params": {name: _as_text(each) for name, each in rest.items()}}
    else:
        carried = {"json": rest}
    headers = {"authorization": f"Bearer {key}"}
    async with http.request(operation.method, path, headers=headers, **carried) as response:
        return response.status, await response.text()


def _as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


async def _mcp(http, key, operation, arguments):
    return await _call_tool(http, key, operation.tool, arguments)


async def _run(http, key, operation, arguments):
    run = {"tool": operation.tool, "arguments": arguments}
    return await _call_tool(http, key, "ianagents_run", run)


async def _call_tool(http, key, tool, arguments):
    params = {"name": tool, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {"authorization": f"Bearer {key}", **_MCP_HEADERS}
    async with http.post("/mcp", json=message, headers=headers) as response:
        if response.status != 200:
            return response.status, await response.text()
        result = (await response.json())["result"]
    text = result["content"][0]["text"]
    return json.loads(text)["status"] if result.get("isError") else 200, text


def _memo(action):
    async def send(http, key, operation, arguments):
        given = {"text": "sky", **arguments}
        link = {name: str(given[field]) for name, field in action.takes.items() if field in given}
        async with http.get("/memo", params={"k": key, "a": action.name, **link}) as response:
            return response.status, await response.text()

    return send
