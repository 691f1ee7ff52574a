"""Decides what a draft becomes. Every path that writes a thought goes through `append`."""

from msgspec.structs import replace

from ian_common.errors import Conflict, Invalid, NoSuchUuid, Refusal
from ian_common.log.commands import Command, Decision
from ian_common.log.state import Record, State, evolves
from ian_memory.agents.signing import admit
from ian_memory.chains.rules import ChainSettings
from ian_memory.lifecycle.completion import OpenPlans
from ian_memory.thoughts import dedup
from ian_memory.thoughts.draft import Draft, Likeness, Restated, Stored
from ian_memory.thoughts.events import (
    Ref,
    ThoughtAppended,
    ThoughtErased,
    ThoughtRestated,
    ThoughtSuperseded,
)
from ian_memory.thoughts.thought import TagRenames, Thought
from ian_memory.thoughts.vocabulary import peers_among
from ianagents import proofs


class Tip(Record, frozen=True):
    """The end of the chain of thoughts."""

    count: int = 0
    chain_hash: str | None = None
    at: int = 0
    recent: tuple[str, ...] = ()
    """The thoughts that dedup looks at, oldest first."""
    erased: int = 0


@evolves(ThoughtAppended)
def _extend(state: State, event: ThoughtAppended) -> None:
    tip = state.record(Tip)
    recent = (*tip.recent[1 - dedup.WINDOW :], event.subject)
    state.put(Tip(event.id, event.chain_hash, event.at, recent, tip.erased))


@evolves(ThoughtRestated)
def _make_recent(state: State, event: ThoughtRestated) -> None:
    tip = state.record(Tip)
    others = (uuid for uuid in tip.recent if uuid != event.subject)
    state.put(replace(tip, at=event.at, recent=(*others, event.subject)))


@evolves(ThoughtErased)
def _count_erasure(state: State, _: ThoughtErased) -> None:
    tip = state.record(Tip)
    state.put(replace(tip, erased=tip.erased + 1))


class AppendThoughts(Command[list[Stored | Restated]]):
    """All or nothing."""

    drafts: list[Draft]
    expected_head: str | None = None
    """Empty expects no thought at all."""
    plans: tuple[str, ...] = ()
    """Plans that a TaskComplete among the drafts may end, as the gateway's view knew them."""

    def decide(self, state: State) -> Decision[list[Stored | Restated]]:
        tip = state.record(Tip)
        head = tip.chain_hash
        if self.expected_head not in (None, head or ""):
            raise Conflict(
                "The chain has moved on since expected_head. Read its head and decide again.",
                code="head_mismatch",
                field="expected_head",
                head=head,
            )
        _ask_ahead(state, self.drafts)
        completes = any(draft.thought_type == "TaskComplete" for draft in self.drafts)
        # The recent thoughts include any Plan that has arrived since the gateway looked.
        plans = OpenPlans(state, (*self.plans, *tip.recent)) if completes else None
        results = []
        for index, draft in enumerate(self.drafts):
            try:
                result = yield from append(state, draft)
            except Refusal as refusal:
                if len(self.drafts) > 1:
                    refusal.details["index"] = index
                raise
            if plans is not None:
                completion = yield from plans.follow(draft, require_thought(state, result.uuid))
                result = replace(result, completion=completion)
            results.append(result)
        return results


def _ask_ahead(state: State, drafts: list[Draft]) -> None:
    """Has the writer load in one go what it would otherwise miss a draft at a time."""
    state.subjects(Thought, [ref.uuid for draft in drafts for ref in draft.refs])
    state.subjects(Thought, [draft.supersedes for draft in drafts if draft.supersedes])


def append(state: State, draft: Draft) -> Decision[Stored | Restated]:
    is_signed = admit(state, draft.agent_id, draft.text)
    _require_refs(state, draft)
    if draft.supersedes:
        return (yield from store(state, _as_correction(state, draft, draft.supersedes), is_signed))
    match = dedup.closest(state, state.record(Tip).recent, draft, state.record(ChainSettings).dedup)
    likeness = match and Likeness(match.thought.uuid, round(match.similarity, 2))
    if match and likeness and match.is_duplicate:
        restated = _restatement(state, match.thought, draft.agent_id)
        yield restated
        return Restated(likeness, restated.position)
    return (yield from store(state, draft, is_signed, likeness))


def require_thought(state: State, uuid: str) -> Thought:
    thought = state.subject(Thought, uuid)
    if thought is None:
        raise NoSuchUuid(uuid)
    return thought


def _require_refs(state: State, draft: Draft) -> None:
    for ref in draft.refs:
        if state.subject(Thought, ref.uuid) is None:
            raise Invalid(f"refs: this chain has no thought {ref.uuid}", field="refs")


def _as_correction(state: State, draft: Draft, uuid: str) -> Draft:
    old = require_thought(state, uuid)
    if winner := old.status.superseded_by:
        raise Conflict(
            f"This thought was already superseded by {winner}. Supersede that one instead.",
            code="already_superseded",
            superseded_by=winner,
        )
    if old.peers and not peers_among(draft.text.tags) <= old.peers:
        raise Invalid(
            "tags: a correction belongs to the peer of what it corrects. Leave out the peer: tag.",
            field="tags",
        )
    inherited = state.record(TagRenames).tags_of(old) if "tags" in draft.inherits else ()
    tags = tuple(dict.fromkeys((*inherited, *draft.text.tags, *sorted(old.peers))))
    concepts = old.text.concepts if "concepts" in draft.inherits else draft.text.concepts
    if "importance" in draft.inherits:
        draft = replace(draft, importance=old.event.importance, pinned=old.status.pinned)
    refs = tuple(dict.fromkeys((*draft.refs, Ref(uuid, "supersedes"))))
    return replace(draft, text=replace(draft.text, tags=tags, concepts=concepts), refs=refs)


def _restatement(state: State, thought: Thought, agent_id: str) -> ThoughtRestated:
    lifetime = thought.status.lifetime
    expires_at = None if lifetime is None else state.now + lifetime
    return ThoughtRestated(subject=thought.uuid, agent_id=agent_id, expires_at=expires_at)


def store(
    state: State, draft: Draft, signature_verified: bool, similar_to: Likeness | None = None
) -> Decision[Stored]:
    """Checks nothing: only a copy of what `append` once accepted may come straight here."""
    tip = state.record(Tip)
    content_hash = proofs.content_hash(draft.text.content)
    event = ThoughtAppended(
        subject=draft.uuid,
        payload=draft.text,
        id=tip.count + 1,
        agent_id=draft.agent_id,
        thought_type=draft.thought_type,
        role=draft.role,
        importance=draft.importance,
        confidence=draft.confidence,
        refs=draft.refs,
        occurred_at=draft.occurred_at,
        expires_at=draft.expiry(state.now),
        pinned=draft.pins,
        supersedes=draft.supersedes,
        signature_verified=signature_verified,
        copied_from=draft.copied_from,
        content_hash=content_hash,
        prev_hash=tip.chain_hash,
        chain_hash=proofs.chain_hash(tip.chain_hash, content_hash),
    )
    yield event
    if draft.supersedes:
        yield ThoughtSuperseded(subject=draft.supersedes, by=draft.uuid)
    return Stored(
        event.subject,
        event.id,
        event.position,
        event.at,
        event.thought_type,
        event.content_hash,
        event.prev_hash,
        event.chain_hash,
        event.expires_at,
        event.supersedes,
        similar_to,
    )
