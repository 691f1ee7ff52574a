"""Thoughts about other thoughts. The writer decides them, so a race has one winner."""

from msgspec.structs import replace

from ian_common.errors import Conflict, Invalid, NoSuchUuid
from ian_common.log.commands import Command, Decision
from ian_common.log.state import State
from ian_memory.cerebro.facts import SELF_TYPES, Need, facts_in
from ian_memory.lifecycle.rules import Changed, PinThoughts
from ian_memory.thoughts.draft import Draft, Restated, Stored
from ian_memory.thoughts.events import ThoughtArchived
from ian_memory.thoughts.rules import Tip, append, require_thought
from ian_memory.thoughts.thought import Thought
from ian_memory.thoughts.vocabulary import peers_among

_CORRECTION = ("Correction",)


def _require(
    state: State, uuid: str, types: tuple[str, ...], peer_tag: str | None, field: str = "uuid"
) -> Thought:
    """A thought of one of `types` that the peer can see, and that nothing has superseded."""
    thought = require_thought(state, uuid)
    if not thought.is_visible_to(peer_tag):
        raise NoSuchUuid(uuid)
    if thought.event.thought_type not in types:
        raise Invalid(
            f"{field}: give a thought of type {' or '.join(types)}.",
            code="wrong_thought_type",
            field=field,
        )
    if winner := thought.status.superseded_by:
        raise Conflict(
            f"This was already resolved, repaired or replaced, by {winner}.",
            code="already_superseded",
            superseded_by=winner,
        )
    return thought


def _refuse_archived(state: State, thought: Thought) -> None:
    if thought.status.is_archived(state.now):
        raise Conflict(f"{thought.uuid} is archived. Unarchive it first.", code="thought_archived")


class FollowUp(Command[Stored | Restated], kw_only=True):
    """Appends a thought about live ones, for no wider an audience than any of them has."""

    draft: Draft
    about: dict[str, str]
    """UUIDs, by the field of the request that gave each."""
    types: tuple[str, ...]
    peer_tag: str | None = None
    corrected: tuple[str, ...] = ()
    """Those that are Corrections, and count as the type that they corrected."""

    def decide(self, state: State) -> Decision[Stored | Restated]:
        state.subjects(Thought, self.about.values())
        audiences = [peers_among(self.draft.text.tags)]
        for field, uuid in self.about.items():
            types = _CORRECTION if uuid in self.corrected else self.types
            thought = _require(state, uuid, types, self.peer_tag, field)
            _refuse_archived(state, thought)
            audiences.append(thought.peers)
        limited = [each for each in audiences if each]
        peers = frozenset.intersection(*limited) if limited else frozenset()
        if limited and not peers:
            raise Invalid("to: these thoughts belong to different peers.", field="to")
        text = replace(self.draft.text, tags=tuple(sorted(peers)))
        return (yield from append(state, replace(self.draft, text=text)))


class SetDrive(Command[Stored | Restated], kw_only=True):
    """Supersedes the live drive of the same name and peer, if there is one."""

    draft: Draft
    name: str
    known: tuple[str, ...] = ()
    """The drives of that name in the gateway's view. Any set since then is among the recent."""

    def decide(self, state: State) -> Decision[Stored | Restated]:
        draft = self.draft
        for thought in state.subjects(Thought, (*self.known, *state.record(Tip).recent)):
            need = facts_in(thought.text.details)
            if (
                isinstance(need, Need)
                and need.name == self.name
                and thought.peers == peers_among(draft.text.tags)
                and thought.status.is_live(state.now)
            ):
                draft = replace(draft, supersedes=thought.uuid)
        return (yield from append(state, draft))


class RetireDrive(Command[Changed], kw_only=True):
    uuid: str
    peer_tag: str | None = None

    def decide(self, state: State) -> Decision[Changed]:
        drive = _require(state, self.uuid, ("Drive",), self.peer_tag)
        changed = not drive.status.is_archived(state.now)
        if changed:
            yield ThoughtArchived(subject=self.uuid)
        return Changed(self.uuid, changed, require_thought(state, self.uuid).status)


class PromoteBelief(Command[Changed], kw_only=True):
    """Pins the belief itself. A copy would outlive its erasure, and carry no signature."""

    uuid: str
    reason: str | None = None
    peer_tag: str | None = None
    corrected: tuple[str, ...] = ()

    def decide(self, state: State) -> Decision[Changed]:
        types = _CORRECTION if self.uuid in self.corrected else SELF_TYPES
        _refuse_archived(state, _require(state, self.uuid, types, self.peer_tag))
        changes = yield from PinThoughts(uuids=(self.uuid,), reason=self.reason).decide(state)
        return changes[0]
