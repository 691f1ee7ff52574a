from ian_memory.views.cache import ViewCache
from ian_memory.views.view import View
from tests.support.in_process import new_log


class Heavy(View):
    follows = ()

    def apply(self, event): ...

    def nbytes(self):
        return 100


class AlsoHeavy(Heavy):
    pass


async def test_the_chain_that_was_read_longest_ago_goes_first(platform):
    cache, logs = ViewCache(250), [await new_log(platform) for _ in range(3)]
    first, second, _, _ = [await cache.get(logs[number], Heavy) for number in (0, 1, 0, 2)]
    assert cache.nbytes == 200
    assert await cache.get(logs[0], Heavy) is first
    assert await cache.get(logs[1], Heavy) is not second


async def test_one_chains_views_do_not_evict_each_other(platform):
    cache, log, other = ViewCache(150), await new_log(platform), await new_log(platform)
    first = await cache.get(log, Heavy)
    await cache.get(log, AlsoHeavy)
    assert await cache.get(log, Heavy) is first
    await cache.get(other, Heavy)
    assert cache.nbytes == 100
