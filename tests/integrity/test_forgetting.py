"""A process that did not delete a chain itself lets go of its key too."""

import gc
import weakref

from ian_common.log.reader import ChainLog
from ian_memory.integrity.view import MerkleTree
from ian_memory.views.cache import ViewCache
from tests.support.in_process import new_log
from tests.writer.test_writer import delivery, new_writer


def held():
    gc.collect()
    return [each.uuid for each in gc.get_objects() if type(each) is ChainLog]


async def test_a_writer_and_a_gateway_forget_a_deleted_chain_and_no_other(platform):
    writer, views = new_writer(platform), ViewCache(2**20)
    kept, doomed = await new_log(platform), await new_log(platform)
    await writer.write([delivery(kept, "stays"), delivery(doomed, "goes")])
    trees = [weakref.ref(await views.get(log, MerkleTree)) for log in (kept, doomed)]
    await platform.pool.execute("DELETE FROM chains WHERE id = $1", doomed.chain_id)
    uuid = doomed.uuid
    del doomed
    assert held().count(uuid) == 2

    await writer.forget_deleted()
    await views.forget_deleted(platform.pool)

    assert uuid not in held() and held().count(kept.uuid) == 2
    assert [tree() is None for tree in trees] == [False, True]
