"""How entries, relationships and events are shown, on every route that returns one."""

from typing import Any, Self

from pydantic import Field

from ian_memory.api.models import Instant, Output
from ian_memory.project.editor import no_such_entry
from ian_memory.project.events import EntryType, EntryWritten, EventText, RelationshipSet
from ian_memory.project.moment import Moment
from ian_memory.thoughts.vocabulary import PEER_PREFIX

_RELATIONSHIPS_SHOWN = 100
_EVENTS_SHOWN = 20
_ERASED_EVENT = EventText("")


class Staged(Output):
    staged: int
    """How many of this key's writes are waiting for a flush."""


class AsOf(Staged):
    generation: int
    """The generation that was read."""


class Entry(Output):
    uuid: str
    name: str
    type: EntryType
    hint: str
    characteristics: tuple[str, ...]
    date_of_origin: str | None
    status: str | None
    peer_id: str | None
    generation: int
    """The one that last changed it, or 0 if none has yet."""
    created_at: Instant | None
    updated_at: Instant
    pending: bool
    """A staged write has changed it."""


class Mention(Output):
    """A ghost is an entry that has been forgotten. Its `generation` is the last that had it."""

    uuid: str
    name: str | None
    type: EntryType | None
    generation: int
    ghost: bool

    @classmethod
    def of(cls, moment: Moment, uuid: str, entry: EntryWritten | None, **more: Any) -> Self:
        """`entry` is what the moment has under this UUID."""
        if entry and (text := entry.payload):
            more |= {"name": text.name, "type": text.type, "ghost": False}
            return cls(uuid=uuid, generation=moment.committed_generation(entry), **more)
        forgotten = int(moment.history.forgotten.values[moment.history.rows[uuid]])
        generation = min(forgotten - 1, moment.generation)
        return cls(uuid=uuid, name=None, type=None, generation=generation, ghost=True, **more)


class Relationship(Output):
    source: str = Field(serialization_alias="from")
    target: str = Field(serialization_alias="to")
    label: str
    from_name: str | None
    to_name: str | None
    generation: int
    """0 while it is only staged."""


class EventSummary(Output):
    uuid: str
    topic: str
    status: str | None
    summary: str
    related: tuple[str, ...]
    occurred_at: Instant
    recorded_at: Instant


class EventDetail(EventSummary):
    payload: dict[str, Any]
    related_entries: list[Mention]
    peer_id: str | None
    erased: bool
    pending: bool
    """It is only staged, and has none of the fields below."""
    generation: int | None = None
    position: int | None = None
    content_hash: str | None = None
    """The hash of its leaf in the log."""
    prev_hash: str | None = None
    chain_hash: str | None = None


class EntryDetail(Staged, Entry):
    relationships: list[Relationship]
    """The newest 100, in either direction. Its neighborhood has them all."""
    relationship_count: int
    events: list[EventSummary]
    """The newest 20."""
    event_count: int


def peer_id_of(peer: str | None) -> str | None:
    return peer and peer.removeprefix(PEER_PREFIX)


def entry_of(moment: Moment, entry: EntryWritten) -> Entry:
    text, history = entry.payload, moment.history
    if text is None:
        raise no_such_entry(entry.subject)
    created = history.created.values[history.rows[entry.subject]]
    is_committed = created <= moment.generation
    return Entry(
        uuid=entry.subject,
        name=text.name,
        type=text.type,
        hint=text.hint,
        characteristics=text.characteristics,
        date_of_origin=text.date_of_origin,
        status=text.status,
        peer_id=peer_id_of(text.peer),
        generation=moment.committed_generation(entry),
        created_at=moment.view.generations[created - 1].commit.at if is_committed else None,
        updated_at=entry.at,
        pending=entry.generation > moment.generation,
    )


def entry_detail(moment: Moment, uuid: str) -> EntryDetail:
    entry = moment.entry(uuid)
    if entry is None:
        raise no_such_entry(uuid)
    history = moment.history
    row = history.rows[uuid]
    relationships, events = moment.relationships_of(row)[::-1], moment.events_of(row)[::-1]
    return EntryDetail(
        **vars(entry_of(moment, entry)),
        relationships=[
            relationship_of(moment, history.relationships.changes[number])
            for number in relationships[:_RELATIONSHIPS_SHOWN]
        ],
        relationship_count=len(relationships),
        events=[event_summary(moment, number) for number in events[:_EVENTS_SHOWN]],
        event_count=len(events),
        staged=moment.staged,
    )


def relationship_of(moment: Moment, relationship: RelationshipSet) -> Relationship:
    return Relationship(
        source=relationship.source,
        target=relationship.target,
        label=relationship.payload.label if relationship.payload else "",
        from_name=moment.history.name(relationship.source, moment.horizon),
        to_name=moment.history.name(relationship.target, moment.horizon),
        generation=relationship.generation if relationship.generation <= moment.generation else 0,
    )


def event_summary(moment: Moment, number: int) -> EventSummary:
    event = moment.history.events.changes[number]
    text = event.payload or _ERASED_EVENT
    return EventSummary(
        uuid=event.subject,
        topic=text.topic,
        status=text.status,
        summary=text.summary,
        related=event.related,
        occurred_at=event.occurred_at,
        recorded_at=event.at,
    )


def event_detail(moment: Moment, number: int) -> EventDetail:
    event = moment.history.events.changes[number]
    text, pending = event.payload or _ERASED_EVENT, event.generation > moment.generation
    placed: dict[str, Any] = {}
    if not pending:
        link = moment.view.event_links[number]
        placed = {"generation": event.generation, "position": event.position, **link._asdict()}
    return EventDetail(
        **vars(event_summary(moment, number)),
        payload=text.payload,
        related_entries=[Mention.of(moment, uuid, moment.entry(uuid)) for uuid in event.related],
        peer_id=peer_id_of(text.peer),
        erased=event.payload is None,
        pending=pending,
        **placed,
    )
