from typing import Any, ClassVar

import msgspec
from msgspec.structs import replace

from ian_common.log.events import Erasure, Event


class Ref(msgspec.Struct, frozen=True, gc=False):
    uuid: str
    relation: str


class ThoughtText(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The part of a thought that erasing destroys."""

    content: str
    tags: tuple[str, ...] = ()
    concepts: tuple[str, ...] = ()
    session_id: str | None = None
    agent_name: str | None = None
    signing_key_id: str | None = None
    thought_signature: str | None = None
    details: dict[str, Any] | None = None
    """Structured fields of a thought that another feature wrote, such as an audit action."""


class ThoughtAppended(Event, kw_only=True, tag="thought.appended"):
    begins_subject: ClassVar[bool] = True

    subject: str
    payload: ThoughtText | None = None
    id: int
    """The thought's ordinal in its chain, from 1."""
    agent_id: str
    thought_type: str
    role: str
    importance: float
    confidence: float | None = None
    refs: tuple[Ref, ...] = ()
    occurred_at: int | None = None
    expires_at: int | None = None
    pinned: bool = False
    supersedes: str | None = None
    content_hash: str
    prev_hash: str | None = None
    chain_hash: str


class Status(msgspec.Struct, frozen=True, gc=False):
    """What can change about a thought."""

    expires_at: int | None = None
    pinned: bool = False
    superseded_by: str | None = None
    archived: bool = False
    erased: bool = False

    def is_archived(self, at: int) -> bool:
        """An expired thought counts as archived, whether or not that has been recorded yet."""
        return self.archived or (self.expires_at is not None and self.expires_at <= at)

    def is_live(self, at: int) -> bool:
        return not (self.erased or self.superseded_by or self.is_archived(at))


def first_status(event: ThoughtAppended) -> Status:
    return Status(event.expires_at, event.pinned, erased=event.payload is None)


class StatusChange(Event, kw_only=True):
    """Every reader of a thought's status, now or in the past, gets it from `apply`."""

    subject: str

    def apply(self, status: Status) -> Status:
        raise NotImplementedError


class ThoughtSuperseded(StatusChange, kw_only=True, tag="thought.superseded"):
    by: str

    def apply(self, status: Status) -> Status:
        return replace(status, superseded_by=self.by)


class ThoughtRestated(StatusChange, kw_only=True, tag="thought.restated"):
    """It was said again, which makes it recent and renews its expiry."""

    agent_id: str
    expires_at: int | None = None

    def apply(self, status: Status) -> Status:
        return replace(status, expires_at=self.expires_at)


class ThoughtErased(Erasure, kw_only=True, tag="thought.erased"):
    subject: str


class TagRenamed(Event, kw_only=True, tag="tag.renamed"):
    """Applies to the thoughts before it."""

    old: str
    new: str
