"""How skills are found and shown, on every route that returns one."""

from collections.abc import Sequence

from ian_memory.api.call import Call
from ian_memory.api.models import Instant, Label, Labels, Output, Query
from ian_memory.chains.directory import Chain
from ian_memory.search.keywords import scored_terms
from ian_memory.search.terms import query_words
from ian_memory.skills.events import SkillStatus, SkillUploaded
from ian_memory.skills.rules import no_such_skill, skill_revoked
from ian_memory.skills.view import Skill, SkillIndex, Version
from ian_memory.thoughts.reading import ForPeer


class SkillFilters(ForPeer):
    text: Query = ""
    """Words of its name, description, triggers or tags."""
    tags_any: Labels = []
    status: SkillStatus | None = None
    """By default, all but revoked."""
    uploaded_by_agent: Label | None = None

    def admits(self, skill: Skill) -> bool:
        latest = skill.latest
        return (
            latest.is_visible_to(self.peer_id)
            and (skill.status == self.status if self.status else skill.status != "revoked")
            and self.uploaded_by_agent in (None, latest.event.agent_id)
            and not (self.tags_any and set(self.tags_any).isdisjoint(latest.about.tags))
        )


class SkillSummary(Output):
    skill_id: str
    version: int
    latest_version: int
    status: SkillStatus
    status_reason: str | None
    name: str
    description: str
    tags: tuple[str, ...]
    triggers: tuple[str, ...]
    format: str
    content_hash: str
    agent_id: str
    uploaded_at: Instant


class SkillDocument(SkillSummary):
    content: str
    signing_key_id: str | None
    thought_signature: str | None


async def find_skills(call: Call, chain: Chain, filters: SkillFilters) -> list[Skill]:
    """The best match first, or else the last uploaded."""
    index = await call.view(chain, SkillIndex)
    found = sorted(filter(filters.admits, index.skills.values()), key=lambda each: -each.latest.row)
    if not filters.text.strip():
        return found
    scores = index.keywords.scores(scored_terms(query_words(filters.text)))
    matching = (each for each in found if scores[each.latest.row] > 0)
    return sorted(matching, key=lambda each: -scores[each.latest.row])


async def require_skill(call: Call, chain: Chain, skill_id: str, peer_tag: str | None) -> Skill:
    skill = (await call.view(chain, SkillIndex)).skills.get(skill_id)
    if skill is None or not skill.latest.is_visible_to(peer_tag):
        raise no_such_skill(skill_id)
    return skill


async def documents(chain: Chain, wanted: Sequence[tuple[Skill, Version]]) -> list[SkillDocument]:
    """With their content, which a revoked skill never gives."""
    if any(skill.status == "revoked" for skill, _ in wanted):
        raise skill_revoked()
    summaries = {version.event.position: summary(skill, version) for skill, version in wanted}
    events = await chain.log.events_at(list(summaries))
    texts = {each.position: each.payload for each in events if isinstance(each, SkillUploaded)}
    return [
        SkillDocument(
            **dict(about),
            content=text.content,
            signing_key_id=text.signing_key_id,
            thought_signature=text.thought_signature,
        )
        for position, about in summaries.items()
        if (text := texts.get(position))
    ]


def summary(skill: Skill, version: Version) -> SkillSummary:
    event, about, _ = version
    return SkillSummary(
        skill_id=event.skill_id,
        version=event.version,
        latest_version=skill.latest.event.version,
        status=skill.status,
        status_reason=skill.reason,
        name=about.name,
        description=about.description,
        tags=about.tags,
        triggers=about.triggers,
        format=about.format,
        content_hash=event.content_hash,
        agent_id=event.agent_id,
        uploaded_at=event.at,
    )
