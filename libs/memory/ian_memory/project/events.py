import unicodedata
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import msgspec
import regex

from ian_common.log.events import Erasure, Event

EntryType: TypeAlias = Literal["entity", "place", "thing"]
ENTRY_TYPES: tuple[EntryType, ...] = get_args(EntryType)
# What cannot be seen, such as a zero-width space or a soft hyphen.
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")


def composed(text: str) -> str:
    """The same for texts that differ only in Unicode form, or in the shape of an apostrophe."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("\u2019", "'")


def folded(text: str) -> str:
    """Like `composed`, and whatever their case or spacing."""
    return " ".join(composed(composed(text).casefold()).split())


class NameKey(NamedTuple):
    """What makes two mentions the same entry."""

    name: str
    type: EntryType
    peer: str | None


class EntryText(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    type: EntryType
    hint: str = ""
    characteristics: tuple[str, ...] = ()
    date_of_origin: str | None = None
    status: str | None = None
    peer: str | None = None

    @property
    def key(self) -> NameKey:
        return NameKey(folded(self.name), self.type, self.peer)

    def prose(self) -> str:
        parts = (self.name, self.hint, ", ".join(self.characteristics), self.status)
        return ". ".join(filter(None, parts))


class RelationshipText(msgspec.Struct, frozen=True, gc=False):
    label: str


class EventText(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    topic: str
    summary: str = ""
    status: str | None = None
    payload: dict[str, Any] = {}
    peer: str | None = None

    def prose(self) -> str:
        return ". ".join(filter(None, (self.topic, self.summary, self.status)))


class Source(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The turn that taught a generation."""

    turn: str
    said_at: int
    conversation: str | None = None


class ProjectEvent(Event, kw_only=True):
    generation: int


class ProjectChange(ProjectEvent, kw_only=True):
    """Holds the whole of its subject, so a subject's state is simply its last change."""

    subject: str


class EntryWritten(ProjectChange, kw_only=True, tag="project.entry_written"):
    payload: EntryText | None = None
    takes_name: bool = False
    """It was created or renamed."""
    status_at: int | None = None
    """When the last event that set its status happened, or was recorded if that was sooner."""


class EntryForgotten(ProjectChange, kw_only=True, tag="project.entry_forgotten"):
    """Ends the entry's relationships too. Its UUID is never used again."""


class RelationshipSet(ProjectChange, kw_only=True, tag="project.relationship_set"):
    payload: RelationshipText | None = None
    source: str
    target: str


class RelationshipRemoved(ProjectChange, kw_only=True, tag="project.relationship_removed"):
    pass


class EventRecorded(ProjectChange, kw_only=True, tag="project.event_recorded"):
    payload: EventText | None = None
    related: tuple[str, ...] = ()
    occurred_at: int


class GenerationCommitted(ProjectEvent, kw_only=True, tag="project.generation_committed"):
    """Follows the changes that it commits."""

    flushed_through: int = 0
    """The number of the last of its actor's staged writes that it took in."""
    source: Source | None = None


class EntryErased(Erasure, kw_only=True, tag="project.entry_erased"):
    subject: str
