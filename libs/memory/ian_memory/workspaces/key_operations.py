from ian_accounts.access import MANAGE, Reach, Tier
from ian_accounts.api_keys import Scope, keys_within
from ian_common.errors import NotFound
from ian_memory.api.call import Call
from ian_memory.api.operation import operation
from ian_memory.auth.key_operations import (
    CreatedKey,
    KeyList,
    NewKey,
    OneKey,
    RevokedKey,
    created_key,
    key_detail,
)
from ian_memory.workspaces.operations import InWorkspace


class NewWorkspaceKey(InWorkspace, NewKey):
    pass


@operation("POST /v1/workspaces/{workspace_key}/generate-key", MANAGE)
async def generate_workspace_key(call: Call, request: NewWorkspaceKey) -> CreatedKey:
    """Make a key that reaches this workspace's chains and no others."""
    workspace_id = call.workspace(request.workspace_key).workspace_id
    scope = Scope(Reach.workspace, Tier[request.tier], workspace_id)
    return created_key(*await call.issue_key(request.name, scope))


@operation("GET /v1/workspaces/{workspace_key}/keys", MANAGE)
async def list_workspace_keys(call: Call, request: InWorkspace) -> KeyList:
    """List every member's keys to this workspace, its chains and its connectors."""
    workspace_id = call.workspace(request.workspace_key).workspace_id
    keys = await call.runtime.accounts.keys.live(keys_within(workspace_id))
    return KeyList(api_keys=[key_detail(key) for key in keys])


class OneWorkspaceKey(InWorkspace, OneKey):
    pass


@operation(
    "DELETE /v1/workspaces/{workspace_key}/keys/{id}", MANAGE, destructive=True, example={"id": 1}
)
async def revoke_workspace_key(call: Call, request: OneWorkspaceKey) -> RevokedKey:
    """Revoke any member's key to this workspace, or to one of its chains or connectors."""
    workspace_id = call.workspace(request.workspace_key).workspace_id
    async with call.changing_accounts() as accounts:
        if not await accounts.keys.revoke(keys_within(workspace_id).where(id=request.id)):
            raise NotFound("This workspace has no such key.", field="id")
    return RevokedKey(id=request.id)
