from typing import ClassVar

from ian_accounts.access import MANAGE, Reach, Tier, TierName
from ian_accounts.api_keys import ApiKey, Scope, own_keys_of
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Instant, Output
from ian_memory.api.operation import operation
from ian_memory.auth.key_operations import CreatedKey, created_key
from ian_memory.chains.directory import Chain


async def issue_chain_key(call: Call, chain: Chain) -> str:
    """The first key of a new chain. It has its maker's tier."""
    scope = Scope(Reach.chain, call.caller.grants[chain.workspace_id].tier, chain_id=chain.id)
    return (await call.issue_key(chain.name, scope))[1]


class ChainKey(Output):
    chain_key: str
    has_key: bool
    """False for a chain that an append made, or whose key was revoked."""
    key_prefix: str | None = None
    tier: str | None = None
    created_at: Instant | None = None


def _chain_key(chain: Chain, key: ApiKey) -> ChainKey:
    return ChainKey(
        chain_key=chain.name,
        has_key=True,
        key_prefix=key.prefix,
        tier=key.scope.tier.name,
        created_at=key.created_at,
    )


@operation("GET /v1/chains/{chain_key}/key", MANAGE)
async def get_chain_key(call: Call, request: InChain) -> ChainKey:
    """The first characters of a chain's own key."""
    chain = await call.chain(request.chain_key)
    keys = await call.runtime.accounts.keys.live(own_keys_of(chain.id))
    return _chain_key(chain, keys[-1]) if keys else ChainKey(chain_key=chain.name, has_key=False)


class RegenerateChainKey(InChain):
    tier: TierName = "admin"


class NewChainKey(CreatedKey):
    creates: ClassVar[bool] = False

    chain_key: str


@operation("POST /v1/chains/{chain_key}/key/regenerate", MANAGE, destructive=True)
async def regenerate_chain_key(call: Call, request: RegenerateChainKey) -> NewChainKey:
    """Revoke a chain's own key, and make a new one."""
    chain = await call.chain(request.chain_key)
    scope = Scope(Reach.chain, Tier[request.tier], chain_id=chain.id)
    async with call.changing_accounts(chain.workspace_id) as accounts:
        await accounts.keys.revoke(own_keys_of(chain.id))
        issued = await accounts.keys.issue(call.caller.user_id, chain.name, scope)
    return NewChainKey(**dict(created_key(*issued)), chain_key=chain.name)
