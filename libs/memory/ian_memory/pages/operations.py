from ian_accounts.access import MANAGE
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Output
from ian_memory.api.operation import operation
from ian_memory.pages.addresses import Addresses


class MemoryPage(Output):
    chain_key: str
    enabled: bool
    url: str | None
    """Whoever has it can read the chain, with no key."""


@operation("GET /v1/chains/{chain_key}/page", MANAGE)
async def get_page(call: Call, request: InChain) -> MemoryPage:
    """Whether a chain has a memory page, and its address."""
    chain = await call.chain(request.chain_key)
    url = await call.runtime.part(Addresses).of(chain)
    return MemoryPage(chain_key=chain.name, enabled=url is not None, url=url)


class EnablePage(InChain):
    rotate: bool = False
    """Give a page that is already on a new address, and revoke the old one."""


@operation("POST /v1/chains/{chain_key}/page", MANAGE)
async def enable_page(call: Call, request: EnablePage) -> MemoryPage:
    """Publish a chain as a web page, at an address that cannot be guessed."""
    chain = await call.chain(request.chain_key)
    addresses = call.runtime.part(Addresses)
    kept = None if request.rotate else await addresses.of(chain)
    url = kept or await addresses.publish(chain, call.caller)
    return MemoryPage(chain_key=chain.name, enabled=True, url=url)


@operation("DELETE /v1/chains/{chain_key}/page", MANAGE)
async def disable_page(call: Call, request: InChain) -> MemoryPage:
    """Turn a chain's memory page off. Its address never works again."""
    chain = await call.chain(request.chain_key)
    await call.runtime.part(Addresses).revoke(chain, call.caller)
    return MemoryPage(chain_key=chain.name, enabled=False, url=None)
