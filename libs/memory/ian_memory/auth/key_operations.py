from typing import ClassVar

from ian_accounts.access import MANAGE_ACCOUNT, Reach, Tier, TierName
from ian_accounts.api_keys import ApiKey, Scope, keys_with
from ian_common.errors import NotFound
from ian_memory.api.call import Call
from ian_memory.api.models import Input, Instant, Label, Nothing, Output, RowId
from ian_memory.api.operation import operation


class KeyDetail(Output):
    id: int
    name: str
    key_prefix: str
    type: str
    """admin for a key to the whole account; otherwise workspace, chain or connector."""
    tier: str
    user_id: int
    """Who made it. It can do no more than they can."""
    created_at: Instant


def key_detail(key: ApiKey) -> KeyDetail:
    return KeyDetail(
        id=key.id,
        name=key.name,
        key_prefix=key.prefix,
        type="admin" if key.scope.reach is Reach.account else key.scope.reach.name,
        tier=key.scope.tier.name,
        user_id=key.user_id,
        created_at=key.created_at,
    )


class KeyList(Output):
    api_keys: list[KeyDetail]


@operation("GET /auth/api-keys", MANAGE_ACCOUNT)
async def list_api_keys(call: Call, request: Nothing) -> KeyList:
    """List the caller's keys, without their secrets."""
    keys = await call.runtime.accounts.keys.live(keys_with(user_id=call.caller.user_id))
    return KeyList(api_keys=[key_detail(key) for key in keys])


class NewKey(Input):
    name: Label = "Unnamed"
    tier: TierName = "admin"


class CreatedKey(KeyDetail):
    creates: ClassVar[bool] = True

    api_key: str
    warning: str = "Shown once only"


def created_key(key: ApiKey, secret: str) -> CreatedKey:
    return CreatedKey(**dict(key_detail(key)), api_key=secret)


@operation("POST /auth/api-keys", MANAGE_ACCOUNT)
async def create_api_key(call: Call, request: NewKey) -> CreatedKey:
    """Make a key that reaches the whole account."""
    scope = Scope(tier=Tier[request.tier])
    return created_key(*await call.issue_key(request.name, scope))


class OneKey(Input):
    id: RowId


class RevokedKey(Output):
    id: int
    revoked: bool = True


@operation("DELETE /auth/api-keys/{id}", MANAGE_ACCOUNT, destructive=True, example={"id": 1})
async def revoke_api_key(call: Call, request: OneKey) -> RevokedKey:
    """Revoke a key, at once and for good."""
    async with call.changing_accounts() as accounts:
        if not await accounts.keys.revoke(keys_with(user_id=call.caller.user_id, id=request.id)):
            raise NotFound("You have no such key. GET /auth/api-keys lists them.")
    return RevokedKey(id=request.id)
