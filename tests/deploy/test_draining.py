import asyncio

from tests.support.load import Load
from tests.support.operating import with_only
from tests.support.processes import eventually
from tests.support.servers import Cluster


async def test_a_cluster_answers_every_write_through_a_rolling_stop(tmp_path, cluster_programs):
    cluster = Cluster(tmp_path, cluster_programs, drain_seconds=1, command_timeout_seconds=60)
    with_only(cluster).add("chain-writer")
    first, second = (each for name, each in cluster.services.items() if "writer" in name)
    with cluster:
        load, gateway = Load(cluster.owner()), cluster.services["ingest-api"]

        def stop_each():
            # Whichever writer has the chain, one of these two stops takes it away.
            for stopped in (first, second, gateway):
                goal = len(load.acknowledged) + 200
                eventually(lambda goal=goal: len(load.acknowledged) > goal)
                assert stopped.stop() == 0
                if stopped is first:
                    first.start()

        await asyncio.gather(load.run(clients=16, each=100_000), asyncio.to_thread(stop_each))
        gateway.start()
        assert not load.refusals and load.assert_all_there_once() == load.acknowledged
