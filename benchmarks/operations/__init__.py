"""Every operation in the declarations, through REST and MCP, on a small and a large chain."""

import json
import re
import statistics
import time

from benchmarks.client import Connection
from benchmarks.operations.needs import NEEDS, SEEDS, VARIANTS
from benchmarks.operations.stage import Stage, over_mcp, over_rest
from benchmarks.timing import SMALL, table
from ian_memory.catalogue import BY_NAME, OPERATIONS
from tests.support.receiver import Receiver
from tests.support.scripted_llm import ScriptedLlm

SAMPLES = 5
SECONDS_EACH = 1
# Their cost is that of the whole chain, by their nature, so each is sent once. They go last, in
# this order, since some leave the workers busy.
WHOLE_CHAIN = [
    "verify",
    "export_bundle",
    "memory_markdown",
    "consolidate",
    "forget_edges",
    "rebuild_graph",
    "fork_chain",
    "delete_chain",
]


async def run(bench):
    columns, failures = {}, set()
    for thoughts in sorted({SMALL, bench.large}):
        rest, mcp = columns[f"REST {thoughts:,}"], columns[f"MCP {thoughts:,}"] = {}, {}
        with Receiver() as receiver, ScriptedLlm() as llm:
            settings = {"registration": "open", "webhook_allow": "127.0.0.1/32", "llm_url": llm.url}
            with bench.filled_copy(thoughts, **settings) as server, server.owner() as api:
                stage = Stage(server, api, bench.corpus, receiver.url, llm, NEEDS)
                for name in SEEDS:
                    stage.do(name)
                api.wait_for_workers()
                for title, operation, more in _cases(bench.options.only):
                    try:
                        rest[title] = await _p50(stage, over_rest, operation, more)
                        if operation.tool:
                            mcp[title] = await _p50(stage, over_mcp, operation, more)
                    except (RuntimeError, AssertionError) as error:
                        failures.add(title)
                        print(f"{title} failed at {thoughts:,}: {error!s:.300}")
    titles = sorted(rest, key=rest.get, reverse=True)
    rows = {title: [column.get(title) for column in columns.values()] for title in titles}
    table("Operations, p50 in ms", columns, rows)
    print("\nA scripted language model answers at once.")
    timed = len(rest.keys() & BY_NAME.keys() - failures)
    print(f"{timed} of the {len(OPERATIONS)} operations were timed.")
    if failures:
        print("Not timed:", ", ".join(sorted(failures)))


def _cases(only):
    """Reads come first, while the chain is as it was filled."""
    others = [each for each in OPERATIONS if each.name not in WHOLE_CHAIN]
    others.sort(key=lambda each: (not each.reads_only, each.destructive))
    for operation in [*others, *map(BY_NAME.get, WHOLE_CHAIN)]:
        if not re.search(only, operation.name):
            continue
        yield operation.name, operation, lambda stage: {}
        for title, more in VARIANTS.get(operation.name, {}).items():
            yield f"{operation.name}, {title}", operation, more


async def _p50(stage, interface, operation, more):
    """The first request may load a view, so it counts only where it is the only one."""
    latencies = []
    for _ in range(1 if operation.name in WHOLE_CHAIN else 1 + SAMPLES):
        key, arguments = stage.request(operation)
        connection = await Connection.open(stage.server.url, key)
        await connection.call("GET", "/healthz")
        request = connection.encode(*interface(operation, arguments | more(stage)))
        sent = time.perf_counter()
        try:
            reply = await connection.send(request)
        finally:
            connection.close()
        latencies.append(time.perf_counter() - sent)
        if interface is over_mcp and _failed(json.loads(reply)):
            raise RuntimeError(f"MCP: {reply.decode()}")
        if sum(latencies[1:]) > SECONDS_EACH:
            break
    return 1000 * statistics.median(latencies[1:] or latencies)


def _failed(message):
    return "error" in message or message["result"].get("isError")
