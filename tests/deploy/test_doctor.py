import asyncio

from ian_common.access_cache import listening_processes
from ian_common.keyring import format_master_key
from ian_common.sealing import Key
from ian_common.tasks import repeating
from ian_server.doctor import storage
from tests.support.in_process import new_log
from tests.support.processes import free_port
from tests.support.servers import Cluster, ianagents


def test_a_healthy_server_passes(server):
    report = server.operate("doctor", registraton="open", new_master_key="next")
    assert report.count("is not a setting") == 1
    assert "ok      master key" in report and "Did you mean IANAGENTS_REGISTRATION?" in report
    assert ("ok      kafka" in report) == ("ok      redis" in report) == (server.mode == "cluster")


def test_each_problem_is_reported(server):
    report = server.diagnosis(
        master_key=format_master_key(Key.generate()),
        rate_limit="lots",
        redis_url=f"redis://:hunter2@127.0.0.1:{free_port()}",
    )
    for line in ("settings: IANAGENTS_RATE_LIMIT", "master key: Wrong", "redis"):
        assert f"failed  {line}" in report
    assert "hunter2" not in report


async def test_a_worker_that_does_not_gain_is_named(platform, monkeypatch):
    monkeypatch.setattr(storage, "_LOOK_SECONDS", 0)
    pool, chain = platform.pool, (await new_log(platform)).chain_id
    await pool.execute("UPDATE chains SET size = 5")
    for worker, done in {"checkpoints": 5, "embedder": 2, "graph": 5, "webhooks": 5}.items():
        await pool.execute("INSERT INTO cursors VALUES ($1, $2, $3)", worker, chain, done)
    async with repeating(platform.access_cache.listen):
        while not await listening_processes(pool):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        verdict, detail = await storage.check_workers(pool)
    assert verdict == "warning" and detail.startswith("embedder is 3 events behind, and not")


def test_a_folder_with_no_server_is_left_alone(tmp_path):
    done = ianagents("doctor", "--data-dir", tmp_path)
    assert done.returncode == 1 and "No server has run" in done.stdout
    assert not list(tmp_path.iterdir())


def test_a_new_cluster_is_migrated_and_then_lacks_its_workers(tmp_path, cluster_programs):
    cluster = Cluster(tmp_path, cluster_programs)
    assert "Run `ianagents migrate`" in cluster.diagnosis()
    assert "up to date" in cluster.operate("migrate")
    report = cluster.diagnosis()
    assert "ok      postgres" in report and "nothing runs as graph-worker or chain-writer" in report
