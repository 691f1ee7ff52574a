from typing import Annotated, Any, ClassVar, get_args

from msgspec.structs import replace
from pydantic import Field, StringConstraints, model_validator

from ian_accounts.access import READ, WRITE
from ian_common.errors import NotFound
from ian_memory.api.call import Call
from ian_memory.api.models import Idempotent, InChain, Label, Output, Uuid
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain
from ian_memory.thoughts.appending import Appended, Deduplicated, NewThought, append_to
from ian_memory.thoughts.draft import Draft, Inheritable
from ian_memory.thoughts.events import ThoughtAppended
from ian_memory.thoughts.reading import ForPeer, OneThought, ThoughtDetail, fetch_one, show
from ian_memory.thoughts.thought import Thought
from ian_memory.thoughts.vocabulary import ThoughtType, peers_among

MAX_BATCH = 1000
EXAMPLE = {"agent_id": "claude-code", "content": "We use Postgres 18."}


class Guarded(Idempotent):
    expected_head: Annotated[str, StringConstraints(pattern="^([0-9a-f]{64})?$")] | None = None
    """Write only if this is the last thought's chain_hash. Empty expects no thought yet."""


class Append(Guarded, NewThought, InChain):
    pass


@operation("POST /v1/thoughts", WRITE, tool="ianagents_append", example=EXAMPLE)
async def append(call: Call, request: Append) -> Appended | Deduplicated:
    """Save a decision, constraint, lesson or fact that will matter in a later session."""
    chain = await call.chain_or_new(request.chain_key)
    return (await append_to(call, chain, [request], request.expected_head))[0]


@operation(
    "POST /v1/thoughts/retrospective", WRITE, tool="ianagents_append_retrospective", example=EXAMPLE
)
async def append_retrospective(call: Call, request: Append) -> Appended | Deduplicated:
    """Save a lesson learned: the type is LessonLearned and the role Retrospective."""
    forced = {"thought_type": "LessonLearned", "thought_role": "Retrospective"}
    return await append(call, request.model_copy(update=forced))


class AppendBatch(Guarded, InChain):
    thoughts: list[NewThought] = Field(min_length=1, max_length=MAX_BATCH)
    agent_id: Label | None = None
    """For the thoughts that name no agent."""

    @model_validator(mode="before")
    @classmethod
    def _share_agent(cls, data: Any) -> Any:
        match data:
            case {"agent_id": str(agent_id), "thoughts": list(thoughts)}:
                shared = [
                    {"agent_id": agent_id, **t} if isinstance(t, dict) else t for t in thoughts
                ]
                return {**data, "thoughts": shared}
        return data


class AppendedBatch(Output):
    creates: ClassVar[bool] = True

    results: list[Appended | Deduplicated]


@operation(
    "POST /v1/thoughts/batch", WRITE, tool="ianagents_append_batch", example={"thoughts": [EXAMPLE]}
)
async def append_batch(call: Call, request: AppendBatch) -> AppendedBatch:
    """Save up to 1,000 thoughts in order, all or nothing."""
    chain = await call.chain_or_new(request.chain_key)
    results = await append_to(call, chain, request.thoughts, request.expected_head)
    return AppendedBatch(results=results)


class Supersede(Guarded, NewThought):
    supersedes: Uuid
    """The thought that is no longer true."""
    chain_key: Label | None = None
    thought_type: ThoughtType = "Correction"

    def draft(self) -> Draft:
        given = set(self.model_fields_set)
        # A peer alone says whose it is, and leaves open what it is about.
        if self.tags and peers_among(self.tags) == set(self.tags):
            given.remove("tags")
        inherits = tuple(name for name in get_args(Inheritable) if name not in given)
        return replace(super().draft(), supersedes=self.supersedes, inherits=inherits)


@operation("POST /v1/thoughts/supersede", WRITE, tool="ianagents_supersede", example=EXAMPLE)
async def supersede(call: Call, request: Supersede) -> Appended:
    """Replace a thought that is wrong or out of date. The old one stays in the history."""
    chain = await call.chain_of(request.supersedes, request.chain_key)
    return await supersede_in(call, chain, request)


async def supersede_in(call: Call, chain: Chain, request: Supersede) -> Appended:
    (reply,) = await append_to(call, chain, [request], request.expected_head)
    assert isinstance(reply, Appended)
    return reply


class GetThought(ForPeer, OneThought):
    pass


@operation("GET /v1/thoughts/{uuid}", READ, tool="ianagents_get_thought")
async def get_thought(call: Call, request: GetThought) -> ThoughtDetail:
    """One thought in full, by its UUID."""
    chain, thought = await fetch_one(call, request, request.peer_id)
    return (await show(chain.log, chain.name, [thought]))[0]


class ChainEnd(ForPeer, InChain):
    pass


@operation("GET /v1/thoughts/head", READ, tool="ianagents_head")
async def head(call: Call, request: ChainEnd) -> ThoughtDetail:
    """The newest thought of a chain."""
    return await _first_from_end(call, request, backward=True)


@operation("GET /v1/thoughts/genesis", READ, tool="ianagents_genesis")
async def genesis(call: Call, request: ChainEnd) -> ThoughtDetail:
    """The first thought of a chain."""
    return await _first_from_end(call, request, backward=False)


async def _first_from_end(call: Call, request: ChainEnd, backward: bool) -> ThoughtDetail:
    chain = await call.chain(request.chain_key)
    async for uuids in chain.log.walk_subjects(ThoughtAppended, backward):
        thoughts = await chain.log.subjects(Thought, uuids)
        for uuid in uuids:
            if uuid in thoughts and thoughts[uuid].is_visible_to(request.peer_id):
                return (await show(chain.log, chain.name, [thoughts[uuid]]))[0]
    raise NotFound("This chain has no thought yet.", code="chain_empty")
