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
    signature_verified: bool = False
    copied_from: str | None = None
    """In a fork, the thought that this one was first written as."""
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
    lifetime: int | None = None
    """How long it was last given to live, which is what a restatement gives it again."""

    def has_expired(self, at: int) -> bool:
        return self.expires_at is not None and self.expires_at <= at

    def is_archived(self, at: int) -> bool:
        """An expired thought counts as archived, whether or not that has been recorded yet."""
        return self.archived or self.has_expired(at)

    def is_live(self, at: int) -> bool:
        return not (self.erased or self.superseded_by or self.is_archived(at))


def first_status(event: ThoughtAppended) -> Status:
    lifetime = None if event.expires_at is None else event.expires_at - event.at
    return Status(event.expires_at, event.pinned, erased=event.payload is None, lifetime=lifetime)


class StatusChange(Event, kw_only=True):
    """Every reader of a thought's status, now or in the past, gets it from `apply`."""

    subject: str

    def apply(self, status: Status) -> Status:
        raise NotImplementedError


class ThoughtSuperseded(StatusChange, kw_only=True, tag="thought.superseded"):
    by: str

    def apply(self, status: Status) -> Status:
        return replace(status, superseded_by=self.by)


class ThoughtUnsuperseded(StatusChange, kw_only=True, tag="thought.unsuperseded"):
    def apply(self, status: Status) -> Status:
        return replace(status, superseded_by=None)


class ThoughtRestated(StatusChange, kw_only=True, tag="thought.restated"):
    """It was said again, which makes it recent and renews its expiry."""

    agent_id: str
    expires_at: int | None = None

    def apply(self, status: Status) -> Status:
        return replace(status, expires_at=self.expires_at)


class ThoughtArchived(StatusChange, kw_only=True, tag="thought.archived"):
    completed_by: str | None = None
    """The TaskComplete that ended this Plan."""

    def apply(self, status: Status) -> Status:
        return replace(status, archived=True)


class ThoughtExpired(StatusChange, kw_only=True, tag="thought.expired"):
    """Puts an expiry on record. Reads have counted it as archived since its time came."""

    def apply(self, status: Status) -> Status:
        return replace(status, archived=True)


class ThoughtUnarchived(StatusChange, kw_only=True, tag="thought.unarchived"):
    """An expiry that has passed goes too, or it would archive the thought again at once."""

    def apply(self, status: Status) -> Status:
        if status.has_expired(self.at):
            status = replace(status, expires_at=None, lifetime=None)
        return replace(status, archived=False)


class ThoughtTtlSet(StatusChange, kw_only=True, tag="thought.ttl_set"):
    lifetime: int | None = None
    """From this event's time. None is for ever."""

    def apply(self, status: Status) -> Status:
        expires_at = None if self.lifetime is None else self.at + self.lifetime
        return replace(status, expires_at=expires_at, lifetime=self.lifetime)


class PinNote(msgspec.Struct, frozen=True, gc=False):
    reason: str


class ThoughtPinned(StatusChange, kw_only=True, tag="thought.pinned"):
    payload: PinNote | None = None

    def apply(self, status: Status) -> Status:
        return replace(status, pinned=True, expires_at=None, lifetime=None)


class ThoughtUnpinned(StatusChange, kw_only=True, tag="thought.unpinned"):
    def apply(self, status: Status) -> Status:
        return replace(status, pinned=False)


class ThoughtErased(Erasure, kw_only=True, tag="thought.erased"):
    subject: str


class TagRenamed(Event, kw_only=True, tag="tag.renamed"):
    """Applies to the thoughts before it."""

    old: str
    new: str
