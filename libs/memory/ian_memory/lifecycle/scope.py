from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from ian_common.errors import Damaged, Forbidden
from ian_memory.api.call import Call
from ian_memory.chains.directory import Chain

T = TypeVar("T")


async def chains_in_scope(call: Call, chain_key: str | None) -> list[Chain]:
    """The named chain, or else every chain where the caller may run this operation."""
    if chain_key is not None:
        return [await call.chain(chain_key)]
    chains = []
    for chain in await call.runtime.directory.page(call.caller):
        with suppress(Forbidden):
            chains.append(call.authorise(chain))
    return chains


async def in_each_chain(
    call: Call, chain_key: str | None, work: Callable[[Chain], Awaitable[T]]
) -> list[T]:
    """What `work` gives for each chain in scope. A damaged one is passed over, unless named."""
    results = []
    for chain in await chains_in_scope(call, chain_key):
        try:
            results.append(await work(chain))
        except Damaged:
            if chain_key is not None:
                raise
    return results
