"""Every read of a chain in the declarations, through REST and MCP, on a small and a large chain."""

import json
import time

from benchmarks.client import Connection
from benchmarks.timing import Timing
from ian_memory.catalogue import OPERATIONS
from tests.support.api import CHAIN

SMALL = 1000
SECONDS_EACH = 0.25
# Their cost is that of the whole chain, by their nature.
WHOLE_CHAIN = {"verify", "export_bundle", "memory_markdown"}


async def run(bench):
    columns = {}
    for thoughts in (SMALL, bench.large):
        with bench.filled(thoughts) as server, server.owner() as api:
            uuid = api.get("/v1/thoughts/head", chain_key=CHAIN)["uuid"]
            connection = await Connection.open(server.url, server.owner_key)
            for interface in (_rest, _mcp):
                columns[f"{interface.__name__[1:].upper()} {thoughts:,}"] = {
                    name: await _p50(connection, interface, operation, arguments)
                    for name, operation, arguments in _cases(bench.corpus, uuid)
                }
            connection.close()
    print(f"\n| {'Reads, p50 in ms':<28} |", *(f"{title:>12} |" for title in columns))
    print(f"|{'-' * 30}|{('-' * 13 + ':|') * len(columns)}")
    slowest = list(columns.values())[2]
    for name in sorted(filter(slowest.get, slowest), key=slowest.get, reverse=True):
        cells = (f"{each[name]:.1f}" if each[name] else "" for each in columns.values())
        print(f"| {name:<28} |", *(f"{cell:>12} |" for cell in cells))
    print("\nNot timed, for want of data:", ", ".join(n for n in slowest if not slowest[n]))


def _cases(corpus, uuid):
    for operation in OPERATIONS:
        fields = operation.input.model_fields
        is_a_read = operation.reads_only and "chain_key" in fields
        if not is_a_read or operation.name in WHOLE_CHAIN or "{project_uuid}" in operation.path:
            continue

        def arguments(operation=operation, fields=fields):
            varied = {"uuid": uuid, "seeds": [uuid], "agent_id": "agent-1", "at": "0m"}
            varied |= dict.fromkeys(("query", "context"), corpus.query())
            wanted = [n for n in varied if n in operation.example or _is_required(fields, n)]
            return {"chain_key": CHAIN, **operation.example, **{n: varied[n] for n in wanted}}

        yield operation.name, operation, arguments
        if operation.name == "search":
            by_words = {"chain_key": CHAIN, "rank_by": "relevance", "limit": 10}
            yield "search by words", operation, lambda by=by_words: {**by, "text": corpus.query()}


def _is_required(fields, name):
    return name in fields and fields[name].is_required()


def _rest(operation, arguments):
    rest = {name: each for name, each in arguments.items() if f"{{{name}}}" not in operation.path}
    return operation.method, operation.path.format(**arguments), rest


def _mcp(operation, arguments):
    params = {"name": operation.tool, "arguments": arguments}
    return "POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


async def _p50(connection, interface, operation, arguments):
    """None where the operation is refused, or has no tool."""
    if interface is _mcp and not operation.tool:
        return None
    try:
        reply = await connection.send(connection.encode(*interface(operation, arguments())))
    except RuntimeError:
        return None
    if interface is _mcp and json.loads(reply)["result"].get("isError"):
        return None
    latencies = []
    while sum(latencies) < SECONDS_EACH or len(latencies) < 5:
        request = connection.encode(*interface(operation, arguments()))
        sent = time.perf_counter()
        await connection.send(request)
        latencies.append(time.perf_counter() - sent)
    return Timing.of(latencies, sum(latencies)).p50_ms
