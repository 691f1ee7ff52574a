"""MCP over standard input and output, relayed to the server's /mcp.

The server keeps no sessions and answers in plain JSON, so each message is one request. The MCP
library would do this too, but takes longer to import than some clients wait.
"""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

from ian_cli.credentials import Credentials

_VERSION = "io.modelcontextprotocol/protocolVersion"
_PARSE_ERROR, _INTERNAL_ERROR = -32700, -32603
_AT_ONCE = 8


def relay(credentials: Credentials, query: dict[str, str]) -> None:
    """Until standard input ends. A server that is down fails each request, and not the bridge."""
    with credentials.client() as client, ThreadPoolExecutor(_AT_ONCE) as pool:
        bridge = _Bridge(client.http, f"{client.url}/mcp", credentials.api_key, query)
        for line in sys.stdin.buffer:
            if line.strip():
                pool.submit(bridge.pass_on, line)


class _Bridge:
    def __init__(self, http: httpx.Client, url: str, key: str, query: dict[str, str]) -> None:
        self._http, self._url, self._query = http, url, query
        self._headers = {
            "authorization": f"Bearer {key}",
            "accept": "application/json, text/event-stream",
            "content-type": "application/json",
        }
        self._writing = threading.Lock()

    def pass_on(self, line: bytes) -> None:
        try:
            message = json.loads(line)
            headers = self._headers | _mirrored(message)
        except (ValueError, AttributeError):
            self._write({"id": None, **_error(_PARSE_ERROR, "This is not a JSON-RPC message.")})
            return
        reply = self._ask(line, headers)
        if "id" in message and "method" in message:
            if message["method"] == "initialize" and "result" in reply:
                self._headers["mcp-protocol-version"] = reply["result"]["protocolVersion"]
            self._write(reply | {"id": message["id"]})

    def _ask(self, line: bytes, headers: dict[str, str]) -> dict[str, Any]:
        try:
            response = self._http.post(self._url, params=self._query, content=line, headers=headers)
            reply: dict[str, Any] = response.json()
            return reply if "jsonrpc" in reply else _error(_INTERNAL_ERROR, reply["message"])
        except httpx.HTTPError as error:
            return _error(_INTERNAL_ERROR, f"No reply from {self._url}: {error}")
        except (ValueError, TypeError, KeyError):
            return _error(_INTERNAL_ERROR, f"{self._url} gave no MCP reply.")

    def _write(self, reply: dict[str, Any]) -> None:
        with self._writing:
            print(json.dumps({"jsonrpc": "2.0", **reply}), flush=True)


def _mirrored(message: Any) -> dict[str, str]:
    """From revision 2026-07-28, HTTP repeats these parts of a message in its headers."""
    params = message.get("params") or {}
    version = (params.get("_meta") or {}).get(_VERSION)
    parts = {
        "mcp-protocol-version": version,
        "mcp-method": message.get("method"),
        "mcp-name": params.get("name"),
    }
    return {name: str(part) for name, part in parts.items() if version and part}


def _error(code: int, message: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}
