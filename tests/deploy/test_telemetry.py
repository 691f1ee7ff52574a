import json

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.api import CHAIN
from tests.support.operating import with_only
from tests.support.processes import eventually, free_port


def samples(ports):
    pages = [httpx.get(f"http://127.0.0.1:{port}/metrics", verify=False).text for port in ports]
    assert not any(text in page for page in pages for text in (CHAIN, "secret", "iak_"))
    found = {}
    for family in text_string_to_metric_families("".join(pages)):
        for name, labels, value, *_ in family.samples:
            key = (name.removeprefix("ianagents_"), *labels.values())
            found[key] = found.get(key, 0) + value
    return found


async def test_metrics_and_log_lines_follow_a_write(new_server):
    server = with_only(new_server(log_format="json", log_level="debug"), "mcp-gateway")
    ports = [free_port() for _ in server.services]
    for service, port in zip(server.services.values(), ports, strict=True):
        service.env["IANAGENTS_METRICS_PORT"] = str(port)
    with server, server.owner() as api:
        note = {"chain_key": CHAIN, "agent_id": "a", "content": "secret"}
        call = {"name": "ianagents_append", "arguments": note}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        replies = [
            api.http.post("/v1/thoughts", json=note),
            api.http.post(api.mcp_url, json=message, headers={"accept": "application/json"}),
        ]
        api.refused(404, "GET", "/metrics")
        api.refused(404, "GET", "/v1/thoughts/head", chain_key="secret")

        eventually(lambda: samples(ports).get(("consumer_lag_events", "checkpoints")) == 0)
        found = samples(ports)
    assert found["operation_seconds_count", "append"] == 2
    assert found["failed_requests_total", "chain_not_found", "404"] == 1
    assert found["batch_commands_sum",] >= 2 and found["batch_seconds_sum",] > 0

    lines = [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]
    for reply, gateway in zip(replies, ("ingest-api", "mcp-gateway"), strict=True):
        its = [line for line in lines if line.get("request_id") == reply.headers["x-request-id"]]
        assert {line["logger"] for line in its} == {
            "ian_memory.dispatch",
            "ian_chain_writer.writer",
        }
        services = {gateway, "chain-writer"} if server.mode == "cluster" else {"server"}
        assert {line["service"] for line in its} == services
