from contextlib import suppress

from ian_common.errors import Forbidden
from ian_memory.api.call import Call
from ian_memory.chains.directory import Chain


async def chains_in_scope(call: Call, chain_key: str | None) -> list[Chain]:
    """The named chain, or else every chain where the caller may run this operation."""
    if chain_key is not None:
        return [await call.chain(chain_key)]
    chains = []
    for chain in await call.runtime.directory.page(call.caller):
        with suppress(Forbidden):
            chains.append(call.authorise(chain))
    return chains
