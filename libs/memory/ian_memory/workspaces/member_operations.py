from ian_accounts.access import MANAGE_ACCOUNT, READ_WORKSPACE, Grant, Tier, TierName
from ian_accounts.accounts import Accounts
from ian_accounts.users import User
from ian_common.errors import Conflict, NotFound
from ian_memory.api.call import Call
from ian_memory.api.models import Output, RowId
from ian_memory.api.operation import operation
from ian_memory.workspaces.operations import InWorkspace


class Member(Output):
    user_id: int
    email: str
    display_name: str
    tier: str
    is_owner: bool
    """Of the workspace."""


def _member(grant: Grant, user: User, tier: Tier) -> Member:
    return Member(
        user_id=user.id,
        email=user.profile.email,
        display_name=user.profile.display_name,
        tier=tier.name,
        is_owner=user.id == grant.owner_id,
    )


class MemberList(Output):
    members: list[Member]


@operation("GET /v1/workspaces/{workspace_key}/members", READ_WORKSPACE)
async def list_members(call: Call, request: InWorkspace) -> MemberList:
    """List a workspace's team."""
    grant, accounts = call.workspace(request.workspace_key), call.runtime.accounts
    tiers = await accounts.members.of(grant.workspace_id)
    users = await accounts.users.several(tiers.keys())
    return MemberList(members=[_member(grant, users[each], tiers[each]) for each in tiers])


class OneMember(InWorkspace):
    user_id: RowId


async def member_of(accounts: Accounts, grant: Grant, user_id: int) -> User:
    user = await accounts.users.get(user_id)
    if user is None or user_id not in await accounts.members.of(grant.workspace_id):
        raise NotFound("This workspace has no such member.", field="user_id")
    return user


async def _other_than_owner(accounts: Accounts, grant: Grant, user_id: int) -> User:
    if user_id == grant.owner_id:
        raise Conflict("A workspace's owner stays its admin.", code="workspace_owner")
    return await member_of(accounts, grant, user_id)


class SetTier(OneMember):
    tier: TierName


@operation(
    "PATCH /v1/workspaces/{workspace_key}/members/{user_id}",
    MANAGE_ACCOUNT,
    example={"user_id": 2, "tier": "viewer"},
)
async def set_member_tier(call: Call, request: SetTier) -> Member:
    """Change a member's tier, which also caps every key of theirs."""
    grant, tier = call.workspace(request.workspace_key), Tier[request.tier]
    async with call.changing_accounts(grant.workspace_id) as accounts:
        user = await _other_than_owner(accounts, grant, request.user_id)
        await accounts.members.set_tier(grant.workspace_id, user.id, tier)
    return _member(grant, user, tier)


class RemovedMember(Output):
    user_id: int
    removed: bool = True
    revoked_keys: list[str]
    """By name. Agents that used one need a new key."""


@operation(
    "DELETE /v1/workspaces/{workspace_key}/members/{user_id}",
    MANAGE_ACCOUNT,
    destructive=True,
    example={"user_id": 2},
)
async def remove_member(call: Call, request: OneMember) -> RemovedMember:
    """Remove a member, and revoke the keys that they made here."""
    return await _remove(call, call.workspace(request.workspace_key), request.user_id)


@operation("POST /v1/workspaces/{workspace_key}/leave", MANAGE_ACCOUNT, destructive=True)
async def leave_workspace(call: Call, request: InWorkspace) -> RemovedMember:
    """Leave a team, whatever your tier in it."""
    grant = call.workspace(request.workspace_key, READ_WORKSPACE)
    return await _remove(call, grant, call.caller.user_id)


async def _remove(call: Call, grant: Grant, user_id: int) -> RemovedMember:
    async with call.changing_accounts(grant.workspace_id) as accounts:
        await _other_than_owner(accounts, grant, user_id)
        revoked = await accounts.remove_member(grant.workspace_id, user_id)
    return RemovedMember(user_id=user_id, revoked_keys=[key.name for key in revoked])
