"""What rules decide on: small records kept beside the log, and subjects folded from it.

Nothing here does I/O or reads a clock.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeAlias, TypeVar

import msgspec

from ian_common.log.events import Event


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """Chain-wide state, or state under a key. Every field needs a default.

    It is rewritten whole when it changes, so keep it small. Its class name is a stored format.
    """


R = TypeVar("R", bound=Record)
S = TypeVar("S")
E = TypeVar("E", bound=Event)
Slot: TypeAlias = tuple[type[Record], str]
Evolve: TypeAlias = Callable[["State", E], None]
Fold: TypeAlias = Callable[[Any, E], Any]

_evolvers: list[tuple[type[Event], Evolve[Any]]] = []
_folds: dict[type[Event], Fold[Any]] = {}


def evolves(event_type: type[E]) -> Callable[[Evolve[E]], Evolve[E]]:
    """Register how events of this type, or of a subclass, change records.

    The function may read only records and the skeleton: replay must agree after an erasure.
    """

    def register(function: Evolve[E]) -> Evolve[E]:
        _evolvers.append((event_type, function))
        _evolvers_of.cache_clear()
        return function

    return register


def folds(event_type: type[E]) -> Callable[[Fold[E]], Fold[E]]:
    """Register `(subject or None, event) -> subject`. It must return a new value, not mutate."""

    def register(function: Fold[E]) -> Fold[E]:
        _folds[event_type] = function
        _fold_of.cache_clear()
        return function

    return register


@cache
def _evolvers_of(event_type: type) -> list[Evolve[Any]]:
    return [function for base, function in _evolvers if issubclass(event_type, base)]


@cache
def _fold_of(event_type: type) -> Fold[Any]:
    inherited = (_folds[base] for base in event_type.__mro__ if base in _folds)
    return next(inherited, lambda subject, _: subject)


def fold(subject: Any, event: Event) -> Any:
    return _fold_of(type(event))(subject, event)


def evolve(state: "State", event: Event) -> None:
    for function in _evolvers_of(type(event)):
        function(state, event)


_UNLOADED: Any = object()


class State:
    """The part of a chain's state that has been loaded.

    Reading something that is not loaded answers as if it did not exist, and notes the miss. The
    writer then rolls back, loads all that was missed, and decides again. So a rule need not declare
    what it reads. A rule that refuses at the first of many absent subjects should ask for them all
    at once, or it will be run once for each.
    """

    def __init__(self, size: int = 0, now: int = 0) -> None:
        self.size = size
        self.now = now
        self.loaded_records: dict[Slot, Record | None] = {}
        self.loaded_subjects: dict[str, Any] = {}
        self.missed_records: set[Slot] = set()
        self.missed_subjects: set[str] = set()
        self.changed_records: set[Slot] = set()
        self._undo: list[tuple[dict[Any, Any], Any, Any]] = []
        self._size_at_begin = size

    def record(self, record_type: type[R], key: str = "") -> R:
        """The record under `key`, or one of defaults."""
        record = self.loaded_records.get((record_type, key), _UNLOADED)
        if record is _UNLOADED:
            self.missed_records.add((record_type, key))
        return record if isinstance(record, record_type) else record_type()

    def put(self, record: Record, key: str = "") -> None:
        self._set_record((type(record), key), record)

    def drop(self, record_type: type[Record], key: str = "") -> None:
        self._set_record((record_type, key), None)

    def subject(self, subject_type: type[S], uuid: str) -> S | None:
        found = self.subjects(subject_type, (uuid,))
        return found[0] if found else None

    def subjects(self, subject_type: type[S], uuids: Iterable[str]) -> list[S]:
        """Those of `uuids` that exist and are of this type, in order."""
        loaded = self.loaded_subjects
        found = []
        for uuid in uuids:
            subject = loaded.get(uuid, _UNLOADED)
            if subject is _UNLOADED:
                self.missed_subjects.add(uuid)
            elif subject is not None and isinstance(subject, subject_type):
                found.append(subject)
        return found

    def apply(self, event: Event) -> None:
        self.size += 1
        evolve(self, event)
        if (uuid := event.subject) is not None:
            before = self.loaded_subjects.get(uuid, _UNLOADED)
            if before is _UNLOADED and not event.begins_subject:
                self.missed_subjects.add(uuid)
                return
            self._undo.append((self.loaded_subjects, uuid, before))
            self.loaded_subjects[uuid] = fold(None if before is _UNLOADED else before, event)

    def begin(self) -> None:
        """Mark the point that `roll_back` returns to."""
        self._undo.clear()
        self._size_at_begin = self.size
        self.missed_records.clear()
        self.missed_subjects.clear()

    def roll_back(self) -> None:
        self.size = self._size_at_begin
        while self._undo:
            loaded, key, before = self._undo.pop()
            if before is _UNLOADED:
                del loaded[key]
            else:
                loaded[key] = before

    def _set_record(self, slot: Slot, record: Record | None) -> None:
        self._undo.append((self.loaded_records, slot, self.loaded_records.get(slot, _UNLOADED)))
        self.loaded_records[slot] = record
        self.changed_records.add(slot)
