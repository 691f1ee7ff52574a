"""How each change is asked for, alone or in a batch."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field

from ian_common.errors import Invalid
from ian_memory.api.models import (
    MAX_LIST_ITEMS,
    Description,
    Input,
    JsonObject,
    Label,
    Labels,
    Uuid,
    When,
    parse_uuid,
)
from ian_memory.project.changes import (
    ForgetEntry,
    RecordEvent,
    RemoveRelationship,
    SetRelationship,
    UpdateEntry,
    UpsertEntry,
)
from ian_memory.project.editor import MAX_CHARACTERISTICS
from ian_memory.project.events import EntryType, EventText, folded

Resolve: TypeAlias = Callable[[str, str], str]
"""From the name of a field and what it holds, to the UUID of an entry."""

_EMPTY: dict[str, Any] = {"hint": "", "characteristics": [], "date_of_origin": None, "status": None}


def _not_blank(name: str) -> str:
    if not folded(name):
        raise ValueError("this cannot be blank")
    return name


GenerationNumber = Annotated[int, Field(ge=0, lt=2**31 - 2)]
Name = Annotated[Label, AfterValidator(_not_blank)]
AnyCaseType = Annotated[
    EntryType, BeforeValidator(lambda sent: sent.lower() if isinstance(sent, str) else sent)
]


class NewEntry(Input):
    name: Name
    type: AnyCaseType
    """People and organizations are entities."""
    hint: Description | None = None
    """A short summary."""
    characteristics: Labels = []
    """Adjectives, added to those it has."""
    date_of_origin: Label | None = None
    status: Label | None = None
    generation: GenerationNumber | None = None
    """Write only if the entry is still at this one. 0 expects no entry."""

    def change(self, peer: str | None) -> UpsertEntry:
        return UpsertEntry(
            peer=peer,
            name=self.name,
            type=self.type,
            fields=self.model_dump(include={"hint", "date_of_origin", "status"}, exclude_none=True),
            characteristics=tuple(self.characteristics),
            generation=self.generation,
        )


class EntryEdit(Input):
    uuid: Uuid
    generation: GenerationNumber
    """The entry's generation when you read it."""
    name: Name | None = None
    type: AnyCaseType | None = None
    hint: Description | None = None
    characteristics: list[Label] | None = Field(None, max_length=MAX_CHARACTERISTICS)
    """Replaces them all."""
    date_of_origin: Label | None = None
    status: Label | None = None
    clear: list[Literal["hint", "date_of_origin", "status"]] = Field([], max_length=3)
    """Fields to empty."""

    def change(self, peer: str | None, null_clears: bool) -> UpdateEntry:
        editable = {"name", "type", *_EMPTY}
        nulls = self.model_fields_set & _EMPTY.keys() if null_clears else ()
        fields = {name: _EMPTY[name] for name in (*self.clear, *nulls)}
        fields |= self.model_dump(include=editable, exclude_none=True)
        return UpdateEntry(peer=peer, uuid=self.uuid, fields=fields, generation=self.generation)


class Forgetting(Input):
    uuid: Uuid
    generation: GenerationNumber | None = None
    """Only if the entry is still at this one."""

    def change(self, peer: str | None) -> ForgetEntry:
        return ForgetEntry(peer=peer, uuid=self.uuid, generation=self.generation)


class Ends(Input):
    source: Label = Field(validation_alias="from")
    target: Label = Field(validation_alias="to")

    def ends(self, resolve: Resolve) -> tuple[str, str]:
        return resolve("from", self.source), resolve("to", self.target)


class NewRelationship(Ends):
    label: Label
    """Such as "mentor of". It replaces the label that the pair has."""

    def change(self, peer: str | None, resolve: Resolve) -> SetRelationship:
        source, target = self.ends(resolve)
        return SetRelationship(peer=peer, source=source, target=target, label=self.label)


class OldRelationship(Ends):
    label: Label | None = None
    """Only if it has this label."""

    def change(self, peer: str | None, resolve: Resolve) -> RemoveRelationship:
        source, target = self.ends(resolve)
        return RemoveRelationship(peer=peer, source=source, target=target, label=self.label)


class NewEvent(Input):
    topic: Label
    """Such as meeting, employment or release."""
    status: Label | None = None
    """Becomes the status of the related entries."""
    summary: Description = ""
    payload: JsonObject = {}
    related: list[Label] = Field([], max_length=MAX_LIST_ITEMS)
    """The entries that took part."""
    occurred_at: When | None = None
    """When it happened, if not now."""

    def change(self, peer: str | None, resolve: Resolve) -> RecordEvent:
        return RecordEvent(
            peer=peer,
            text=EventText(self.topic, self.summary, self.status, self.payload),
            related=tuple(resolve("related", each) for each in self.related),
            occurred_at=self.occurred_at,
        )


def by_uuid(field: str, text: str) -> str:
    try:
        return parse_uuid(text)
    except ValueError:
        raise Invalid(f"{field}: give an entry's UUID", field=field) from None
