"""Durable appends in both modes, beside an empty FastAPI route.

A shared machine's speed drifts, so the two take turns, and each figure is the median of its turns.
"""

import statistics
import sys
from contextlib import contextmanager

import psutil

from benchmarks.timing import Timing, heading, measure, report
from tests.support.processes import Process, free_port, is_listening

LOADS = {64: 10_000, 1: 1000}
BATCHED = 20_000
WARM_UP = 2000
TURNS = 5


async def run(bench):
    heading("Appends")
    with _empty_route(bench) as empty:
        for mode, server in bench.servers():
            url, key = server.url, server.owner_key
            await measure(url, key, _appends(bench, WARM_UP), 64)
            for connections, count in LOADS.items():
                ours, yardstick = [], []
                for _ in range(TURNS):
                    ours.append(await measure(url, key, _appends(bench, count), connections))
                    if mode == "embedded":
                        with _paused(server.process):
                            calls = _appends(bench, count, "/")
                            yardstick.append(await measure(empty, None, calls, connections))
                if yardstick:
                    report(f"empty FastAPI route, {connections} at a time", _median(yardstick))
                report(f"{mode}, {connections} at a time", _median(ours))
            batched = [
                await measure(url, key, bench.corpus.batches("batches", BATCHED))
                for _ in range(TURNS)
            ]
            report(f"{mode}, in batches of 1,000", _median(batched), 1000)


def _appends(bench, count, path="/v1/thoughts"):
    return [
        ("POST", path, {"chain_key": "appends", **bench.corpus.thought()}) for _ in range(count)
    ]


def _median(timings):
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


@contextmanager
def _paused(process):
    """Or its embedder would slow the yardstick."""
    paused = psutil.Process(process.popen.pid)
    paused.suspend()
    try:
        yield
    finally:
        paused.resume()


@contextmanager
def _empty_route(bench):
    port = free_port()
    options = ["--port", str(port), "--no-access-log", "--loop", "uvloop", "--http", "httptools"]
    command = [sys.executable, "-m", "uvicorn", "benchmarks.empty_route:app", *options]
    process = Process(command, bench.new_folder() / "empty.log")
    process.launch()
    try:
        process.wait_until(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}"
    finally:
        process.stop()
