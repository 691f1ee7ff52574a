from typing import Annotated, ClassVar, Literal

from pydantic import Field

from ian_accounts.access import CREATE_CHAINS, ERASE, MANAGE, READ, WRITE, AccessMode
from ian_memory.api.call import Call
from ian_memory.api.models import (
    Content,
    Description,
    InChain,
    Input,
    Instant,
    Label,
    Offset,
    Output,
)
from ian_memory.api.operation import operation
from ian_memory.chains import deletion
from ian_memory.chains.directory import Chain, qualified_name
from ian_memory.chains.events import ChainConfigured, DedupMode
from ian_memory.chains.key_operations import issue_chain_key
from ian_memory.chains.rules import ConfigureChain, CreateChain
from ian_memory.chains.summaries import Summary, summaries_of
from ian_memory.thoughts.appending import AgentId, Appended, Deduplicated, NewThought, append_to

_CONSUMERS = ("embedder", "graph", "webhooks")


class ChainDetail(Output):
    chain_key: str
    workspace_key: str
    workspace_id: int
    customer_uuid: str
    project_uuid: str
    display_name: str
    description: str
    access_mode: AccessMode
    dedup: DedupMode
    thought_count: int
    agent_count: int
    head_hash: str | None
    """The last thought's `chain_hash`."""
    created_at: Instant
    last_activity: Instant
    damaged: bool
    """Its counts or settings could not be read, so those shown are not its own. Verify it."""


async def describe(call: Call, chain: Chain) -> ChainDetail:
    return _detail(call, *await summaries_of([chain]))


def _detail(call: Call, summary: Summary) -> ChainDetail:
    chain, settings, tip = summary.chain, summary.settings, summary.tip
    grant = call.caller.grants[chain.workspace_id]
    return ChainDetail(
        chain_key=chain.name,
        workspace_key=grant.workspace_key,
        workspace_id=grant.workspace_id,
        customer_uuid=grant.workspace_uuid,
        project_uuid=chain.uuid,
        display_name=settings.display_name or chain.name,
        description=settings.description,
        access_mode=settings.access_mode,
        dedup=settings.dedup,
        thought_count=summary.thoughts,
        agent_count=summary.roster.count,
        head_hash=tip.chain_hash,
        created_at=chain.created_at,
        last_activity=tip.at or chain.created_at,
        damaged=summary.is_damaged,
    )


class NewChain(InChain):
    display_name: Label | None = None
    description: Description | None = None
    access_mode: AccessMode = "readwrite"
    dedup: DedupMode = "safe"
    """`safe` skips only restatements; `jaccard` skips anything 80% alike."""


class CreatedChain(ChainDetail):
    creates: ClassVar[bool] = True

    api_key: str
    """Reaches this chain alone. Shown once."""


@operation("POST /v1/chains", CREATE_CHAINS, tool="ianagents_create_chain")
async def create_chain(call: Call, request: NewChain) -> CreatedChain:
    """Create a chain, a memory for one project, with an API key of its own."""
    chain = await call.runtime.directory.reserve(call.caller, request.chain_key)
    settings = ChainConfigured(**request.model_dump(exclude={"chain_key"}))
    await call.send(chain, CreateChain(settings=settings))
    secret = await issue_chain_key(call, chain)
    return CreatedChain(**dict(await describe(call, chain)), api_key=secret)


class Bootstrap(InChain):
    display_name: Label | None = None
    description: Description | None = None
    agent_id: AgentId
    agent_name: Label | None = None
    content: Content
    """What the project is, saved as its first checkpoint."""


class Bootstrapped(Output):
    creates: ClassVar[bool] = True

    chain_key: str
    chain: ChainDetail
    agent_id: str
    thought: Appended | Deduplicated
    api_key: str | None
    """The chain's own key, if the chain is new. Shown once."""


@operation(
    "POST /v1/chains/bootstrap",
    WRITE,
    tool="ianagents_bootstrap",
    example={"agent_id": "claude-code", "content": "A billing service in Go."},
)
async def bootstrap(call: Call, request: Bootstrap) -> Bootstrapped:
    """Create a chain if it is missing, register the agent and save a first checkpoint."""
    chain = await call.chain_or_new(request.chain_key)
    checkpoint = NewThought(
        agent_id=request.agent_id,
        agent_name=request.agent_name,
        content=request.content,
        thought_role="Checkpoint",
        importance=0.9,
    )
    (thought,) = await append_to(call, chain, [checkpoint])
    secret = None
    if not chain.exists:
        settings = ChainConfigured(
            display_name=request.display_name, description=request.description
        )
        await call.send(chain, ConfigureChain(settings=settings))
        secret = await issue_chain_key(call, chain)
    return Bootstrapped(
        chain_key=chain.name,
        chain=await describe(call, chain),
        agent_id=request.agent_id,
        thought=thought,
        api_key=secret,
    )


