"""The main operations through both SDKs, the command line and Kafka, on two sizes of chain."""

import json
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import pytest

from benchmarks.timing import SMALL, measure, table
from ianagents import IanClient
from tests.support.api import CHAIN
from tests.support.processes import ROOT, eventually
from tests.support.programs import outside_programs
from tests.support.servers import Cluster, ianagents

# Appends come last, since embedding them would slow the reads.
MAIN = ["search", "recall", "get", "append"]
CALLS = 40
COMMANDS = 3
WARM_UP = 3000


async def run(bench):
    chains, rows = {"small": SMALL, CHAIN: bench.large}, {}
    with bench.filled_copy(bench.large) as server, server.owner() as api:
        for _, path, batch in bench.corpus.batches("small", SMALL):
            api.post(path, **batch)
        calls = _Calls(bench.corpus, api, chains)
        for client in (_rest, _python, _typescript, _command_line):
            rows[client.__doc__] = await calls.p50s(client, server, api)
        backup = server.folder / "backup.zip"
        if "cluster" in bench.modes:
            server.operate("backup", backup, "--with-master-key")
    if "cluster" in bench.modes:
        try:
            with outside_programs(bench.new_folder()) as programs:
                cluster = Cluster(bench.new_folder(), programs, embedding_model="")
                cluster.operate("restore", backup)
                with cluster, cluster.api(server.owner_key) as api:
                    await _warm_broker(cluster, api.key)
                    rows["REST and Kafka"] = await calls.p50s(_rest, cluster, api)
        except pytest.skip.Exception as reason:
            print(f"Kafka was not measured. {reason}")
    columns = [f"{name} {size:,}" for name in MAIN for size in chains.values()]
    table("Clients, p50 in ms", columns, rows)
    print("\nEach command is a new process. There is no command for search or get.")


async def _warm_broker(cluster, key):
    """Java is slow until it has compiled itself. A repeated thought leaves nothing to embed."""
    repeated = {"chain_key": "warm-up", "agent_id": "a", "content": "Again"}
    await measure(cluster.url, key, [("POST", "/v1/thoughts", repeated)] * WARM_UP)


class _Calls:
    def __init__(self, corpus, api, chains):
        self._corpus, self._chains = corpus, chains
        self._uuids = {
            chain: [each["uuid"] for each in api.post(_SEARCH, chain_key=chain)["thoughts"]]
            for chain in chains
        }

    async def p50s(self, client, server, api):
        for chain in self._chains:
            status = f"/v1/chains/{chain}/status"
            eventually(lambda status=status: not any(api.get(status)["lag"].values()), 900)
            for name in ("search", "recall"):
                await _rest(server, api.key, name, [self._arguments(name, chain)])
        return [
            await client(
                server, api.key, name, [self._arguments(name, chain) for _ in range(CALLS)]
            )
            for name in MAIN
            for chain in self._chains
        ]

    def _arguments(self, name, chain):
        corpus = self._corpus
        return {"chain_key": chain} | {
            "search": {"text": corpus.query(), "rank_by": "relevance", "limit": 10},
            "recall": {"query": corpus.query()},
            "get": {"uuid": corpus.random.choice(self._uuids[chain])},
            "append": corpus.thought(),
        }[name]


_SEARCH = "/v1/thoughts/search"


async def _rest(server, key, name, calls):
    """REST"""
    if name == "get":
        requests = [("GET", f"/v1/thoughts/{each.pop('uuid')}", each) for each in calls]
    else:
        path = {"search": _SEARCH, "recall": "/v1/recall", "append": "/v1/thoughts"}[name]
        requests = [("POST", path, each) for each in calls]
    return (await measure(server.url, key, requests)).p50_ms


async def _python(server, key, name, calls):
    """Python SDK"""
    with IanClient(key, url=server.url) as client:
        method = client.get_thought if name == "get" else getattr(client, name)
        return _p50(lambda each: method(**each), calls)


async def _typescript(server, key, name, calls):
    """TypeScript SDK"""
    node = shutil.which("node", path=ROOT / ".tools/node/bin") or shutil.which("node")
    method = "getThought" if name == "get" else name
    job = json.dumps({"url": server.url, "key": key, "method": method, "calls": calls})
    return node and statistics.median(json.loads(_run_script(node, job)))


def _run_script(node, job):
    script = Path(__file__).with_name("calls.mjs")
    return subprocess.check_output([node, script], input=job, text=True)


async def _command_line(server, key, name, calls):
    """Command line"""
    if name not in ("append", "recall"):
        return None
    command, field = ("remember", "content") if name == "append" else ("recall", "query")

    def call(each):
        words = [command, each[field], "--chain", each["chain_key"]]
        ianagents(*words, url=server.url, api_key=key).check_returncode()

    return _p50(call, calls[:COMMANDS])


def _p50(call, calls):
    latencies = []
    for each in calls:
        sent = time.perf_counter()
        call(each)
        latencies.append(time.perf_counter() - sent)
    return 1000 * statistics.median(latencies)
