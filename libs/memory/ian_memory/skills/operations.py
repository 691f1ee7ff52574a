from typing import Annotated, ClassVar, Literal

from pydantic import Field

from ian_accounts.access import READ, WRITE
from ian_common.errors import NotFound
from ian_memory.api.call import Call
from ian_memory.api.models import (
    Content,
    Description,
    Idempotent,
    InChain,
    Instant,
    Label,
    Labels,
    Offset,
    Output,
    PageSize,
)
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain
from ian_memory.skills import reading
from ian_memory.skills.events import SkillStatus, SkillText
from ian_memory.skills.reading import SkillDocument, SkillFilters, SkillSummary
from ian_memory.skills.rules import SkillTip, UploadSkill
from ian_memory.thoughts.appending import AgentId
from ian_memory.thoughts.reading import ForPeer

EXAMPLE = {"skill_id": "deploy-flow"}

# It must be usable as one segment of a path.
SkillId = Annotated[str, Field(max_length=128, pattern=r"^\w[\w.:@+-]*$")]


class Upload(Idempotent, InChain):
    skill_id: SkillId
    content: Content
    agent_id: AgentId
    name: Label | None = None
    description: Description = ""
    tags: Labels = []
    triggers: Labels = []
    """Words that mean it is needed."""
    format: Label = "markdown"
    signing_key_id: Label | None = None
    thought_signature: Label | None = None


class SkillSaved(Output):
    creates: ClassVar[bool] = True

    skill_id: str
    chain_key: str
    version: int
    status: Literal["active"] = "active"
    content_hash: str
    uploaded_at: Instant
    position: int


@operation(
    "POST /v1/skills/upload",
    WRITE,
    tool="ianagents_upload_skill",
    example={**EXAMPLE, "agent_id": "claude-code", "content": "1. Run the tests."},
)
async def upload_skill(call: Call, request: Upload) -> SkillSaved:
    """Save a runbook, guide or other long document. The same skill_id makes a new version."""
    chain = await call.chain_or_new(request.chain_key)
    await _allow_by_plan(call, chain, request.skill_id)
    text = SkillText(
        content=request.content,
        name=request.name or request.skill_id,
        description=request.description,
        format=request.format,
        tags=tuple(dict.fromkeys(request.tags)),
        triggers=tuple(dict.fromkeys(request.triggers)),
        signing_key_id=request.signing_key_id,
        thought_signature=request.thought_signature,
    )
    command = UploadSkill(skill_id=request.skill_id, agent_id=request.agent_id, text=text)
    saved = await call.send(chain, command)
    return SkillSaved(
        skill_id=request.skill_id,
        chain_key=chain.name,
        version=saved.version,
        content_hash=saved.content_hash,
        uploaded_at=saved.at,
        position=saved.position,
    )


async def _allow_by_plan(call: Call, chain: Chain, skill_id: str) -> None:
    """New versions and revoked skills do not count."""
    plan = call.plan(chain)
    if plan.skills_per_chain is not None:
        skills = await chain.log.records_of(SkillTip)
        if skill_id not in skills:
            kept = sum(tip.status != "revoked" for tip in skills.values())
            plan.allow("skills_per_chain", kept + 1)


class SearchSkills(SkillFilters, InChain):
    limit: PageSize = 25
    offset: Offset = 0


class Skills(Output):
    skills: list[SkillSummary]
    total: int
    limit: int
    offset: int


@operation("POST /v1/skills/search", READ, tool="ianagents_search_skill", reads_only=True)
async def search_skills(call: Call, request: SearchSkills) -> Skills:
    """Find saved runbooks and guides."""
    found = await reading.find_skills(call, await call.chain(request.chain_key), request)
    page = found[request.offset : request.offset + request.limit]
    return Skills(
        skills=[reading.summary(skill, skill.latest) for skill in page],
        total=len(found),
        limit=request.limit,
        offset=request.offset,
    )


class ReadSkill(ForPeer, InChain):
    skill_id: Label
    version: Annotated[int, Field(ge=1)] | None = None
    """By default, the latest."""


@operation("GET /v1/skills/{skill_id}", READ, tool="ianagents_read_skill", example=EXAMPLE)
async def read_skill(call: Call, request: ReadSkill) -> SkillDocument:
    """A skill in full."""
    chain = await call.chain(request.chain_key)
    skill = await reading.require_skill(call, chain, request.skill_id, request.peer_id)
    latest = skill.latest.event.version
    wanted = [
        (skill, each)
        for each in skill.versions
        if each.event.version == (request.version or latest) and each.is_visible_to(request.peer_id)
    ]
    for document in await reading.documents(chain, wanted):
        return document
    raise NotFound(
        f"This skill has no such version. Its latest is {latest}.",
        code="version_not_found",
        field="version",
    )


class ListVersions(ForPeer, InChain):
    skill_id: Label
    limit: PageSize = 100
    offset: Offset = 0


class SkillVersions(Output):
    skill_id: str
    status: SkillStatus
    versions: list[SkillSummary]
    total: int
    limit: int
    offset: int


@operation(
    "GET /v1/skills/{skill_id}/versions", READ, tool="ianagents_skill_versions", example=EXAMPLE
)
async def skill_versions(call: Call, request: ListVersions) -> SkillVersions:
    """A skill's versions, oldest first, without their content."""
    chain = await call.chain(request.chain_key)
    skill = await reading.require_skill(call, chain, request.skill_id, request.peer_id)
    visible = [each for each in skill.versions if each.is_visible_to(request.peer_id)]
    page = visible[request.offset : request.offset + request.limit]
    return SkillVersions(
        skill_id=request.skill_id,
        status=skill.status,
        versions=[reading.summary(skill, version) for version in page],
        total=len(visible),
        limit=request.limit,
        offset=request.offset,
    )
