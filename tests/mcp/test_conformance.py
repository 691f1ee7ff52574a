"""The MCP project's own conformance suite, as far as it applies to a server of tools."""

import asyncio
import json
from contextlib import asynccontextmanager, closing, suppress
from urllib.parse import urlsplit

import pytest

from tests.support.processes import ROOT, missing

NODE = ROOT / ".tools/node/bin/node"
SUITE = ROOT / ".tools/conformance/node_modules/.bin/conformance"
OLD, NEW = "2025-11-25", "2026-07-28"
SCENARIOS = [
    ("server-initialize", OLD),
    ("ping", OLD),
    ("tools-list", OLD),
    ("dns-rebinding-protection", OLD),
    ("tools-list", NEW),
    ("dns-rebinding-protection", NEW),
    ("http-header-validation", NEW),
    ("server-stateless", NEW),
    ("caching", NEW),
]
NOT_APPLICABLE = {
    # These call a diagnostic tool that only the suite's reference server has.
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    # These ask for prompts and resources, which this server does not declare.
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
}


@asynccontextmanager
async def signed_in(server):
    """A relay that adds the key: the suite cannot set a header, and sometimes drops the query."""
    line_end = b" /mcp HTTP/1.1\r\n"
    with_key = line_end + f"Authorization: Bearer {server.owner_key}\r\n".encode()

    async def pipe(reader, writer):
        with closing(writer), suppress(ConnectionError):
            while data := await reader.read(2**16):
                writer.write(data.replace(line_end, with_key))

    async def relay(from_suite, to_suite):
        port = urlsplit(server.mcp_url).port
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pipe(from_suite, to_server), pipe(from_server, to_suite))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as listener:
        yield f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/mcp"


@pytest.mark.parametrize(("scenario", "revision"), SCENARIOS)
async def test_the_gateway_conforms(shared_embedded, tmp_path, scenario, revision):
    if not (NODE.exists() and SUITE.exists()):
        missing("The MCP conformance suite is not installed. Run .ci/install-conformance.")
    async with signed_in(shared_embedded) as url:
        options = ["--url", url, "--scenario", scenario, "--spec-version", revision, "-o", tmp_path]
        suite = await asyncio.create_subprocess_exec(NODE, SUITE, "server", *options)
        await suite.wait()
    (report,) = tmp_path.rglob("checks.json")
    checks = [each for each in json.loads(report.read_text()) if each["id"] not in NOT_APPLICABLE]
    assert not [each for each in checks if each["status"] in ("FAILURE", "WARNING")]
    assert any(each["status"] == "SUCCESS" for each in checks)
