from typing import Annotated, ClassVar

from msgspec.structs import replace
from pydantic import AfterValidator

from ian_accounts.access import MANAGE, MANAGE_ACCOUNT, READ_WORKSPACE
from ian_accounts.workspaces import Workspace, WorkspaceProfile
from ian_common.errors import Conflict, Forbidden
from ian_memory.api.call import Call
from ian_memory.api.models import Description, InChain, Input, Instant, Label, Nothing, Output
from ian_memory.api.operation import operation
from ian_memory.chains.names import Slug
from ian_memory.chains.operations import ChainDetail, describe


def _not_a_number(key: str) -> str:
    if key.isdigit():
        raise ValueError("include a letter, since a number is taken as a workspace's id")
    return key


class InWorkspace(Input):
    workspace_key: Label
    """The workspace's key, or its id."""


class WorkspaceSummary(Output):
    id: int
    uuid: str
    workspace_key: str
    display_name: str
    plan: str
    chain_count: int
    connector_count: int
    member_count: int
    created_at: Instant


def summarise(workspace: Workspace) -> WorkspaceSummary:
    return WorkspaceSummary(
        id=workspace.id,
        uuid=workspace.uuid,
        workspace_key=workspace.profile.workspace_key,
        display_name=workspace.profile.display_name,
        plan=workspace.plan.name,
        chain_count=workspace.chains,
        connector_count=workspace.connectors,
        member_count=workspace.members,
        created_at=workspace.created_at,
    )


class WorkspaceDetail(WorkspaceSummary):
    description: str
    tier: str
    """The caller's."""
    is_owner: bool


def _detail(call: Call, workspace: Workspace) -> WorkspaceDetail:
    grant = call.caller.grants.get(workspace.id)
    return WorkspaceDetail(
        **dict(summarise(workspace)),
        description=workspace.profile.description,
        tier=(grant or call.caller).tier.name,
        is_owner=workspace.owner_id == call.caller.user_id,
    )


class NewWorkspace(Input):
    workspace_key: Annotated[Slug, AfterValidator(_not_a_number)]
    display_name: Label | None = None
    description: Description = ""


class CreatedWorkspace(WorkspaceDetail):
    creates: ClassVar[bool] = True


@operation("POST /v1/workspaces", MANAGE_ACCOUNT, example={"workspace_key": "production"})
async def create_workspace(call: Call, request: NewWorkspace) -> CreatedWorkspace:
    """Create a workspace, on the same plan as the account's first."""
    caller, key = call.caller, request.workspace_key
    owned = sum(grant.owner_id == caller.user_id for grant in caller.grants.values())
    if not owned and call.runtime.platform.settings.registration != "open":
        raise Forbidden(
            "An invited account cannot have workspaces of its own while registration is closed.",
            code="registration_closed",
        )
    plan = caller.plan if owned else await call.runtime.accounts.plans.default()
    plan.allow("workspaces", owned + 1)
    profile = WorkspaceProfile(key, request.display_name or key, request.description)
    async with call.changing_accounts() as accounts:
        workspace_id = await accounts.workspaces.create(caller.user_id, profile, plan.name)
        return CreatedWorkspace(**dict(_detail(call, await accounts.workspaces.get(workspace_id))))


class WorkspaceList(Output):
    workspaces: list[WorkspaceDetail]


@operation("GET /v1/workspaces", READ_WORKSPACE)
async def list_workspaces(call: Call, request: Nothing) -> WorkspaceList:
    """List the workspaces that this key can reach. New chains go in the first."""
    workspaces = await call.runtime.accounts.workspaces.several(list(call.caller.grants))
    return WorkspaceList(workspaces=[_detail(call, each) for each in workspaces])


@operation("GET /v1/workspaces/{workspace_key}", READ_WORKSPACE)
async def get_workspace(call: Call, request: InWorkspace) -> WorkspaceDetail:
    """A workspace's settings and counts."""
    grant = call.workspace(request.workspace_key)
    return _detail(call, await call.runtime.accounts.workspaces.get(grant.workspace_id))


class WorkspaceChanges(InWorkspace):
    display_name: Label | None = None
    description: Description | None = None


@operation("PATCH /v1/workspaces/{workspace_key}", MANAGE)
async def update_workspace(call: Call, request: WorkspaceChanges) -> WorkspaceDetail:
    """Change a workspace's display name or description."""
    workspace_id = call.workspace(request.workspace_key).workspace_id
    changes = request.model_dump(exclude={"workspace_key"}, exclude_none=True)
    async with call.changing_accounts(workspace_id) as accounts:
        workspace = await accounts.workspaces.get(workspace_id)
        await accounts.workspaces.set_profile(workspace, replace(workspace.profile, **changes))
        return _detail(call, await accounts.workspaces.get(workspace_id))


class DeletedWorkspace(Output):
    workspace_key: str
    deleted: bool = True


@operation("DELETE /v1/workspaces/{workspace_key}", MANAGE_ACCOUNT, destructive=True)
async def delete_workspace(call: Call, request: InWorkspace) -> DeletedWorkspace:
    """Delete a workspace that has no chains, with its keys, connectors and team."""
    grant = call.workspace(request.workspace_key)
    if grant.workspace_key == "default":
        raise Conflict("An account's default workspace stays.", code="default_workspace")
    async with call.changing_accounts() as accounts:
        await accounts.workspaces.delete(grant.workspace_id)
    return DeletedWorkspace(workspace_key=grant.workspace_key)


class AssignChain(InWorkspace, InChain):
    pass


@operation("POST /v1/workspaces/{workspace_key}/assign-chain", MANAGE)
async def assign_chain(call: Call, request: AssignChain) -> ChainDetail:
    """Move a chain to this workspace. It takes an admin of both."""
    chain = await call.chain(request.chain_key)
    to = call.workspace(request.workspace_key)
    moved = await call.runtime.directory.move(call.caller, chain, to)
    return await describe(call, moved)
