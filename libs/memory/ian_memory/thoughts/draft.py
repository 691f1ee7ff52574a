"""A thought that has been asked for, and what became of it."""

from typing import Literal, TypeAlias

import msgspec

from ian_common.ids import new_uuid
from ian_memory.thoughts.events import Ref, ThoughtText
from ian_memory.thoughts.vocabulary import AUTO_TTL

PIN_IMPORTANCE = 0.95

Inheritable: TypeAlias = Literal["tags", "concepts", "importance"]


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
    inherits: tuple[Inheritable, ...] = ()
    """What a correction takes from the thought that it supersedes."""
    dedup: bool = True
    expires_at: int | None = None
    auto_ttl: bool = True
    """Whether its type may give it an expiry, where `expires_at` gives none."""
    pinned: bool | None = None
    """None leaves it to the importance."""
    copied_from: str | None = None

    @property
    def pins(self) -> bool:
        return self.importance >= PIN_IMPORTANCE if self.pinned is None else self.pinned

    def expiry(self, now: int) -> int | None:
        lifetime = AUTO_TTL.get(self.thought_type)
        if lifetime and self.auto_ttl and self.expires_at is None and not self.pins:
            return now + lifetime
        return self.expires_at


class Likeness(msgspec.Struct, frozen=True, gc=False):
    uuid: str
    similarity: float


class Completion(msgspec.Struct, frozen=True, gc=False):
    """What a TaskComplete did to the Plans."""

    archived: list[str]
    candidates: list[str]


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
    completion: Completion | None = None


class Restated(msgspec.Struct, frozen=True, tag=True, gc=False):
    original: Likeness
    position: int
    completion: Completion | None = None

    @property
    def uuid(self) -> str:
        return self.original.uuid
