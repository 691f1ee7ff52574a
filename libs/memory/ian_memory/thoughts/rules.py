"""Decides what a draft becomes. Every path that writes a thought goes through `append`."""

from msgspec.structs import replace

from ian_common.errors import Conflict, Invalid, NoSuchUuid
from ian_common.log.commands import Command, Decision
from ian_common.log.state import Record, State, evolves
from ian_memory.chains.rules import ChainSettings
from ian_memory.thoughts import dedup
from ian_memory.thoughts.draft import Draft, Likeness, Restated, Stored
from ian_memory.thoughts.events import (
    Ref,
    ThoughtAppended,
    ThoughtErased,
    ThoughtRestated,
    ThoughtSuperseded,
)
from ian_memory.thoughts.thought import Thought
from ian_memory.thoughts.vocabulary import PEER_PREFIX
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

    def decide(self, state: State) -> Decision[list[Stored | Restated]]:
        head = state.record(Tip).chain_hash
        if self.expected_head not in (None, head or ""):
            raise Conflict(
                "The chain has moved on since expected_head. Read its head and decide again.",
                code="head_mismatch",
                field="expected_head",
                head=head,
            )
        state.subjects(Thought, [ref.uuid for draft in self.drafts for ref in draft.refs])
        results = []
        for draft in self.drafts:
            results.append((yield from append(state, draft)))
        return results


def append(state: State, draft: Draft) -> Decision[Stored | Restated]:
    _require_refs(state, draft)
    if draft.supersedes:
        return (yield from _supersede(state, draft, draft.supersedes))
    match = dedup.closest(state, state.record(Tip).recent, draft, state.record(ChainSettings).dedup)
    likeness = match and Likeness(match.thought.uuid, round(match.similarity, 2))
    if match and likeness and match.is_duplicate:
        restated = _restatement(state, match.thought, draft.agent_id)
        yield restated
        return Restated(likeness, restated.position)
    return (yield from _store(state, draft, likeness))


def require_thought(state: State, uuid: str) -> Thought:
    thought = state.subject(Thought, uuid)
    if thought is None:
        raise NoSuchUuid(uuid)
    return thought


def _require_refs(state: State, draft: Draft) -> None:
    for ref in draft.refs:
        if state.subject(Thought, ref.uuid) is None:
            raise Invalid(f"refs: this chain has no thought {ref.uuid}", field="refs")


def _supersede(state: State, draft: Draft, uuid: str) -> Decision[Stored]:
    old = require_thought(state, uuid)
    if winner := old.status.superseded_by:
        raise Conflict(
            f"This thought was already superseded by {winner}. Supersede that one instead.",
            code="already_superseded",
            superseded_by=winner,
        )
    # A correction belongs to the peer of what it corrects, and to no other.
    tags = [tag for tag in draft.text.tags if not (old.peers and tag.startswith(PEER_PREFIX))]
    text = replace(draft.text, tags=(*tags, *sorted(old.peers)))
    refs = tuple(dict.fromkeys((*draft.refs, Ref(uuid, "supersedes"))))
    stored = yield from _store(state, replace(draft, text=text, refs=refs), None)
    yield ThoughtSuperseded(subject=uuid, by=draft.uuid)
    return stored


def _restatement(state: State, thought: Thought, agent_id: str) -> ThoughtRestated:
    """Gives the thought as long again as it was first given."""
    expires_at, first_expiry = thought.status.expires_at, thought.event.expires_at
    if expires_at is not None and first_expiry is not None:
        expires_at = max(expires_at, state.now + first_expiry - thought.event.at)
    return ThoughtRestated(subject=thought.uuid, agent_id=agent_id, expires_at=expires_at)


def _store(state: State, draft: Draft, similar_to: Likeness | None) -> Decision[Stored]:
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
        pinned=draft.pins,
        supersedes=draft.supersedes,
        content_hash=content_hash,
        prev_hash=tip.chain_hash,
        chain_hash=proofs.chain_hash(tip.chain_hash, content_hash),
    )
    yield event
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
