"""Turns a model's lesson into changes, trusting none of it."""

from collections.abc import Iterator

from ian_common.errors import Invalid
from ian_memory.conversations.lesson import LearnedEntry, LearnedEvent, Lesson, Named, Pair
from ian_memory.project.bearing import Bearing
from ian_memory.project.changes import (
    Change,
    ForgetEntry,
    RemoveRelationship,
    UpsertEntry,
    relationship_uuid,
)
from ian_memory.project.events import EntryWritten, NameKey, folded
from ian_memory.project.moment import Moment
from ian_memory.project.names import ERASED_MARK, Names
from ian_memory.project.requests import EntryEdit, NewEntry, NewEvent, NewRelationship, by_uuid
from ian_memory.project.versions import OPEN


class Plan:
    """Raises `Invalid` or a `ValidationError` at a lesson that makes no sense.

    A late lesson is one that is being caught up on. It gives way to whatever was said after it.
    """

    def __init__(
        self, moment: Moment, shown: Bearing, said: str, said_at: int, is_late: bool
    ) -> None:
        self._moment, self._history, self._peer = moment, moment.history, moment.peer
        self._said, self._said_at, self._is_late = said, said_at, is_late
        self._shown = {entry.uuid: entry.generation for entry in shown.entries}
        self._events = {(folded(event.summary), event.occurred_at) for event in shown.events}
        self._uuids: dict[NameKey, str | None] = {}
        """Of the lesson's own entries. None is one that must stay forgotten."""

    def changes(self, lesson: Lesson) -> Iterator[Change]:
        for entry in lesson.entries:
            yield from self._merge(entry)
        for pair in lesson.remove_relationships:
            ends = self._ends(pair)
            if ends and self._history.present(relationship_uuid(*ends)):
                yield RemoveRelationship(peer=self._peer, source=ends[0], target=ends[1])
        for relationship in lesson.relationships:
            yield from self._relate(relationship, relationship.label)
        for event in lesson.events:
            yield from self._record(event)
        for dropped in lesson.forget:
            if (uuid := self._uuid(dropped)) is None:
                continue
            if uuid not in self._shown:
                raise _unknown(dropped)
            if not self._is_newer(self._shown[uuid]):
                yield ForgetEntry(peer=self._peer, uuid=uuid, if_present=True)

    def _merge(self, learned: LearnedEntry) -> Iterator[Change]:
        key = self._key(learned)
        entry = self._holder(key)
        if entry is None and self._stays_forgotten(key):
            self._uuids[key] = None
            return
        fields = learned.model_dump(exclude={"new_name", "remove_characteristics"})
        stated = {name: value for name, value in fields.items() if value}
        upsert = NewEntry.model_validate(stated).change(self._peer)
        self._uuids.setdefault(key, entry.subject if entry else upsert.uuid)
        read = self._shown.get(entry.subject) if entry else None
        if entry and (read is None or self._is_newer(entry.generation)):
            # The model has not seen what is there, or that is newer, so it may only add.
            given = upsert.fields.items()
            upsert.fields = {name: new for name, new in given if not getattr(entry.payload, name)}
            yield upsert
            return
        upsert.remove_characteristics = tuple(learned.remove_characteristics)
        upsert.generation = read if upsert.fields else None
        yield upsert
        if entry and read and learned.new_name:
            edit = EntryEdit(uuid=entry.subject, generation=read, name=learned.new_name)
            self._uuids[key._replace(name=folded(learned.new_name))] = entry.subject
            yield edit.change(self._peer, null_clears=False)

    def _relate(self, pair: Pair, label: str) -> Iterator[Change]:
        if (ends := self._ends(pair)) is None:
            return
        checked = NewRelationship.model_validate({"from": ends[0], "to": ends[1], "label": label})
        change = checked.change(self._peer, by_uuid)
        if self._peer and all(map(self._is_shared, ends)):
            # What a peer says is theirs alone, so it hangs from an entry of their own.
            own = UpsertEntry(peer=self._peer, name=pair.source.name, type=pair.source.type)
            change.source = self._uuids[own.key] = own.uuid
            yield own
        yield change

    def _record(self, learned: LearnedEvent) -> Iterator[Change]:
        related = [self._uuid(each) for each in learned.related]
        event = NewEvent.model_validate(
            learned.model_dump(include={"topic", "summary"})
            | {
                "status": learned.status or None,
                "occurred_at": learned.occurred_at or None,
                "payload": {detail.key: detail.value for detail in learned.details},
                "related": [uuid for uuid in related if uuid],
            }
        )
        if event.occurred_at is None:
            event.occurred_at = self._said_at
        if all(related) and (folded(event.summary), event.occurred_at) not in self._events:
            yield event.change(self._peer, by_uuid)

    def _ends(self, pair: Pair) -> tuple[str, str] | None:
        """None if the pair is to be left as it is."""
        source, target = self._uuid(pair.source), self._uuid(pair.target)
        if source is None or target is None:
            return None
        versions = self._history.relationships
        number = next(versions.numbers(relationship_uuid(source, target)), None)
        if number is not None:
            ended = versions.until.values[number]
            if self._is_newer(versions.since.values[number] if ended == OPEN else ended):
                return None
        return source, target

    def _uuid(self, named: Named) -> str | None:
        key = self._key(named)
        if key in self._uuids:
            return self._uuids[key]
        if entry := self._holder(key) or self._holder(key._replace(peer=None)):
            return entry.subject
        if self._forgotten_in(key) or self._stays_forgotten(key):
            return None
        raise _unknown(named)

    def _stays_forgotten(self, key: NameKey) -> bool:
        """Only being named anew, after it was forgotten, brings a name back."""
        if not (generations := self._forgotten_in(key)):
            return ERASED_MARK in key.name
        is_named = Names(key.name.split()).are_in(self._said)
        return not is_named or self._known_at(max(generations)) >= self._said_at

    def _forgotten_in(self, key: NameKey) -> list[int]:
        history = self._history
        uuids = history.forgotten_as(key) + history.forgotten_as(key._replace(peer=None))
        return [int(history.forgotten.values[history.rows[uuid]]) for uuid in uuids]

    def _holder(self, key: NameKey) -> EntryWritten | None:
        bearers = (self._moment.entry(uuid) for uuid in self._history.bearers.get(key, ()))
        return next((e for e in bearers if e and e.payload and e.payload.key == key), None)

    def _is_shared(self, uuid: str) -> bool:
        entry = self._moment.entry(uuid)
        return bool(entry and entry.payload and entry.payload.peer is None)

    def _is_newer(self, generation: int) -> bool:
        return self._is_late and self._known_at(generation) > self._said_at

    def _known_at(self, generation: int) -> int:
        commit = self._moment.view.generations[generation - 1].commit
        return commit.source.said_at if commit.source else commit.at

    def _key(self, named: Named) -> NameKey:
        return NameKey(folded(named.name), named.type, self._peer)


def _unknown(named: Named) -> Invalid:
    return Invalid(f"It refers to the {named.type} {named.name[:256]!r}, which it was not given.")