class ListChains(Input):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    offset: Offset = 0


class ChainList(Output):
    chains: list[ChainDetail]
    unreadable: list[str]
    """The `project_uuid` of each chain of this page whose key or name is damaged."""
    total: int
    limit: int
    offset: int


@operation("GET /v1/chains", READ, tool="ianagents_list_chains")
async def list_chains(call: Call, request: ListChains) -> ChainList:
    """List the chains that this key can reach, newest first."""
    directory = call.runtime.directory
    chains, unreadable = await directory.listing(call.caller, request.limit, request.offset)
    return ChainList(
        chains=[_detail(call, summary) for summary in await summaries_of(chains)],
        unreadable=unreadable,
        total=await directory.count(call.caller),
        limit=request.limit,
        offset=request.offset,
    )


@operation("GET /v1/chains/{chain_key}", READ, tool="ianagents_get_chain")
async def get_chain(call: Call, request: InChain) -> ChainDetail:
    """A chain's settings and counts."""
    return await describe(call, await call.chain(request.chain_key))


class ChainChanges(InChain):
    display_name: Label | None = None
    description: Description | None = None
    dedup: DedupMode | None = None


@operation("PATCH /v1/chains/{chain_key}", MANAGE, tool="ianagents_update_chain")
async def update_chain(call: Call, request: ChainChanges) -> ChainDetail:
    """Change a chain's display name, description or dedup rule."""
    return await _configure(call, request)


class SetAccess(InChain):
    access_mode: AccessMode
    """`read` forbids writes; `admin` also allows deleting."""


@operation(
    "PATCH /v1/chains/{chain_key}/access",
    MANAGE,
    tool="ianagents_set_access",
    example={"access_mode": "readwrite"},
)
async def set_access(call: Call, request: SetAccess) -> ChainDetail:
    """Set what agents may do in a chain."""
    return await _configure(call, request)


async def _configure(call: Call, request: InChain) -> ChainDetail:
    chain = await call.chain(request.chain_key)
    settings = ChainConfigured(**request.model_dump(exclude={"chain_key"}))
    await call.send(chain, ConfigureChain(settings=settings))
    await call.runtime.platform.access_cache.announce_change(chain.log.db)
    return await describe(call, chain)


class RemainingCopy(Output):
    kind: Literal["fork"] = "fork"
    chain_key: str | None
    """Null for one that is beyond this key's reach."""


class DeletedChain(Output):
    chain_key: str
    deleted: bool = True
    remaining_copies: list[RemainingCopy]
    """These hold thoughts of the chain under keys of their own."""


@operation("DELETE /v1/chains/{chain_key}", ERASE, destructive=True)
async def delete_chain(call: Call, request: InChain) -> DeletedChain:
    """Delete a chain for good, and destroy the key that it was sealed under."""
    caller, chain = call.caller, await call.chain(request.chain_key)
    copies = [
        RemainingCopy(
            chain_key=qualified_name(caller, fork)
            if caller.reaches(fork.workspace_id, fork.id)
            else None
        )
        for fork in await call.runtime.directory.forks_of(chain)
    ]
    await deletion.delete(call.runtime.platform, chain.id, call.caller.actor)
    call.runtime.views.drop(chain.id)
    return DeletedChain(chain_key=chain.name, remaining_copies=copies)


class ChainStatus(Output):
    size: int
    """Events in the log."""
    lag: dict[str, int]
    """How many events each worker has yet to take in."""


@operation("GET /v1/chains/{chain_key}/status", READ, tool="ianagents_chain_status")
async def chain_status(call: Call, request: InChain) -> ChainStatus:
    """How long a chain's log is, and how far embeddings, the graph and webhooks are behind it."""
    log = (await call.chain(request.chain_key)).log
    cursors = await log.cursors()
    size = (await log.head()).size
    return ChainStatus(size=size, lag={name: size - cursors.get(name, 0) for name in _CONSUMERS})
