from hashlib import sha256

import pytest
import redis

MARKER = "zanzibarquokka"


async def test_no_file_log_line_or_kafka_segment_holds_what_was_saved(server, api):
    content = f"The {MARKER} is secret"
    named = dict.fromkeys(["chain_key", "agent_id", "agent_name", "session_id"], MARKER)
    saved = api.append(content, **named, tags=[MARKER], concepts=[MARKER], idempotency_key=MARKER)
    api.append_all(*(f"{n} {MARKER} " * 5000 for n in range(10)), chain_key=MARKER)
    api.patch(f"/v1/chains/{MARKER}", description=MARKER)
    api.post("/auth/api-keys", name=MARKER)
    api.refused(422, "POST", "/v1/thoughts", content=MARKER, importance=MARKER)
    server.api().refused(401, "POST", "/auth/login", email=f"{MARKER}@x.y", password=MARKER)
    api.http.post(api.mcp_url, json={"jsonrpc": MARKER})
    async with api.mcp(chain=MARKER) as tools:
        assert (await tools.call("search", text=MARKER))["total"] == 11
    api.wait_for_workers(MARKER)
    server.sql("CHECKPOINT")

    folders = [server.folder]
    if server.mode == "cluster":
        assert MARKER not in str(redis.from_url(server.programs.redis_url).keys())
        if not server.programs.processes:
            pytest.skip("Kafka's segments are inside a container.")
        folders.append(server.programs.processes["kafka"].log.parent)
        assert any(file.stat().st_size for file in folders[1].glob("kafka/*.commands-*/*.log"))
    secrets = [MARKER, api.key, api.email, saved["content_hash"]]
    needles = [each.encode() for each in secrets] + [sha256(content.encode()).digest()]
    for file in (file for folder in folders for file in folder.rglob("*") if file.is_file()):
        data = file.read_bytes()
        assert not any(needle in data for needle in needles), file
