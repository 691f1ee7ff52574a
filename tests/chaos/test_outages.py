"""Each of these gives a clear error, loses nothing, and passes without anyone's help."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest
from aiokafka import AIOKafkaProducer

from tests.support.api import CHAIN, contents, error_of
from tests.support.operating import with_only
from tests.support.postgres import kill_postgres
from tests.support.processes import eventually, missing
from tests.support.project import Memory
from tests.support.servers import Embedded
from tests.support.stand_ins import LocalQdrant, WordEmbeddings

NOTE = {"chain_key": CHAIN, "agent_id": "tester", "dedup": False}


def try_append(api, content):
    return api.send("POST", "/v1/thoughts", **NOTE, content=content, idempotency_key=content)


def stored(api):
    assert api.verify()["verified"]
    return [thought["content"] for thought in api.everything()]


async def test_a_cluster_skips_poison_on_every_partition_of_every_topic(shared_cluster):
    settings, api = shared_cluster.settings, shared_cluster.register()
    api.append("before")
    servers, prefix = settings["kafka_servers"], settings["kafka_topic_prefix"]
    async with AIOKafkaProducer(bootstrap_servers=servers, compression_type="gzip") as producer:
        for topic in ("commands", "replies", "committed", "checkpoints"):
            for partition in await producer.partitions_for(f"{prefix}.{topic}"):
                for poison in (None, b"", b"i", b"p" + bytes(99), b"\xff" * 100_000):
                    await producer.send_and_wait(f"{prefix}.{topic}", poison, b"\xff", partition)

    api.append("after")
    api.wait_for_workers()
    assert stored(api) == ["before", "after"]
    said = f"Skipped an unreadable message at {prefix}.commands, partition"
    eventually(lambda: shared_cluster.output.count(said) == 5 * settings["kafka_partitions"])
    assert "Traceback" not in shared_cluster.output.partition(said)[2][:2000]


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "data").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=192m", "tmpfs", disk]
    if refused := subprocess.run(mount, capture_output=True, text=True).stderr:
        missing(f"A small disk cannot be mounted here: {refused}")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(file):
    with suppress(OSError), file.open("wb", buffering=0) as stream:
        while True:
            stream.write(bytes(2**20))


def test_a_full_disk_refuses_writes_until_there_is_room_even_if_postgres_dies(small_disk):
    with Embedded(small_disk.parent) as server, server.owner() as api:
        api.append("before")
        saved = ["before"]
        for times, postgres_dies in enumerate((False, True)):
            fill(small_disk / "ballast")
            eventually(lambda times=times: server.output.count("is full") > times)
            if postgres_dies:
                failures = server.output.count("failed")
                kill_postgres(server.data / "postgres")
                eventually(lambda failures=failures: server.output.count("failed") > failures)
            else:
                assert api.search() == saved
                assert "failed  disk" in server.diagnosis()
            refused = try_append(api, "meanwhile")
            assert error_of(refused, 503)["error"] == "disk_full" and refused.headers["retry-after"]

            (small_disk / "ballast").unlink()
            saved.append(f"after {times}")
            eventually(lambda: try_append(api, saved[-1]).is_success)
            assert stored(api) == saved


@contextmanager
def failing(server, statements, condition):
    """Makes Postgres raise one of its own errors."""
    body = f"BEGIN RAISE {condition}; END"
    server.sql(f"CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS '{body}'")
    server.sql(f"CREATE TRIGGER fail BEFORE {statements} EXECUTE FUNCTION fail()")
    yield
    server.sql("DROP FUNCTION fail CASCADE")


def test_a_full_database_is_named_at_once_and_the_write_can_be_sent_again(server, api):
    api.append("before")
    with failing(server, "INSERT ON events", "disk_full"):
        error = api.refused(504, "POST", "/v1/thoughts", **NOTE, content="once")
    assert "disk is full" in error["message"]
    for _ in range(2):
        api.append("once", dedup=False, idempotency_key=error["idempotency_key"])
    assert stored(api) == ["before", "once"]


def test_an_outage_just_after_the_commit_is_not_reported_as_a_refusal(server, api):
    memory = Memory.create(api)
    memory.post("/entries", name="Alice", type="entity")
    with failing(server, "DELETE ON staged_writes", "io_error"):
        error = memory.refused(504, "POST", "/flush")
    assert memory.names(generation=1) == ["Alice"]
    assert memory.post("/flush", idempotency_key=error["idempotency_key"])["generation"] == 1


def test_a_refusal_after_another_chain_was_changed_is_not_reported_as_one(api):
    first, second, other = (api.append(f"in {n}", chain_key=c) for n, c in enumerate("abb"))
    path, api.http.headers["idempotency-key"] = "/v1/thoughts/archive-bulk", "reused"
    api.post(path, uuids=[other["uuid"]])

    # The second chain knows this key from another request. Asked first, it stops everything.
    api.refused(409, "POST", path, uuids=[second["uuid"], first["uuid"]])
    assert api.search(chain_key="a") == ["in 0"]
    error = api.refused(504, "POST", path, uuids=[first["uuid"], second["uuid"]])
    assert (error["error"], error["idempotency_key"]) == ("outcome_unknown", "reused")
    assert "used for a different request" in error["message"]
    assert (api.search(chain_key="a"), api.search(chain_key="b")) == ([], ["in 1"])


def test_embedded_postgres_comes_back_and_the_server_stops_without_its_keeper(tmp_path):
    with Embedded(tmp_path) as server, server.owner() as api:
        api.append("before")
        kill_postgres(server.data / "postgres")
        eventually(lambda: try_append(api, "after").is_success)

        (keeper,) = psutil.Process(server.process.popen.pid).children()
        os.kill(keeper.pid, signal.SIGKILL)
        assert server.process.popen.wait(60) == 1 and "Start the server again" in server.output
        eventually(lambda: not (server.data / "postgres" / "data" / "postmaster.pid").exists())
        server.start()
        assert stored(api) == ["before", "after"]


def test_qdrant_can_be_down_and_come_back_empty(new_server):
    with LocalQdrant() as qdrant, WordEmbeddings() as embeddings:
        settings = {"qdrant_url": qdrant.url, "sweep_seconds": 0.5, **embeddings.settings}
        with with_only(new_server(**settings), "embedder") as server, server.owner() as api:

            def semantic():
                return api.send("POST", "/v1/thoughts/semantic", chain_key=CHAIN, query="red fox")

            def finds(*expected):
                reply = semantic()
                return reply.is_success and sorted(contents(reply.json())) == sorted(expected)

            api.append("red fox runs")
            eventually(lambda: finds("red fox runs"))

            qdrant.is_down = True
            # First, since the embedder's pauses grow for as long as it has a thought to copy.
            assert "failed  qdrant" in server.diagnosis()
            api.append("red fox sleeps")
            assert "Qdrant" in error_of(semantic(), 503)["message"]
            assert len(api.post("/v1/recall", chain_key=CHAIN, query="fox")["thoughts"]) == 2

            qdrant.lose_everything()
            qdrant.is_down = False
            eventually(lambda: finds("red fox runs", "red fox sleeps"))
            assert "Traceback" not in server.output
