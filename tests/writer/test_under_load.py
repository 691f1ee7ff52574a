import asyncio
import signal

import psutil

from tests.support.api import CHAIN
from tests.support.load import Load
from tests.support.processes import eventually
from tests.support.servers import Cluster, Embedded


async def test_64_clients_append_to_one_new_chain(api):
    load = Load(api)
    await load.run(clients=64, each=20)
    assert len(load.acknowledged) == len(load.assert_all_there_once()) == 64 * 20


async def once_under_way(load, action):
    running = asyncio.create_task(load.run(clients=64, each=10_000))
    await asyncio.to_thread(eventually, lambda: len(load.acknowledged) > 500)
    await asyncio.to_thread(action)
    await running


async def test_kill_9_loses_nothing_acknowledged_and_leaves_no_postgres(tmp_path):
    with Embedded(tmp_path) as server:
        load = Load(server.owner())
        family = psutil.Process(server.process.popen.pid).children(recursive=True)
        assert any(child.name() == "postgres" for child in family)

        await once_under_way(load, server.process.kill)

        eventually(lambda: not any(is_alive(child) for child in family))
        server.start()
        load.assert_all_there_once()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_a_stop_answers_what_is_in_hand(tmp_path):
    with Embedded(tmp_path) as server:
        load = Load(server.owner())
        await once_under_way(load, server.stop)
        assert (server.process.popen.returncode, load.refusals) == (0, [])
        server.start()
        assert load.assert_all_there_once() == load.acknowledged


async def test_kill_9_of_a_cluster_loses_nothing_acknowledged(tmp_path, cluster_programs):
    with Cluster(tmp_path, cluster_programs) as server:
        load = Load(server.owner())
        await once_under_way(load, lambda: [each.kill() for each in server.services.values()])
        server.start()
        load.api.append("the writer is back")
        load.assert_all_there_once()


async def test_overload_is_refused_quickly_and_stores_nothing(tmp_path):
    with Embedded(tmp_path, max_pending_commands=2) as server:
        load = Load(server.owner())
        await load.run(clients=64, each=5)
        stored = load.assert_all_there_once()
    assert load.refusals
    for content, error, headers in load.refusals:
        assert (error["status"], headers["retry-after"]) == (503, "1") and content not in stored


def test_an_unanswered_cluster_write_is_retried_under_the_key_that_it_names(
    tmp_path, cluster_programs
):
    with Cluster(tmp_path, cluster_programs, command_timeout_seconds=3) as server:
        api, writer = server.owner(), server.services["chain-writer"].popen
        note = {"chain_key": CHAIN, "agent_id": "a", "dedup": False}
        eventually(lambda: api.send("POST", "/v1/thoughts", **note, content="warm").is_success)
        writer.send_signal(signal.SIGSTOP)
        try:
            error = api.refused(504, "POST", "/v1/thoughts", **note, content="once")
        finally:
            writer.send_signal(signal.SIGCONT)
        assert error["error"] == "outcome_unknown"

        retry = {**note, "content": "once", "idempotency_key": error["idempotency_key"]}
        eventually(lambda: api.send("POST", "/v1/thoughts", **retry).is_success)
        api.post("/v1/thoughts", **retry)
        assert api.search(text="once") == ["once"]
