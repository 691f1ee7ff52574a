"""How a stored thought is fetched and shown, on every route that returns one."""

from collections.abc import Sequence
from typing import Any

from ian_common import clock
from ian_common.errors import NoSuchUuid
from ian_common.log.reader import ChainLog
from ian_memory.api.call import Call
from ian_memory.api.models import Input, Instant, Label, Output, Uuid
from ian_memory.chains.directory import Chain
from ian_memory.thoughts.thought import TagRenames, Thought
from ian_memory.thoughts.vocabulary import PeerTag


class ForPeer(Input):
    peer_id: PeerTag | None = None
    """See only this peer's thoughts, and those of no peer."""


class OneThought(Input):
    uuid: Uuid
    chain_key: Label | None = None


class RefDetail(Output):
    uuid: str
    relation: str


class ThoughtDetail(Output):
    uuid: str
    id: int
    chain_key: str
    thought_type: str
    thought_role: str
    content: str
    agent_id: str
    agent_name: str | None
    session_id: str | None
    tags: tuple[str, ...]
    concepts: tuple[str, ...]
    refs: list[RefDetail]
    importance: float
    confidence: float | None
    details: dict[str, Any] | None
    created_at: Instant
    occurred_at: Instant | None
    expires_at: Instant | None
    pinned: bool
    pin_reason: str | None
    archived: bool
    supersedes: str | None
    superseded_by: str | None
    signing_key_id: str | None
    thought_signature: str | None
    signature_verified: bool
    """Whether the signature was checked against a key of the agent's when it was saved."""
    content_hash: str
    prev_hash: str | None
    chain_hash: str
    position: int


async def fetch(
    log: ChainLog,
    chain_key: str,
    uuids: Sequence[str],
    as_of: int | None = None,
    renames: TagRenames | None = None,
) -> list[ThoughtDetail]:
    """In the order asked for, less any that is erased or is no thought."""
    thoughts = await log.subjects(Thought, uuids, as_of) if uuids else {}
    found = [thoughts[uuid] for uuid in uuids if uuid in thoughts]
    return await show(log, chain_key, found, as_of, renames)


async def fetch_one(call: Call, request: OneThought, peer_tag: str | None) -> tuple[Chain, Thought]:
    chain = await call.chain_of(request.uuid, request.chain_key)
    thought = (await chain.log.subjects(Thought, [request.uuid])).get(request.uuid)
    if thought is None or not thought.is_visible_to(peer_tag):
        raise NoSuchUuid(request.uuid)
    return chain, thought


async def show(
    log: ChainLog,
    chain_key: str,
    thoughts: Sequence[Thought],
    as_of: int | None = None,
    renames: TagRenames | None = None,
) -> list[ThoughtDetail]:
    """Giving the chain's `renames` saves reading them."""
    if renames is None:
        has_tags = any(thought.text.tags for thought in thoughts)
        renames = await log.record(TagRenames) if has_tags else TagRenames()
    at = clock.now() if as_of is None else as_of
    return [_detail(chain_key, each, renames.tags_of(each), at) for each in thoughts]


def _detail(chain_key: str, thought: Thought, tags: tuple[str, ...], at: int) -> ThoughtDetail:
    event, text, status = thought.event, thought.text, thought.status
    return ThoughtDetail(
        uuid=event.subject,
        id=event.id,
        chain_key=chain_key,
        thought_type=event.thought_type,
        thought_role=event.role,
        content=text.content,
        agent_id=event.agent_id,
        agent_name=text.agent_name,
        session_id=text.session_id,
        tags=tags,
        concepts=text.concepts,
        refs=[RefDetail(uuid=ref.uuid, relation=ref.relation) for ref in event.refs],
        importance=event.importance,
        confidence=event.confidence,
        details=text.details,
        created_at=event.at,
        occurred_at=event.occurred_at,
        expires_at=status.expires_at,
        pinned=status.pinned,
        pin_reason=thought.pin_reason,
        archived=status.is_archived(at),
        supersedes=event.supersedes,
        superseded_by=status.superseded_by,
        signing_key_id=text.signing_key_id,
        thought_signature=text.thought_signature,
        signature_verified=event.signature_verified,
        content_hash=event.content_hash,
        prev_hash=event.prev_hash,
        chain_hash=event.chain_hash,
        position=event.position,
    )
