"""Durable appends in both modes, beside an empty FastAPI route."""

import sys

from benchmarks.timing import heading, measure, report
from tests.support.processes import Process, free_port, is_listening

LOADS = {64: 20_000, 1: 2000}
WARM_UP = 2000


async def run(bench):
    heading("Appends")
    await _empty_route(bench)
    for mode, server in bench.servers():
        for connections, count in LOADS.items():
            await measure(server.url, server.owner_key, _appends(bench, WARM_UP), 64)
            timing = await measure(
                server.url, server.owner_key, _appends(bench, count), connections
            )
            report(f"{mode}, {connections} at a time", timing)
        batches = bench.corpus.batches("batches", 20_000)
        report(
            f"{mode}, in batches of 1,000",
            await measure(server.url, server.owner_key, batches),
            1000,
        )


def _appends(bench, count, path="/v1/thoughts"):
    return [
        ("POST", path, {"chain_key": "appends", **bench.corpus.thought()}) for _ in range(count)
    ]


async def _empty_route(bench):
    port = free_port()
    options = ["--port", str(port), "--no-access-log", "--loop", "uvloop", "--http", "httptools"]
    command = [sys.executable, "-m", "uvicorn", "benchmarks.empty_route:app", *options]
    process = Process(command, bench.new_folder() / "empty.log")
    process.launch()
    try:
        process.wait_until(lambda: is_listening(port))
        url = f"http://127.0.0.1:{port}"
        await measure(url, None, _appends(bench, WARM_UP, "/"), 64)
        for connections, count in LOADS.items():
            timing = await measure(url, None, _appends(bench, count, "/"), connections)
            report(f"empty FastAPI route, {connections} at a time", timing)
    finally:
        process.stop()
