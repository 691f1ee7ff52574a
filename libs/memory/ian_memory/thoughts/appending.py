"""How a new thought is asked for and acknowledged, on every route that takes one."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field, model_validator

from ian_common import clock
from ian_common.pacing import paced
from ian_memory.api.call import Call
from ian_memory.api.models import (
    MAX_LIST_ITEMS,
    Content,
    Fraction,
    Input,
    Instant,
    Label,
    Labels,
    Output,
    Uuid,
    When,
)
from ian_memory.chains.directory import Chain
from ian_memory.lifecycle.plan_index import PlanIndex
from ian_memory.thoughts.draft import Draft, Restated, Stored
from ian_memory.thoughts.events import Ref, ThoughtText
from ian_memory.thoughts.rules import AppendThoughts
from ian_memory.thoughts.vocabulary import SERVER_AGENT, Relation, Role, ThoughtType


def _not_reserved(agent_id: str) -> str:
    if agent_id.casefold() == SERVER_AGENT:
        raise ValueError("this id is reserved for the server. Choose another")
    return agent_id


AgentId = Annotated[Label, AfterValidator(_not_reserved)]


class NewRef(Input):
    uuid: Uuid
    relation: Relation = "references"

    @model_validator(mode="before")
    @classmethod
    def _from_bare_uuid(cls, data: Any) -> Any:
        return {"uuid": data} if isinstance(data, str) else data


class NewThought(Input):
    content: Content
    """One self-contained fact, decision or lesson."""
    agent_id: AgentId
    """Who is writing."""
    thought_type: ThoughtType = "Insight"
    """Decision, Constraint, Insight, LessonLearned, Mistake, Plan, TaskComplete, Handoff, ..."""
    thought_role: Role = "Memory"
    tags: Labels = Field(default_factory=list)
    concepts: Labels = Field(default_factory=list)
    """A few keywords that link it to other thoughts."""
    refs: list[NewRef] = Field(default_factory=list, max_length=MAX_LIST_ITEMS)
    """Thoughts that it relates to."""
    importance: Fraction = 0.5
    """From 0.95 it is pinned."""
    confidence: Fraction | None = None
    session_id: Label | None = None
    agent_name: Label | None = None
    occurred_at: When | None = None
    """When it happened, if not now."""
    signing_key_id: Label | None = None
    thought_signature: Label | None = None
    """Ed25519 over the content, in base64."""
    dedup: bool = True
    """False saves it even if it restates a recent thought."""

    def draft(self) -> Draft:
        return Draft(
            agent_id=self.agent_id,
            text=ThoughtText(
                self.content,
                tuple(dict.fromkeys(self.tags)),
                tuple(dict.fromkeys(self.concepts)),
                self.session_id,
                self.agent_name,
                self.signing_key_id,
                self.thought_signature,
            ),
            thought_type=self.thought_type,
            role=self.thought_role,
            importance=self.importance,
            confidence=self.confidence,
            refs=tuple(dict.fromkeys([Ref(ref.uuid, ref.relation) for ref in self.refs])),
            occurred_at=self.occurred_at,
            dedup=self.dedup,
        )


def _absent(value: object) -> bool:
    return value is None


class SimilarThought(Output):
    uuid: str
    similarity: float


class PlanOutcome(Output):
    archived_plans: list[str] | None = Field(None, exclude_if=_absent)
    """The Plans that this TaskComplete ended."""
    candidate_plans: list[str] | None = Field(None, exclude_if=_absent)
    """Live Plans that share a tag with it. Archive any that are done too."""


class Appended(PlanOutcome):
    creates: ClassVar[bool] = True

    uuid: str
    id: int
    chain_key: str
    thought_type: str
    content_hash: str
    prev_hash: str | None
    chain_hash: str
    created_at: Instant
    position: int
    expires_at: Instant | None = Field(None, exclude_if=_absent)
    supersedes: str | None = Field(None, exclude_if=_absent)
    similar_to: SimilarThought | None = Field(None, exclude_if=_absent)
    """A recent thought that is much like this one. If this replaces it, supersede it."""
    chain_created: bool | None = Field(None, exclude_if=_absent)
    similar_chains: list[str] | None = Field(None, exclude_if=_absent)
    """Chains with names like that of the new one, in case it was a slip."""


class Deduplicated(PlanOutcome):
    dedup: Literal[True] = True
    similarity: float
    uuid: str
    """The thought that already says this."""
    position: int


async def append_to(
    call: Call,
    chain: Chain,
    thoughts: Sequence[NewThought | Draft],
    expected_head: str | None = None,
) -> list[Appended | Deduplicated]:
    drafts = [each if isinstance(each, Draft) else each.draft() async for each in paced(thoughts)]
    plans = await _plans_near(call, chain, drafts)
    command = AppendThoughts(drafts=drafts, expected_head=expected_head, plans=plans)
    results = await call.send(chain, command)
    replies = [acknowledge(chain, result) async for result in paced(results)]
    first = replies[0]
    if isinstance(first, Appended) and first.position == 0:
        first.chain_created = True
        first.similar_chains = await call.runtime.directory.similar_names(call.caller, chain.name)
    return replies


async def _plans_near(call: Call, chain: Chain, drafts: list[Draft]) -> tuple[str, ...]:
    tasks = [draft for draft in drafts if draft.thought_type == "TaskComplete"]
    if not (chain.exists and any(task.text.tags for task in tasks)):
        return ()
    return await (await call.view(chain, PlanIndex)).bearing_on(tasks, clock.now())


def acknowledge(chain: Chain, result: Stored | Restated) -> Appended | Deduplicated:
    reply = _reply(chain, result)
    if completion := result.completion:
        reply.archived_plans, reply.candidate_plans = completion.archived, completion.candidates
    return reply


def _reply(chain: Chain, result: Stored | Restated) -> Appended | Deduplicated:
    if isinstance(result, Restated):
        original = result.original
        return Deduplicated(
            similarity=original.similarity, uuid=original.uuid, position=result.position
        )
    similar = result.similar_to
    return Appended(
        uuid=result.uuid,
        id=result.id,
        chain_key=chain.name,
        thought_type=result.thought_type,
        content_hash=result.content_hash,
        prev_hash=result.prev_hash,
        chain_hash=result.chain_hash,
        created_at=result.at,
        position=result.position,
        expires_at=result.expires_at,
        supersedes=result.supersedes,
        similar_to=similar and SimilarThought(uuid=similar.uuid, similarity=similar.similarity),
    )
