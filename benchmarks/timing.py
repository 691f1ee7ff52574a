"""Times requests, and prints the figures."""

import asyncio
import math
import statistics
import time
from typing import NamedTuple

from benchmarks.client import Connection

SMALL = 1000


class Timing(NamedTuple):
    per_second: float
    p50_ms: float
    p99_ms: float

    @classmethod
    def of(cls, latencies, seconds):
        p99 = sorted(latencies)[int(0.99 * len(latencies))]
        return cls(len(latencies) / seconds, 1000 * statistics.median(latencies), 1000 * p99)


async def measure(url, key, calls, connections=1, seconds=math.inf, replies=None):
    """Send each `(method, path, arguments)` once, over this many connections.

    None is begun after `seconds`. The bodies that come back are added to the list `replies`.
    """
    opened = [await Connection.open(url, key) for _ in range(connections)]
    requests = iter([opened[0].encode(*call) for call in calls])
    latencies = []

    async def work(connection):
        for request in requests:
            sent = time.perf_counter()
            if sent - start > seconds:
                break
            reply = await connection.send(request)
            latencies.append(time.perf_counter() - sent)
            if replies is not None:
                replies.append(reply)
        connection.close()

    start = time.perf_counter()
    await asyncio.gather(*map(work, opened))
    return Timing.of(latencies, time.perf_counter() - start)


def heading(title):
    print(f"\n| {title:<58} | {'per second':>10} | {'p50 ms':>8} | {'p99 ms':>8} |")
    print(f"|{'-' * 60}|{'-' * 11}:|{'-' * 9}:|{'-' * 9}:|")


def report(name, timing, each=1):
    """`each` is how many things one request does."""
    rate, p50, p99 = timing
    print(f"| {name:<58} | {rate * each:>10,.0f} | {p50:>8.2f} | {p99:>8.2f} |", flush=True)


def table(title, columns, rows):
    """In Markdown. `rows` has a list of cells for each name: numbers, text or None."""
    print(f"\n| {title} |", *(f"{column} |" for column in columns))
    print("|---|" + "---:|" * len(columns))
    for name, cells in rows.items():
        print(f"| {name} |", *(f"{figure(cell)} |" for cell in cells), flush=True)


def figure(value):
    if value is None or isinstance(value, str):
        return value or ""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 1 else 2}f}"
