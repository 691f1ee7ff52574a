from collections.abc import AsyncIterator

from ian_accounts.access import READ
from ian_common import clock
from ian_common.log.reader import ChainLog
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, PageSize
from ian_memory.api.operation import operation
from ian_memory.search.operations import Chunk
from ian_memory.thoughts.events import ThoughtAppended
from ian_memory.thoughts.reading import ForPeer, show
from ian_memory.thoughts.thought import Thought

# A longer run of thoughts that are not shown is left to `traverse`, whose index skips them.
_MAX_PASSED_OVER = 500


class Latest(ForPeer, InChain):
    limit: PageSize = 25


@operation("GET /v1/thoughts/latest", READ)
async def latest(call: Call, request: Latest) -> Chunk:
    """The newest live thoughts, with no wait for an index. Traverse goes on from `next_cursor`.

    It stops short after passing over 500 others. If it has found none by then, there is more but
    no cursor: traverse from the head.
    """
    chain, now = await call.chain(request.chain_key), clock.now()
    found: list[Thought] = []
    passed_over, has_more = 0, False
    async for thought in _newest_first(chain.log):
        if thought and thought.status.is_live(now) and thought.is_visible_to(request.peer_id):
            found.append(thought)
        else:
            passed_over += 1
        if has_more := len(found) > request.limit or passed_over > _MAX_PASSED_OVER:
            break
    shown = await show(chain.log, chain.name, found[: request.limit])
    cursor = shown[-1].uuid if has_more and shown else None
    return Chunk(thoughts=shown, next_cursor=cursor, has_more=has_more)


async def _newest_first(log: ChainLog) -> AsyncIterator[Thought | None]:
    """None stands for one that is erased."""
    async for uuids in log.walk_subjects(ThoughtAppended, backward=True):
        thoughts = await log.subjects(Thought, uuids)
        for uuid in uuids:
            yield thoughts.get(uuid)
