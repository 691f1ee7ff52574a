from typing import Annotated

import msgspec
from pydantic import Field, StringConstraints

from ian_accounts.access import OPERATE, READ_WORKSPACE
from ian_accounts.plans import DEFAULT_NAME, Plan
from ian_common.errors import Conflict, NotFound
from ian_memory.api.call import Call
from ian_memory.api.models import Input, Nothing, Offset, Output, PageSize, RowId
from ian_memory.api.operation import operation
from ian_memory.chains.summaries import summaries_of
from ian_memory.workspaces.operations import InWorkspace, WorkspaceSummary, summarise

PlanName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$")]
Limit = Annotated[int, Field(ge=0, le=10**12)]


class PlanDetail(Output):
    name: str
    limits: dict[str, int | None]
    """Null sets no limit beyond the server's own."""


def _detail(plan: Plan) -> PlanDetail:
    limits = msgspec.structs.asdict(plan)
    return PlanDetail(name=limits.pop("name"), limits=limits)


class PlanList(Output):
    plans: list[PlanDetail]


@operation("GET /v1/plans", READ_WORKSPACE)
async def list_plans(call: Call, request: Nothing) -> PlanList:
    """List the plans that this server has."""
    return PlanList(plans=[_detail(plan) for plan in await call.runtime.accounts.plans.all()])


class OnePlan(Input):
    name: PlanName


class PlanDefinition(OnePlan):
    requests_per_minute: Annotated[Limit, Field(ge=1)] | None = None
    """Per key and bucket, in place of IANAGENTS_RATE_LIMIT."""
    workspaces: Limit | None = None
    """How many one account may own."""
    chains: Limit | None = None
    connectors: Limit | None = None
    members: Limit | None = None
    thoughts_per_chain: Limit | None = None
    skills_per_chain: Limit | None = None
    thought_characters: Limit | None = None


@operation("PUT /v1/plans/{name}", OPERATE, example={"name": "team"})
async def define_plan(call: Call, request: PlanDefinition) -> PlanDetail:
    """Create a plan, or replace its limits. What is left out is not limited."""
    plan = Plan(**request.model_dump())
    async with call.changing_accounts() as accounts:
        await accounts.plans.define(plan)
    return _detail(plan)


class DeletedPlan(Output):
    name: str
    deleted: bool = True


@operation("DELETE /v1/plans/{name}", OPERATE, destructive=True, example={"name": "team"})
async def delete_plan(call: Call, request: OnePlan) -> DeletedPlan:
    """Delete a plan. Its workspaces go back to the default one."""
    if request.name == DEFAULT_NAME:
        raise Conflict("The default plan can be changed, but not deleted.", field="name")
    async with call.changing_accounts() as accounts:
        if not await accounts.plans.delete(request.name):
            raise NotFound("There is no such plan. GET /v1/plans lists them.", field="name")
    return DeletedPlan(name=request.name)


class Assignment(OnePlan):
    workspace_id: RowId


@operation("POST /v1/plans/{name}/assign", OPERATE, example={"name": "default", "workspace_id": 1})
async def assign_plan(call: Call, request: Assignment) -> WorkspaceSummary:
    """Put any account's workspace on a plan. Nothing that is over its limits is removed."""
    async with call.changing_accounts() as accounts:
        if not await accounts.plans.assign(request.workspace_id, request.name):
            raise NotFound("There is no such plan or workspace. GET /v1/usage lists workspaces.")
        return summarise(await accounts.workspaces.get(request.workspace_id))


class Page(Input):
    limit: PageSize = 100
    offset: Offset = 0


class OwnedWorkspace(WorkspaceSummary):
    owner_email: str


class ServerUsage(Output):
    workspaces: list[OwnedWorkspace]


@operation("GET /v1/usage", OPERATE)
async def server_usage(call: Call, request: Page) -> ServerUsage:
    """List every account's workspaces, with their plans and counts."""
    accounts = call.runtime.accounts
    workspaces = await accounts.workspaces.page(request.limit, request.offset)
    owners = await accounts.users.several({each.owner_id for each in workspaces})
    return ServerUsage(
        workspaces=[
            OwnedWorkspace(**dict(summarise(each)), owner_email=owners[each.owner_id].profile.email)
            for each in workspaces
        ]
    )


class Usage(Output):
    chains: int
    connectors: int
    members: int
    thoughts: int
    thoughts_per_chain: int
    """In the fullest chain."""


class WorkspaceUsage(Output):
    workspace_key: str
    plan: PlanDetail
    usage: Usage
    requests_per_minute: int
    """What the calling key is allowed, per bucket."""


@operation("GET /v1/workspaces/{workspace_key}/usage", READ_WORKSPACE)
async def workspace_usage(call: Call, request: InWorkspace) -> WorkspaceUsage:
    """A workspace's plan, and how much of it is used."""
    grant, runtime = call.workspace(request.workspace_key), call.runtime
    workspace = await runtime.accounts.workspaces.get(grant.workspace_id)
    chains = await runtime.directory.page(call.caller.within(grant))
    thoughts = [summary.thoughts for summary in await summaries_of(chains)]
    return WorkspaceUsage(
        workspace_key=grant.workspace_key,
        plan=_detail(workspace.plan),
        usage=Usage(
            chains=workspace.chains,
            connectors=workspace.connectors,
            members=workspace.members,
            thoughts=sum(thoughts),
            thoughts_per_chain=max(thoughts, default=0),
        ),
        requests_per_minute=runtime.rate_limiter.limit_for(call.caller),
    )
