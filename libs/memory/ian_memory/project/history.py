"""A project's memory at every generation. Nothing is removed: a version is only given an end."""

import copy
from collections.abc import Iterable
from typing import Self

import numpy as np

from ian_memory.project.branching import GrowingList, Numbering, branch_of
from ian_memory.project.changes import Change, UpdateEntry, UpsertEntry
from ian_memory.project.events import (
    ENTRY_TYPES,
    EntryForgotten,
    EntryWritten,
    EventRecorded,
    NameKey,
    ProjectChange,
    RelationshipRemoved,
    RelationshipSet,
    folded,
)
from ian_memory.project.versions import OPEN, Versions
from ian_memory.search.view import Rows
from ian_memory.views.view import Column

SHARED = 0
ERASED = -1
_SEVERAL_PEERS = -2


class History:
    """Each entry has a row. A peer has a number from 1, beside `SHARED` and `ERASED`."""

    def __init__(self) -> None:
        self.generation = 0
        self.namings = 0
        self.peers = Numbering()
        self._peer_number(None)
        self.bearers: dict[NameKey, tuple[str, ...]] = {}
        """Every entry that has ever had a name."""

        self.uuids = GrowingList[str]()
        self.created = Column(np.int32)
        self.forgotten = Column(np.int32)
        self.peer = Column(np.int32)
        self.ever_related = Column(np.int32)
        """How many versions of relationships have had it at one end."""

        self.entries = Versions[EntryWritten]()
        self.entry_type = Column(np.int8)
        self.entry_peer = Column(np.int32)

        self.relationships = Versions[RelationshipSet]()
        self.source = Column(np.intp)
        self.target = Column(np.intp)
        self.relationship_peer = Column(np.int32)

        self.events = Versions[EventRecorded]()
        self.event_peer = Column(np.int32)
        self.occurred_at = Column(np.int64)
        self.topics = Numbering()
        self.topic = Column(np.int32)
        self.mentioning_event = Column(np.intp)
        self.mentioned_row = Column(np.intp)

    def __copy__(self) -> Self:
        """For trying out one more generation. It cannot look up names, which are slow to copy."""
        return branch_of(self, bearers={})

    @property
    def rows(self) -> Numbering:
        return self.entries.subjects

    @property
    def entry_row(self) -> Column[np.intp]:
        return self.entries.subject

    def commit(self, changes: Iterable[ProjectChange]) -> None:
        self.generation += 1
        self.extend(changes)

    def extend(self, changes: Iterable[ProjectChange]) -> None:
        """Adds to the last generation."""
        for change in changes:
            match change:
                case EntryWritten():
                    self._write(change)
                case EntryForgotten():
                    self._forget(change)
                case RelationshipSet():
                    self._relate(change)
                case RelationshipRemoved():
                    self.relationships.end(change.subject, change.generation)
                case EventRecorded():
                    self._record(change)

    def without(self, erased: Iterable[ProjectChange]) -> Self:
        """As if these had never had payloads. A reader that holds this one sees no change.

        An entry is erased with all its versions and relationships.
        """
        # The memo stops a slow, deep copy of the names.
        twin = copy.deepcopy(self, {id(self.bearers): self.bearers.copy()})
        for change in erased:
            twin._erase(change)
        twin.topics.keep(set(twin.topic.values.tolist()))
        twin.peers.keep({SHARED, *np.union1d(twin.peer.values, twin.event_peer.values).tolist()})
        return twin

    def relationships_of(self, row: int) -> Rows:
        """Every version of every relationship from or to an entry."""
        return np.flatnonzero((self.source.values == row) | (self.target.values == row))

    def events_of(self, row: int) -> Rows:
        numbers: Rows = self.mentioning_event.values[self.mentioned_row.values == row]
        return numbers

    def name(self, uuid: str, generation: int) -> str | None:
        entry = self.entries.at(uuid, generation)
        return entry.payload.name if entry and entry.payload else None

    def present(self, uuid: str) -> ProjectChange | None:
        """A subject as the writer would load it, or None if it has ended."""
        return (
            self.entries.at(uuid, self.generation)
            or self.relationships.at(uuid, self.generation)
            or self.events.at(uuid, self.generation)
        )

    def namesakes(self, changes: Iterable[Change]) -> list[str]:
        """The present entries that may hold a name which these changes give."""
        keys: dict[str, NameKey] = {}
        wanted = []
        for change in changes:
            if isinstance(change, UpsertEntry):
                wanted.append(keys.setdefault(change.uuid, change.key))
            elif isinstance(change, UpdateEntry):
                entry = self.entries.at(change.uuid, self.generation)
                if key := keys.get(change.uuid) or (entry and entry.payload and entry.payload.key):
                    name = folded(change.fields.get("name", key.name))
                    keys[change.uuid] = NameKey(name, change.fields.get("type", key.type), key.peer)
                    wanted.append(keys[change.uuid])
        found = {uuid for key in wanted for uuid in self.bearers.get(key, ())}
        return [uuid for uuid in found if self.forgotten.values[self.rows[uuid]] == OPEN]

    def forgotten_as(self, key: NameKey) -> list[str]:
        """The entries that had this name when they were forgotten."""
        return [
            uuid
            for uuid in dict.fromkeys(self.bearers.get(key, ()))
            if self.forgotten.values[self.rows[uuid]] != OPEN
            and (text := self.entries.last(uuid).payload)
            and text.key == key
        ]

    def _erase(self, change: ProjectChange) -> None:
        match change:
            case EntryWritten():
                number, before = self.entries.replace(change)
                self.entry_type.values[number] = self.entry_peer.values[number] = ERASED
                self.peer.values[self.rows[change.subject]] = ERASED
                if before.payload and (key := before.payload.key) in self.bearers:
                    bearers = self.bearers.pop(key)
                    if others := tuple(uuid for uuid in bearers if uuid != change.subject):
                        self.bearers[key] = others
            case RelationshipSet():
                self.relationship_peer.values[self.relationships.replace(change)[0]] = ERASED
            case EventRecorded():
                number, _ = self.events.replace(change)
                self.event_peer.values[number] = self.topic.values[number] = ERASED

    def _write(self, change: EntryWritten) -> None:
        uuid, text = change.subject, change.payload
        peer = self._peer_number(text.peer) if text else ERASED
        if self.rows.get(uuid) is None:
            self.uuids.append(uuid)
            self.created.append(change.generation)
            self.forgotten.append(OPEN)
            self.peer.append(peer)
            self.ever_related.append(0)
        self.entries.add(change)
        self.entry_type.append(ENTRY_TYPES.index(text.type) if text else ERASED)
        self.entry_peer.append(peer)
        self.namings += change.takes_name
        if text and change.takes_name:
            key = text.key
            self.bearers[key] = (*self.bearers.get(key, ()), uuid)

    def _forget(self, change: EntryForgotten) -> None:
        row = self.rows[change.subject]
        self.forgotten.values[row] = change.generation
        self.entries.end(change.subject, change.generation)
        for number in self.relationships_of(row).tolist():
            self.relationships.end_version(number, change.generation)

    def _relate(self, change: RelationshipSet) -> None:
        source, target = self.rows[change.source], self.rows[change.target]
        self.relationships.add(change)
        self.source.append(source)
        self.target.append(target)
        self.ever_related.values[source] += 1
        self.ever_related.values[target] += 1
        peers = {self.peer.values[source], self.peer.values[target]} - {SHARED} or {SHARED}
        peer = peers.pop() if len(peers) == 1 else _SEVERAL_PEERS
        self.relationship_peer.append(peer if change.payload else ERASED)

    def _record(self, change: EventRecorded) -> None:
        for uuid in change.related:
            self.mentioning_event.append(len(self.events))
            self.mentioned_row.append(self.rows[uuid])
        self.events.add(change)
        self.event_peer.append(self._peer_number(change.payload.peer) if change.payload else ERASED)
        self.occurred_at.append(change.occurred_at)
        self.topic.append(
            self.topics.add(folded(change.payload.topic)) if change.payload else ERASED
        )

    def _peer_number(self, peer: str | None) -> int:
        return self.peers.add(peer or "")
