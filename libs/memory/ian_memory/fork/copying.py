"""Turns thoughts of one chain into the commands that write them in another."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from ian_memory.fork.identity import copy_uuid, origin_of
from ian_memory.fork.rules import CopyThoughts
from ian_memory.thoughts.draft import Draft
from ian_memory.thoughts.events import PinNote, Ref, ThoughtArchived, ThoughtPinned
from ian_memory.thoughts.thought import TagRenames, Thought


class Copier:
    """Give it the chosen thoughts oldest first. Links to any that were not chosen are dropped."""

    def __init__(self, target_uuid: str, chosen: Collection[str], renames: TagRenames) -> None:
        self._target_uuid = target_uuid
        self._chosen = set(chosen)
        self._renames = renames
        self._copies: dict[str, str] = {}
        self._replaces: dict[str, str] = {}
        """For a correction that is still to come, the copy that it supersedes."""

    def command(self, thoughts: Iterable[Thought]) -> CopyThoughts:
        command = CopyThoughts(drafts=[], verified=set(), changes=[])
        for thought in thoughts:
            draft, successor = self._draft(thought), thought.status.superseded_by
            self._copies[thought.uuid] = draft.uuid
            command.drafts.append(draft)
            if thought.event.signature_verified:
                command.verified.add(draft.uuid)
            # Pinning again would remove an expiry that was set after the pin.
            if thought.pin_reason and draft.expires_at is None:
                note = PinNote(thought.pin_reason)
                command.changes.append(ThoughtPinned(subject=draft.uuid, payload=note))
            if successor and successor in self._chosen:
                self._replaces[successor] = draft.uuid
            # Without its correction, an outdated thought would otherwise be current again.
            if thought.status.archived or (successor and successor not in self._chosen):
                command.changes.append(ThoughtArchived(subject=draft.uuid))
        return command

    def _draft(self, thought: Thought) -> Draft:
        event, copies = thought.event, self._copies
        return Draft(
            uuid=copy_uuid(self._target_uuid, origin_of(event)),
            agent_id=event.agent_id,
            text=replace(thought.text, tags=self._renames.tags_of(thought)),
            thought_type=event.thought_type,
            role=event.role,
            importance=event.importance,
            confidence=event.confidence,
            refs=tuple(Ref(copies[r.uuid], r.relation) for r in event.refs if r.uuid in copies),
            occurred_at=event.at if event.occurred_at is None else event.occurred_at,
            supersedes=self._replaces.pop(thought.uuid, None),
            expires_at=thought.status.expires_at,
            auto_ttl=False,
            pinned=thought.status.pinned,
            copied_from=origin_of(event),
        )
