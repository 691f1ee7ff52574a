"""Decides one change at a time, within one generation."""

from collections.abc import Iterable

from msgspec.structs import replace

from ian_common.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge
from ian_common.log.commands import Decision
from ian_common.log.state import State
from ian_memory.project.changes import (
    Change,
    ForgetEntry,
    RecordEvent,
    RemoveRelationship,
    SetRelationship,
    UpdateEntry,
    UpsertEntry,
    relationship_uuid,
)
from ian_memory.project.events import (
    EntryForgotten,
    EntryText,
    EntryWritten,
    EventRecorded,
    ProjectChange,
    RelationshipRemoved,
    RelationshipSet,
    RelationshipText,
    folded,
)

MAX_CHARACTERISTICS = 256
# Each change stores its entry whole, so a small request could otherwise write a great deal.
_MAX_CHARACTERS_WRITTEN = 8_000_000


def no_such_entry(uuid: str, field: str = "uuid") -> NotFound:
    return NotFound(f"This project has no entry {uuid}.", code="entry_not_found", field=field)


class Editor:
    """A change that is refused has yielded nothing."""

    def __init__(self, state: State, generation: int, namesakes: Iterable[str]) -> None:
        """`namesakes` must include every entry that has a name which the changes give."""
        self._state = state
        self._generation = generation
        self._names = {
            entry.payload.key: entry.subject
            for entry in state.subjects(EntryWritten, namesakes)
            if entry.payload
        }
        self._aliases: dict[str, str] = {}
        self._committed: dict[str, int] = {}
        """The generation that each entry had before this one began."""
        self._characters = 0

    def continued(self, state: State, namesakes: Iterable[str]) -> "Editor":
        """Another, for further changes in this generation. `state` holds those made so far."""
        editor = Editor(state, self._generation, namesakes)
        editor._names |= self._names
        editor._aliases, editor._committed = self._aliases.copy(), self._committed.copy()
        editor._characters = self._characters
        return editor

    def apply(self, change: Change) -> Decision[str]:
        """Returns the UUID of what it changed."""
        if self._characters > _MAX_CHARACTERS_WRITTEN:
            raise TooLarge("The entries changed are too large for one generation. Commit fewer.")
        match change:
            case UpsertEntry():
                return self._upsert(change)
            case UpdateEntry():
                return self._update(change)
            case ForgetEntry():
                return self._forget(change)
            case SetRelationship():
                return self._relate(change)
            case RemoveRelationship():
                return self._unrelate(change)
            case RecordEvent():
                return self._record(change)

    def _upsert(self, change: UpsertEntry) -> Decision[str]:
        if uuid := self._names.get(change.key):
            self._aliases[change.uuid] = uuid
            entry, text = self._find(uuid, change.peer)
        else:
            uuid, entry = change.uuid, None
            text = EntryText(change.name, change.type, peer=change.peer)
        self._require_generation(uuid, entry, change.generation)
        removed = set(map(folded, change.remove_characteristics))
        kept = [each for each in text.characteristics if folded(each) not in removed]
        characteristics = _distinct((*kept, *change.characteristics))
        text = replace(text, **change.fields, characteristics=characteristics)
        yield from self._write(uuid, entry, text)
        return uuid

    def _update(self, change: UpdateEntry) -> Decision[str]:
        entry, text = self._find_own(change.uuid, change.peer)
        self._require_generation(entry.subject, entry, change.generation)
        text = replace(text, **change.fields)
        text = replace(text, characteristics=_distinct(text.characteristics))
        if (holder := self._names.get(text.key, entry.subject)) != entry.subject:
            raise Conflict(
                f"Entry {holder} already has this name and type. Update that one instead.",
                code="name_taken",
                field="name",
                uuid=holder,
            )
        yield from self._write(entry.subject, entry, text)
        return entry.subject

    def _forget(self, change: ForgetEntry) -> Decision[str]:
        forgotten = self._state.subject(EntryForgotten, change.uuid)
        if forgotten and change.if_present:
            return change.uuid
        entry, text = self._find_own(change.uuid, change.peer)
        self._require_generation(entry.subject, entry, change.generation)
        self._names.pop(text.key, None)
        yield EntryForgotten(subject=entry.subject, generation=self._generation)
        return entry.subject

    def _relate(self, change: SetRelationship) -> Decision[str]:
        source, target = self._ends(change)
        uuid, text = relationship_uuid(source, target), RelationshipText(change.label)
        before = self._state.subject(RelationshipSet, uuid)
        if before is None or before.payload != text:
            yield RelationshipSet(
                subject=uuid,
                generation=self._generation,
                payload=text,
                source=source,
                target=target,
            )
        return uuid

    def _unrelate(self, change: RemoveRelationship) -> Decision[str]:
        uuid = relationship_uuid(*self._ends(change))
        before = self._state.subject(RelationshipSet, uuid)
        label = before and before.payload and before.payload.label
        if not label or folded(change.label or label) != folded(label):
            raise NotFound(
                "There is no such relationship. Check its direction and its label.",
                code="relationship_not_found",
            )
        yield RelationshipRemoved(subject=uuid, generation=self._generation)
        return uuid

    def _record(self, change: RecordEvent) -> Decision[str]:
        found = (self._find(uuid, change.peer, "related") for uuid in change.related)
        related = {entry.subject: (entry, text) for entry, text in found}
        peers = {change.peer, *(text.peer for _, text in related.values())} - {None}
        if len(peers) > 1:
            raise Invalid("related: these entries belong to different peers", field="related")
        peer = next(iter(peers), None)
        occurred_at = self._state.now if change.occurred_at is None else change.occurred_at
        yield EventRecorded(
            subject=change.uuid,
            generation=self._generation,
            payload=replace(change.text, peer=peer),
            related=tuple(related),
            occurred_at=occurred_at,
        )
        # What is yet to happen must not hold a status against all that happens first.
        status_at = min(occurred_at, self._state.now)
        for uuid, (entry, text) in related.items():
            is_latest = entry.status_at is None or entry.status_at <= occurred_at
            if change.text.status and is_latest and text.peer == peer and uuid not in change.spared:
                text = replace(text, status=change.text.status)
                yield from self._write(uuid, entry, text, status_at)
        return change.uuid

    def _write(
        self, uuid: str, before: EntryWritten | None, text: EntryText, status_at: int | None = None
    ) -> Decision[None]:
        self._characters += len(text.prose())
        old = before and before.payload
        if before and status_at is None:
            status_at = before.status_at
        if before and (text, status_at) == (old, before.status_at):
            return
        self._committed.setdefault(uuid, before.generation if before else 0)
        old_key, key = old and old.key, text.key
        if old_key:
            self._names.pop(old_key, None)
        self._names[key] = uuid
        yield EntryWritten(
            subject=uuid,
            generation=self._generation,
            payload=text,
            takes_name=key != old_key,
            status_at=status_at,
        )

    def _find(
        self, uuid: str, peer: str | None, field: str = "uuid"
    ) -> tuple[EntryWritten, EntryText]:
        entry = self._state.subject(EntryWritten, self._aliases.get(uuid, uuid))
        if not (entry and entry.payload) or (peer and entry.payload.peer not in (None, peer)):
            raise no_such_entry(uuid, field)
        return entry, entry.payload

    def _find_own(self, uuid: str, peer: str | None) -> tuple[EntryWritten, EntryText]:
        entry, text = self._find(uuid, peer)
        require_own(peer, text)
        return entry, text

    def _ends(self, change: SetRelationship | RemoveRelationship) -> tuple[str, str]:
        source, source_text = self._find(change.source, change.peer, "from")
        target, target_text = self._find(change.target, change.peer, "to")
        if source is target:
            raise Invalid("to: an entry cannot be related to itself", field="to")
        require_own(change.peer, source_text, target_text)
        return source.subject, target.subject

    def _require_generation(self, uuid: str, entry: ProjectChange | None, read: int | None) -> None:
        current = self._committed.get(uuid, entry.generation if entry else 0)
        if read not in (None, current):
            raise Conflict(
                f"The entry is at generation {current}, not {read}. Read it and decide again.",
                code="stale_generation",
                field="generation",
                uuid=uuid,
            )


def require_own(peer: str | None, *entries: EntryText) -> None:
    if peer and all(entry.peer is None for entry in entries):
        raise Forbidden(
            "Every peer sees this, so it cannot be changed for one. Leave peer_id out, or upsert "
            "an entry of the peer's own.",
            code="shared_entry",
            field="peer_id",
        )


def _distinct(characteristics: Iterable[str]) -> tuple[str, ...]:
    spellings: dict[str, str] = {}
    for each in characteristics:
        spellings.setdefault(folded(each), each)
    if len(spellings) > MAX_CHARACTERISTICS:
        raise Invalid(
            f"characteristics: an entry holds up to {MAX_CHARACTERISTICS}. Remove some first.",
            field="characteristics",
        )
    return tuple(spellings.values())
