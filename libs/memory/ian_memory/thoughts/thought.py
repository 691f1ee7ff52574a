"""A thought as its events have left it."""

from functools import cached_property

import msgspec
from msgspec.structs import replace

from ian_common.log.state import Record, State, evolves, folds
from ian_memory.thoughts.events import (
    Status,
    StatusChange,
    TagRenamed,
    ThoughtAppended,
    ThoughtErased,
    ThoughtPinned,
    ThoughtText,
    ThoughtUnpinned,
    first_status,
)
from ian_memory.thoughts.vocabulary import peers_among
from ian_memory.thoughts.wording import Words, words_of


class Thought(msgspec.Struct, frozen=True, dict=True):
    """An erased thought is no `Thought` at all, so no reader has to remember to skip it."""

    event: ThoughtAppended
    text: ThoughtText
    status: Status
    payload_positions: tuple[int, ...]
    """Every event about it that has a payload to erase."""
    pin_reason: str | None = None

    @property
    def uuid(self) -> str:
        return self.event.subject

    @cached_property
    def words(self) -> Words:
        return words_of(self.text.content)

    @cached_property
    def peers(self) -> frozenset[str]:
        return peers_among(self.text.tags)

    def is_visible_to(self, peer_tag: str | None) -> bool:
        return peer_tag is None or not self.peers or peer_tag in self.peers


class ErasedThought(msgspec.Struct, frozen=True):
    """The skeleton that remains, for following links through it."""

    event: ThoughtAppended
    status: Status


@folds(ThoughtAppended)
def _begin(_: None, event: ThoughtAppended) -> Thought | ErasedThought:
    if event.payload is None:
        return ErasedThought(event, first_status(event))
    return Thought(event, event.payload, first_status(event), (event.position,))


@folds(StatusChange)
def _change(thought: Thought | ErasedThought, event: StatusChange) -> Thought | ErasedThought:
    if isinstance(thought, Thought) and event.payload is not None:
        thought = replace(thought, payload_positions=(*thought.payload_positions, event.position))
    if isinstance(thought, Thought) and isinstance(event, ThoughtPinned | ThoughtUnpinned):
        thought = replace(thought, pin_reason=event.payload.reason if event.payload else None)
    return replace(thought, status=event.apply(thought.status))


@folds(ThoughtErased)
def _erase(thought: Thought | ErasedThought, _: ThoughtErased) -> ErasedThought:
    return ErasedThought(replace(thought.event, payload=None), replace(thought.status, erased=True))


class TagRenames(Record, frozen=True):
    renames: tuple[tuple[int, str, str], ...] = ()
    """Position, old tag and new tag."""

    def after(self, event: TagRenamed) -> "TagRenames":
        return TagRenames((*self.renames, (event.position, event.old, event.new)))

    def tags_of(self, thought: Thought) -> tuple[str, ...]:
        """The thought's tags as they are called now."""
        tags = thought.text.tags
        for position, old, new in self.renames:
            if position > thought.event.position and old in tags:
                tags = tuple(dict.fromkeys(new if tag == old else tag for tag in tags))
        return tags


@evolves(TagRenamed)
def _note_rename(state: State, event: TagRenamed) -> None:
    state.put(state.record(TagRenames).after(event))
