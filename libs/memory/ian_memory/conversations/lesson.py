"""What the model answers in a memory pass. Every field is required, as strict schemas demand."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from ian_memory.project.events import EntryType


class _Answer(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)


class Named(_Answer):
    name: str
    type: EntryType


class LearnedEntry(Named):
    new_name: str | None
    """Only when the name in memory is wrong or has changed."""
    hint: str | None
    """One or two sentences. It replaces the old hint, so keep what is still true."""
    characteristics: list[str]
    """Simple adjectives to add."""
    remove_characteristics: list[str]
    date_of_origin: str | None
    """When it was born, founded or made: 1990, 1990-05 or 1990-05-01."""
    status: str | None


class Pair(_Answer):
    source: Named
    target: Named


class LearnedRelationship(Pair):
    label: str
    """Reads as source, label, target: "mentor of"."""


class Detail(_Answer):
    key: str
    value: str


class LearnedEvent(_Answer):
    topic: str
    status: str | None
    """Becomes the status of every related entry."""
    summary: str
    details: list[Detail]
    related: list[Named]
    occurred_at: str | None
    """An ISO 8601 date or time."""


class Dropped(Named):
    reason: Literal["asked", "unsubstantiated"]


class Lesson(_Answer):
    entries: list[LearnedEntry]
    remove_relationships: list[Pair]
    relationships: list[LearnedRelationship]
    events: list[LearnedEvent]
    forget: list[Dropped]
