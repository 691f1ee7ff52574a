from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from ian_common.errors import Damaged, Forbidden
from ian_memory.api.call import Call
from ian_memory.chains.directory import Chain

T = TypeVar("T")


async def in_each_chain(
    call: Call, chain_key: str | None, work: Callable[[Chain], Awaitable[T]]
) -> list[T]:
    """In the named chain, or else in every sound one where the caller may run this operation."""
    if chain_key is not None:
        return [await work(await call.chain(chain_key))]
    allowed, results = [], []
    for chain in await call.runtime.directory.page(call.caller):
        with suppress(Forbidden):
            allowed.append(call.authorise(chain))
    for chain in allowed:
        with suppress(Damaged):
            results.append(await work(chain))
    return results
