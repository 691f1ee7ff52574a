"""Changes that have been asked for. These are also the stored form of staged writes."""

from functools import lru_cache
from typing import Any, TypeAlias
from uuid import UUID, uuid5

import msgspec

from ian_common.ids import new_uuid
from ian_memory.project.events import EntryType, EventText, NameKey, folded


@lru_cache(maxsize=4096)
def relationship_uuid(source: str, target: str) -> str:
    """One UUID for each ordered pair, so that a pair cannot have two relationships."""
    return str(uuid5(UUID(source), target))


class _Change(msgspec.Struct, kw_only=True, omit_defaults=True, tag_field="op"):
    peer: str | None = None
    """The peer that it is made for, who can change nothing that others see."""
    staged_id: int = 0
    place: str = ""
    """Where it stands in a batch, as in `entries.3`."""

    def subjects(self) -> tuple[str, ...]:
        """The UUIDs that it mentions."""
        raise NotImplementedError


class UpsertEntry(_Change, kw_only=True, tag="upsert"):
    uuid: str = msgspec.field(default_factory=new_uuid)
    """The UUID of the entry if it is new. If not, later changes may still call it this."""
    name: str
    type: EntryType
    fields: dict[str, str] = {}
    characteristics: tuple[str, ...] = ()
    remove_characteristics: tuple[str, ...] = ()
    generation: int | None = None

    @property
    def key(self) -> NameKey:
        return NameKey(folded(self.name), self.type, self.peer)

    def subjects(self) -> tuple[str, ...]:
        return (self.uuid,)


class UpdateEntry(_Change, kw_only=True, tag="update"):
    uuid: str
    fields: dict[str, Any]
    generation: int

    def subjects(self) -> tuple[str, ...]:
        return (self.uuid,)


class ForgetEntry(_Change, kw_only=True, tag="forget"):
    uuid: str
    generation: int | None = None
    if_present: bool = False

    def subjects(self) -> tuple[str, ...]:
        return (self.uuid,)


class SetRelationship(_Change, kw_only=True, tag="relate"):
    source: str
    target: str
    label: str

    def subjects(self) -> tuple[str, ...]:
        return (self.source, self.target, relationship_uuid(self.source, self.target))


class RemoveRelationship(_Change, kw_only=True, tag="unrelate"):
    source: str
    target: str
    label: str | None = None

    def subjects(self) -> tuple[str, ...]:
        return (self.source, self.target, relationship_uuid(self.source, self.target))


class RecordEvent(_Change, kw_only=True, tag="record"):
    uuid: str = msgspec.field(default_factory=new_uuid)
    text: EventText
    related: tuple[str, ...] = ()
    occurred_at: int | None = None
    spared: tuple[str, ...] = ()
    """Related entries that keep the status that they have."""

    def subjects(self) -> tuple[str, ...]:
        return (self.uuid, *self.related)


Change: TypeAlias = (
    UpsertEntry | UpdateEntry | ForgetEntry | SetRelationship | RemoveRelationship | RecordEvent
)
