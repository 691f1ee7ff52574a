import asyncio
from collections import defaultdict

from pydantic import Field

from ian_accounts.access import READ
from ian_common.errors import NotFound
from ian_memory.api.call import Call
from ian_memory.api.models import MAX_PAGE, InChain, Label, Output, Query
from ian_memory.api.operation import operation
from ian_memory.cerebro.drives import drives_in
from ian_memory.cerebro.reading import Listing, read_mind, with_text
from ian_memory.cerebro.router import STATES, StateName, choose
from ian_memory.cerebro.selfhood import nodes_in
from ian_memory.chains.directory import Chain
from ian_memory.context.rendering import contained
from ian_memory.personas.prompt import ANCHORS, DRIVES, SKILLS, STATE, Part, fit
from ian_memory.skills.reading import SkillDocument, SkillFilters, documents, find_skills
from ian_memory.skills.view import Skill
from ian_memory.thoughts.reading import ForPeer
from ian_memory.thoughts.vocabulary import PEER_PREFIX

PERSONA_PREFIX = "persona:"
EXAMPLE = {"persona": "nora"}
_NO_PEER = PEER_PREFIX
"""A peer with no name, who sees only what belongs to no peer."""
_MAX_DRIVES = 5


async def _personas(call: Call, chain: Chain, peer_tag: str | None) -> dict[str, list[Skill]]:
    """The active skills of each, in the order in which they were first uploaded."""
    skills = await find_skills(call, chain, SkillFilters(peer_id=peer_tag, status="active"))
    personas = defaultdict(list)
    for skill in sorted(skills, key=lambda each: each.versions[0].row):
        for tag in skill.latest.about.tags:
            if tag.startswith(PERSONA_PREFIX):
                personas[tag.removeprefix(PERSONA_PREFIX)].append(skill)
    return personas


async def _skills_of(call: Call, chain: Chain, persona: str, peer_tag: str | None) -> list[Skill]:
    skills = (await _personas(call, chain, peer_tag)).get(persona.removeprefix(PERSONA_PREFIX))
    if not skills:
        raise NotFound(
            "This chain has no such persona. Upload a skill tagged persona:NAME to make one.",
            code="persona_not_found",
            field="persona",
        )
    return skills


async def _latest(chain: Chain, skills: list[Skill]) -> list[SkillDocument]:
    return await documents(chain, [(skill, skill.latest) for skill in skills[:MAX_PAGE]])


class PersonaSummary(Output):
    persona: str
    skill_ids: list[str]


class Personas(Output):
    personas: list[PersonaSummary]
    total: int


@operation("GET /v1/personas", READ, tool="ianagents_persona_list")
async def persona_list(call: Call, request: Listing) -> Personas:
    """A chain's personas. Each is the skills tagged persona:NAME."""
    personas = await _personas(call, await call.chain(request.chain_key), request.peer_id)
    page = [
        PersonaSummary(persona=name, skill_ids=[s.latest.event.skill_id for s in personas[name]])
        for name in request.page(sorted(personas))
    ]
    return Personas(personas=page, total=len(personas))


class GetPersona(ForPeer, InChain):
    persona: Label


class Persona(Output):
    persona: str
    skills: list[SkillDocument]
    """The first 100."""


@operation("GET /v1/personas/{persona}", READ, tool="ianagents_persona_get", example=EXAMPLE)
async def persona_get(call: Call, request: GetPersona) -> Persona:
    """A persona's skills in full."""
    chain = await call.chain(request.chain_key)
    skills = await _skills_of(call, chain, request.persona, request.peer_id)
    return Persona(persona=request.persona, skills=await _latest(chain, skills))


class Assemble(GetPersona):
    max_tokens: int = Field(8000, ge=100, le=200_000)
    text: Query | None = None
    """The message to be answered, from which the state is routed."""
    state: StateName | None = None
    """Overrides the routing."""


class Assembled(Output):
    prompt: str
    tokens: int
    state: str | None
    omitted: list[str]
    """The skills, thoughts and state that did not fit."""


@operation(
    "POST /v1/personas/{persona}/assemble",
    READ,
    tool="ianagents_persona_assemble",
    reads_only=True,
    example=EXAMPLE,
)
async def persona_assemble(call: Call, request: Assemble) -> Assembled:
    """One prompt: a persona's skills, anchors, drives and state. No peer's without peer_id."""
    chain = await call.chain(request.chain_key)
    peer_tag = request.peer_id or _NO_PEER
    skills = await _skills_of(call, chain, request.persona, peer_tag)
    written = [
        Part(SKILLS, each.skill_id, f"\n{each.content.strip()}\n")
        for each in await _latest(chain, skills)
    ]
    state = request.state or (choose(STATES, request.text).name if request.text else None)
    turn = [Part(STATE, state, f"{state}: {STATES[state].manner}\n")] if state else []
    remembered, beyond = await _remembered(call, chain, peer_tag)
    parts = [*written[:1], *turn, *remembered, *written[1:]]
    prompt, tokens, omitted = await asyncio.to_thread(fit, parts, request.max_tokens)
    omitted += [*beyond, *(each.latest.event.skill_id for each in skills[MAX_PAGE:])]
    return Assembled(prompt=prompt, tokens=tokens, state=state, omitted=omitted)


async def _remembered(call: Call, chain: Chain, peer_tag: str) -> tuple[list[Part], list[str]]:
    """Anchors and drives, and the UUIDs of those past the most that a prompt takes."""
    mind = await read_mind(call, chain, peer_tag)
    anchors, drives = [each for each in nodes_in(mind) if each.anchor], drives_in(mind)
    parts = [
        Part(ANCHORS, each.uuid, f"- {contained(each.content)}\n")
        for each in await with_text(chain, anchors[:MAX_PAGE])
    ]
    parts += [
        Part(DRIVES, each.uuid, f"- ({each.pressure:.2f}) {contained(each.content)}\n")
        for each in await with_text(chain, drives[:_MAX_DRIVES])
    ]
    return parts, [each.uuid for each in (*anchors[MAX_PAGE:], *drives[_MAX_DRIVES:])]
