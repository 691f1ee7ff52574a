"""What every Cerebro write takes. The content is the agent's own, so it is what gets signed."""

import msgspec
from msgspec.structs import replace

from ian_memory.api.call import Call
from ian_memory.api.models import Content, Idempotent, InChain, Label, Labels, When
from ian_memory.cerebro.facts import Facts
from ian_memory.cerebro.rules import FollowUp
from ian_memory.thoughts.appending import (
    AgentId,
    Appended,
    Deduplicated,
    acknowledge,
    append_to,
)
from ian_memory.thoughts.draft import Draft
from ian_memory.thoughts.events import Ref, ThoughtText
from ian_memory.thoughts.reading import OneThought
from ian_memory.thoughts.vocabulary import PeerTag

EXAMPLE = {"agent_id": "nora", "content": "I checked in with Ana."}
NOTE_IMPORTANCE = 0.2
"""Of bookkeeping, which should not crowd out what it is about."""


class Written(Idempotent):
    content: Content
    agent_id: AgentId
    peer_id: PeerTag | None = None
    """Keep it to this peer."""
    occurred_at: When | None = None
    signing_key_id: Label | None = None
    thought_signature: Label | None = None

    def draft(self, thought_type: str, facts: Facts | None, importance: float = 0.5) -> Draft:
        """Never deduplicated: the same words on another day are another forecast or outcome."""
        text = ThoughtText(
            self.content,
            tags=(self.peer_id,) if self.peer_id else (),
            signing_key_id=self.signing_key_id,
            thought_signature=self.thought_signature,
            details=msgspec.to_builtins(facts),
        )
        return Draft(
            agent_id=self.agent_id,
            text=text,
            thought_type=thought_type,
            importance=importance,
            occurred_at=self.occurred_at,
            dedup=False,
            pinned=False,
        )


class Opening(Written, InChain):
    tags: Labels = []
    concepts: Labels = []

    def draft(self, thought_type: str, facts: Facts | None, importance: float = 0.5) -> Draft:
        draft = super().draft(thought_type, facts, importance)
        tags = tuple(dict.fromkeys((*self.tags, *draft.text.tags)))
        concepts = tuple(dict.fromkeys(self.concepts))
        return replace(draft, text=replace(draft.text, tags=tags, concepts=concepts))


class Following(Written, OneThought):
    pass


def stored(reply: Appended | Deduplicated) -> Appended:
    assert isinstance(reply, Appended)
    return reply


async def save(call: Call, request: Opening, draft: Draft) -> Appended:
    chain = await call.chain_or_new(request.chain_key)
    return stored((await append_to(call, chain, [draft]))[0])


async def follow(
    call: Call, request: Following, thought_type: str, draft: Draft, ends_it: bool = False
) -> Appended:
    """Saves `draft` about the named thought, which must be a live one of `thought_type`."""
    chain = await call.chain_of(request.uuid, request.chain_key)
    if ends_it:
        draft = replace(draft, supersedes=request.uuid)
    else:
        draft = replace(draft, refs=(Ref(request.uuid, "references"),))
    command = FollowUp(
        draft=draft, about={"uuid": request.uuid}, types=(thought_type,), peer_tag=request.peer_id
    )
    return stored(acknowledge(chain, await call.send(chain, command)))
