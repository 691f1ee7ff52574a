"""Changes to thoughts that are already saved. Asking for what already holds changes nothing."""

from collections.abc import Iterator

import msgspec

from ian_common.log.commands import Command, Decision
from ian_common.log.events import Event
from ian_common.log.state import State
from ian_memory.thoughts.events import (
    PinNote,
    Status,
    ThoughtArchived,
    ThoughtErased,
    ThoughtExpired,
    ThoughtPinned,
    ThoughtTtlSet,
    ThoughtUnarchived,
    ThoughtUnpinned,
    ThoughtUnsuperseded,
)
from ian_memory.thoughts.thought import Thought


class Changed(msgspec.Struct, frozen=True, gc=False):
    uuid: str
    changed: bool
    status: Status
    """Afterwards."""


class ChangeThoughts(Command[list[Changed]], kw_only=True):
    """The result leaves out any of `uuids` that is no thought of the chain."""

    uuids: tuple[str, ...] = ()

    def change(self, thought: Thought, now: int) -> Iterator[Event]:
        raise NotImplementedError

    def decide(self, state: State) -> Decision[list[Changed]]:
        results = []
        for thought in state.subjects(Thought, dict.fromkeys(self.uuids)):
            size = state.size
            yield from self.change(thought, state.now)
            after = state.subject(Thought, thought.uuid)
            status = after.status if after else Status(erased=True)
            results.append(Changed(thought.uuid, state.size > size, status))
        return results


def _record_expiry(thought: Thought, now: int) -> Iterator[Event]:
    """Goes before any change of expiry, which must not depend on whether this was done already."""
    if thought.status.has_expired(now) and not thought.status.archived:
        yield ThoughtExpired(subject=thought.uuid)


class ExpireThoughts(ChangeThoughts):
    def change(self, thought: Thought, now: int) -> Iterator[Event]:
        return _record_expiry(thought, now)


class ArchiveThoughts(ChangeThoughts):
    def change(self, thought: Thought, now: int) -> Iterator[Event]:
        if not thought.status.is_archived(now):
            yield ThoughtArchived(subject=thought.uuid)


class UnarchiveThoughts(ChangeThoughts):
    def change(self, thought: Thought, now: int) -> Iterator[Event]:
        if thought.status.is_archived(now):
            yield ThoughtUnarchived(subject=thought.uuid)


class SetThoughtsTtl(ChangeThoughts, kw_only=True):
    lifetime: int | None

    def change(self, thought: Thought, now: int) -> Iterator[Event]:
        if self.lifetime is not None or thought.status.expires_at is not None:
            yield from _record_expiry(thought, now)
            yield ThoughtTtlSet(subject=thought.uuid, lifetime=self.lifetime)


class PinThoughts(ChangeThoughts, kw_only=True):
    reason: str | None = None
    """None keeps the reason of a thought that is pinned already."""

    def change(self, thought: Thought, now: int) -> Iterator[Event]:
        reason, status = self.reason or thought.pin_reason, thought.status
        if not status.pinned or status.expires_at is not None or reason != thought.pin_reason:
            yield from _record_expiry(thought, now)
            yield ThoughtPinned(subject=thought.uuid, payload=PinNote(reason) if reason else None)


class UnpinThoughts(ChangeThoughts):
    def change(self, thought: Thought, now: int) -> Iterator[Event]:
        if thought.status.pinned:
            yield ThoughtUnpinned(subject=thought.uuid)


class UnsupersedeThoughts(ChangeThoughts):
    def change(self, thought: Thought, now: int) -> Iterator[Event]:
        if thought.status.superseded_by:
            yield ThoughtUnsuperseded(subject=thought.uuid)


class EraseThoughts(ChangeThoughts):
    def change(self, thought: Thought, now: int) -> Iterator[Event]:
        yield ThoughtErased(subject=thought.uuid, positions=thought.payload_positions)
