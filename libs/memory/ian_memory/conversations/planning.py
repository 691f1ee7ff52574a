"""Turns a model's lesson into changes, trusting none of it."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import TypeVar

from ian_common import clock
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
from ian_memory.search.cues import FUNCTION_TERMS
from ian_memory.search.terms import text_terms

N = TypeVar("N", bound=Named)

_YEAR_OR_MONTH = re.compile(r"([0-9]{4})(?:-([0-9]{2}))?")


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
        self._events: dict[str, list[int]] = {}
        for event in shown.events:
            self._events.setdefault(folded(event.summary), []).append(event.occurred_at)
        self._uuids: dict[NameKey, str | None] = {}
        """Of the lesson's own entries. None is one that must stay forgotten."""
        self.unseen: list[str] = []
        """Entries that the lesson would overwrite or forget blindly. Show them, and ask again."""

    def changes(self, lesson: Lesson) -> Iterator[Change]:
        for entry in lesson.entries:
            yield from self._merge(self._as_now_called(entry))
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
                self.unseen.append(uuid)
            elif not self._has_changed_since(uuid):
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
        has_changed = entry is not None and self._has_changed_since(entry.subject)
        if entry and (read is None or has_changed):
            # The model has not seen what is there, or that is newer, so it may only add.
            given, text = upsert.fields.items(), entry.payload
            overwrites = any(getattr(text, name) not in (None, "", new) for name, new in given)
            edits = overwrites or learned.new_name or learned.remove_characteristics
            if edits and not has_changed:
                self.unseen.append(entry.subject)
            upsert.fields = {name: new for name, new in given if not getattr(text, name)}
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
            source = self._as_now_called(pair.source)
            own = UpsertEntry(peer=self._peer, name=source.name, type=source.type)
            change.source = self._uuids[own.key] = own.uuid
            yield own
        yield change

    def _record(self, learned: LearnedEvent) -> Iterator[Change]:
        related = [self._uuid(each) for each in learned.related]
        when = learned.occurred_at or None
        if when and (vague := _YEAR_OR_MONTH.fullmatch(when)):
            when = f"{vague[1]}-{vague[2] or '01'}-01"
        event = NewEvent.model_validate(
            learned.model_dump(include={"topic", "summary"})
            | {
                "status": learned.status or None,
                "occurred_at": when,
                "payload": {detail.key: detail.value for detail in learned.details},
                "related": [uuid for uuid in related if uuid],
            }
        )
        # Midnight would put today's news before everything else that was said today.
        if event.occurred_at is None or when == clock.iso_date(self._said_at):
            event.occurred_at = self._said_at
        times = self._events.get(folded(event.summary), ())
        is_known = any(at == event.occurred_at or clock.iso_date(at) == when for at in times)
        if all(related) and not is_known:
            change = event.change(self._peer, by_uuid)
            change.spared = tuple(filter(self._has_newer_status, change.related))
            yield change

    def _has_newer_status(self, uuid: str) -> bool:
        """Whether it was set outright after a late lesson's turn. Events go by their own times."""
        for after, before in self._changes_since(uuid):
            if _status(after) != _status(before):
                return after.status_at == (before and before.status_at)
        return False

    def _has_changed_since(self, uuid: str) -> bool:
        return any(self._changes_since(uuid))

    def _changes_since(self, uuid: str) -> Iterator[tuple[EntryWritten, EntryWritten | None]]:
        """Each version from after a late lesson's turn, newest first, with the one before it.

        One that was caught up on from an earlier turn is passed over, and hides none behind it.
        """
        entries, generations = self._history.entries, self._moment.view.generations
        versions = chain(map(entries.changes.__getitem__, entries.numbers(uuid)), [None])
        for after, before in pairwise(versions):
            if after is None or generations[after.generation - 1].commit.at < self._said_at:
                break
            if self._is_newer(after.generation):
                yield after, before

    def _as_now_called(self, named: N) -> N:
        """A late lesson may use a name that its entry has given up since."""
        own = self._key(named)
        for key in (own, own._replace(peer=None)):
            if key in self._uuids or self._holder(key):
                break
            for uuid in self._history.bearers.get(key, ()):
                had = (old.payload for _, old in self._changes_since(uuid) if old)
                now = self._history.entries.last(uuid).payload
                if now and any(text and text.key == key for text in had):
                    return named.model_copy(update={"name": now.name, "type": now.type})
        return named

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
        key = self._key(self._as_now_called(named))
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
        telling = [word for word in key.name.split() if set(text_terms(word)) - FUNCTION_TERMS]
        is_named = Names(telling or [key.name]).are_in(self._said)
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


def _status(entry: EntryWritten | None) -> str | None:
    return entry.payload.status if entry and entry.payload else None


def _unknown(named: Named) -> Invalid:
    return Invalid(f"It refers to the {named.type} {named.name[:256]!r}, which it was not given.")
