"""A thought that has been asked for, and what became of it."""

import msgspec

from ian_common.ids import new_uuid
from ian_memory.thoughts.events import Ref, ThoughtText

PIN_IMPORTANCE = 0.95


class Draft(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    uuid: str = msgspec.field(default_factory=new_uuid)
    agent_id: str
    text: ThoughtText
    thought_type: str = "Insight"
    role: str = "Memory"
    importance: float = 0.5
    confidence: float | None = None
    refs: tuple[Ref, ...] = ()
    occurred_at: int | None = None
    supersedes: str | None = None
    dedup: bool = True

    @property
    def pins(self) -> bool:
        return self.importance >= PIN_IMPORTANCE


class Likeness(msgspec.Struct, frozen=True, gc=False):
    uuid: str
    similarity: float


class Stored(msgspec.Struct, frozen=True, omit_defaults=True, tag=True, gc=False):
    uuid: str
    id: int
    position: int
    at: int
    thought_type: str
    content_hash: str
    prev_hash: str | None
    chain_hash: str
    expires_at: int | None = None
    supersedes: str | None = None
    similar_to: Likeness | None = None


class Restated(msgspec.Struct, frozen=True, tag=True, gc=False):
    original: Likeness
    position: int
