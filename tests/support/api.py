"""A client that asserts on the way: `post` expects success, and `refused` expects an error."""

import json
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import httpx
from mcp import Client

from tests.support.processes import eventually

CHAIN = "project"


class Api:
    def __init__(self, url, mcp_url, key):
        self.url, self.mcp_url, self.key = url, mcp_url, key
        headers = {"authorization": f"Bearer {key}"} if key else {}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=120, verify=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()

    def using(self, key):
        return Api(self.url, self.mcp_url, key)

    def send(self, method, path, /, **arguments):
        if method in ("GET", "DELETE"):
            return self.http.request(method, path, params=arguments or None)
        return self.http.request(method, path, content=json.dumps(arguments))

    def ok(self, method, path, /, **arguments):
        response = self.send(method, path, **arguments)
        assert response.is_success, response.text
        return response.json() if "json" in response.headers["content-type"] else response.text

    def get(self, path, /, **arguments):
        return self.ok("GET", path, **arguments)

    def post(self, path, /, **arguments):
        return self.ok("POST", path, **arguments)

    def patch(self, path, /, **arguments):
        return self.ok("PATCH", path, **arguments)

    def delete(self, path, /, **arguments):
        return self.ok("DELETE", path, **arguments)

    def refused(self, status, method, path, /, **arguments):
        return error_of(self.send(method, path, **arguments), status)

    def append(self, content, **fields):
        defaults = {"chain_key": CHAIN, "agent_id": "tester"}
        return self.post("/v1/thoughts", content=content, **defaults | fields)

    def append_all(self, *thoughts, chain_key=CHAIN):
        """Each is a content, or a dictionary of fields."""
        fields = [{"content": each} if isinstance(each, str) else each for each in thoughts]
        batch = {"chain_key": chain_key, "agent_id": "tester", "thoughts": fields}
        return self.post("/v1/thoughts/batch", **batch)["results"]

    def supersede(self, uuid, content, **fields):
        fields = {"agent_id": "tester"} | fields
        return self.post("/v1/thoughts/supersede", supersedes=uuid, content=content, **fields)

    def search(self, **fields):
        """The contents found."""
        return contents(self.post("/v1/thoughts/search", **{"chain_key": CHAIN} | fields))

    def everything(self, chain_key=CHAIN):
        """Every thought, oldest first."""
        thoughts, anchor = [], "genesis"
        while anchor:
            walk = {"anchor": anchor, "direction": "forward", "chunk_size": 100}
            chunk = self.post("/v1/thoughts/traverse", chain_key=chain_key, **walk)
            thoughts += chunk["thoughts"]
            anchor = chunk["next_cursor"]
        return thoughts

    def verify(self, chain_key=CHAIN):
        return self.get("/v1/integrity/verify", chain_key=chain_key)

    def wait_for_workers(self, chain_key=CHAIN, *names):
        """Until the named workers, or all of them, have caught up with the log."""

        def caught_up():
            lag = self.get(f"/v1/chains/{chain_key}/status")["lag"]
            return not any(lag[name] for name in names or lag)

        eventually(caught_up)

    @asynccontextmanager
    async def mcp(self, mode="auto", **query):
        """The official MCP client."""
        async with Client(
            f"{self.mcp_url}?{urlencode({'key': self.key, **query})}", mode=mode
        ) as c:
            yield Tools(c)


class Tools:
    def __init__(self, client):
        self.client = client

    async def text(self, tool, /, is_error=False, **arguments):
        result = await self.client.call_tool(f"ianagents_{tool}", arguments)
        assert result.is_error == is_error, result.content[0].text
        return result.content[0].text

    async def call(self, tool, /, **arguments):
        return json.loads(await self.text(tool, **arguments))

    async def refused(self, tool, /, **arguments):
        return json.loads(await self.text(tool, is_error=True, **arguments))


def contents(page):
    return [thought["content"] for thought in page["thoughts"]]


def error_of(response, status):
    assert response.status_code == status, response.text
    error = response.json()
    assert error["status"] == status and error["error"] and error["message"]
    return error
