from typing import ClassVar

from pydantic import Field

from ian_accounts.access import READ, WRITE
from ian_common.errors import Invalid, NoSuchUuid
from ian_memory.api.call import Call
from ian_memory.api.models import Offset, Output, PageSize
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain
from ian_memory.thoughts.appending import AgentId
from ian_memory.thoughts.operations import Supersede, supersede_in
from ian_memory.thoughts.reading import ForPeer, OneThought, ThoughtDetail, fetch_one, show
from ian_memory.thoughts.thought import ErasedThought, Thought
from ian_memory.thoughts.vocabulary import SERVER_AGENT

_PAGE = 20


class GetVersions(ForPeer, OneThought):
    limit: PageSize = _PAGE
    offset: Offset = 0


class Versions(Output):
    head: ThoughtDetail | None
    """The current version. Null if it was erased, or is another peer's."""
    total: int
    """How many earlier versions there are."""
    offset: int
    limit: int
    versions: list[ThoughtDetail]
    """Earlier versions, newest first."""


async def _load(chain: Chain, uuid: str | None) -> Thought | ErasedThought | None:
    found = (await chain.log.subjects(object, [uuid])).get(uuid) if uuid else None
    return found if isinstance(found, Thought | ErasedThought) else None


async def _lineage(chain: Chain, uuid: str) -> list[Thought | ErasedThought]:
    """Newest first. It runs through erased versions, and ends where a link was undone."""
    newer, older = [], list[Thought | ErasedThought]()
    version = await _load(chain, uuid)
    while version:
        newer.append(version)
        version = await _load(chain, version.status.superseded_by)
    if not newer:
        raise NoSuchUuid(uuid)
    oldest = newer[0].event
    while (version := await _load(chain, oldest.supersedes)) is not None:
        if version.status.superseded_by != oldest.subject:
            break
        older.append(version)
        oldest = version.event
    return [*reversed(newer), *older]


async def _versions(chain: Chain, request: GetVersions) -> Versions:
    lineage = await _lineage(chain, request.uuid)
    head, earlier = (
        [each for each in part if isinstance(each, Thought) and each.is_visible_to(request.peer_id)]
        for part in (lineage[:1], lineage[1:])
    )
    page = earlier[request.offset : request.offset + request.limit]
    shown = await show(chain.log, chain.name, head + page)
    return Versions(
        head=shown[0] if head else None,
        total=len(earlier),
        offset=request.offset,
        limit=request.limit,
        versions=shown[len(head) :],
    )


@operation("GET /v1/thoughts/{uuid}/versions", READ, tool="ianagents_versions")
async def versions(call: Call, request: GetVersions) -> Versions:
    """The current version of a thought and all that it superseded, given any of them."""
    chain, _ = await fetch_one(call, request, request.peer_id)
    return await _versions(chain, request)


class Revise(Supersede):
    agent_id: AgentId = Field(default_factory=str)
    """By default, the agent that wrote the old thought."""


class Revised(Versions):
    creates: ClassVar[bool] = True


@operation(
    "POST /v1/thoughts/revise",
    WRITE,
    tool="ianagents_revise",
    example={"content": "Use UnoCSS."},
)
async def revise(call: Call, request: Revise) -> Revised:
    """Supersede a thought, and get back all its versions."""
    old = OneThought(uuid=request.supersedes, chain_key=request.chain_key)
    chain, thought = await fetch_one(call, old, None)
    agent_id = request.agent_id or thought.event.agent_id
    if agent_id == SERVER_AGENT:
        raise Invalid(
            "agent_id: the server wrote the old thought, so say who revises it.", field="agent_id"
        )
    new = await supersede_in(call, chain, request.model_copy(update={"agent_id": agent_id}))
    return Revised(**dict(await _versions(chain, GetVersions(uuid=new.uuid))))
