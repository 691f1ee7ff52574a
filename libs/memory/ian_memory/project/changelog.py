"""What each generation changed, worked out from the versions that it began and ended."""

import sys
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec
import numpy as np

from ian_common import clock
from ian_memory.api.models import Output
from ian_memory.project.diffs import Span, word_diff
from ian_memory.project.events import (
    EntryText,
    EntryWritten,
    EventRecorded,
    EventText,
    ProjectChange,
    RelationshipSet,
    RelationshipText,
)
from ian_memory.project.history import History
from ian_memory.project.moment import Moment
from ian_memory.project.showing import peer_id_of
from ian_memory.project.versions import Versions
from ian_memory.search.view import Mask, Rows

Kind: TypeAlias = Literal["entry", "relationship", "event"]


class Touched(NamedTuple):
    kind: Kind
    before: ProjectChange | None
    after: ProjectChange | None


class ChangeSummary(Output):
    kind: Kind
    action: Literal["created", "updated", "deleted"]
    uuid: str
    title: str | None
    """Null if it has been erased."""


class FieldChange(Output):
    field: str
    before: Any
    after: Any
    diff: list[Span]


class ChangeDetail(ChangeSummary):
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    fields: list[FieldChange]
    """Those that differ."""


class Changelog:
    """Built for one request. It holds masks, so nothing may be awaited while it is in use."""

    def __init__(self, moment: Moment) -> None:
        self._moment, history = moment, moment.history
        self._is_whole = moment.peer is None
        entries = moment.sees(history.entry_peer.values, erased_too=True)
        relationships = moment.sees(history.relationship_peer.values, erased_too=True)
        self._tables: list[tuple[Kind, Versions[Any], Mask]] = [
            ("entry", history.entries, entries),
            ("relationship", history.relationships, relationships),
            ("event", history.events, moment.sees(history.event_peer.values, erased_too=True)),
        ]

    def only_about(self, row: int) -> None:
        history, self._is_whole = self._moment.history, False
        about = (
            np.flatnonzero(history.entry_row.values == row),
            history.relationships_of(row),
            history.events_of(row),
        )
        for (_, _, seen), numbers in zip(self._tables, about, strict=True):
            kept = numbers[seen[numbers]]
            seen[:] = False
            seen[kept] = True

    def generations(self) -> Rows:
        """Those that changed anything that the reader can see, newest first."""
        beyond = self._moment.generation + 1
        if self._is_whole:
            return np.arange(1, beyond)[::-1]
        changed = np.zeros(beyond + 1, np.bool_)
        for _, versions, seen in self._tables:
            for column in (versions.since, versions.until):
                changed[np.minimum(column.values[seen], beyond)] = True
        return np.flatnonzero(changed[:beyond])[::-1]

    def touched_by(
        self, generation: int, offset: int = 0, limit: int = sys.maxsize
    ) -> tuple[list[Touched], int]:
        """A page of what it changed, and how much that is in all."""
        page: list[Touched] = []
        total = 0
        for kind, versions, seen in self._tables:
            numbers = versions.touched_by(generation)
            numbers = numbers[seen[numbers]]
            subjects = versions.subject.values[numbers]
            one_each = list(dict(zip(subjects.tolist(), numbers.tolist(), strict=True)).values())
            for number in one_each[max(offset - total, 0) :][: limit - len(page)]:
                uuid = versions.changes[number].subject
                before, after = versions.at(uuid, generation - 1), versions.at(uuid, generation)
                page.append(Touched(kind, before, after))
            total += len(one_each)
        return page, total

    def summaries(self, generation: int) -> list[ChangeSummary]:
        return [self.summary(generation, each) for each in self.touched_by(generation)[0]]

    def summary(self, generation: int, touched: Touched) -> ChangeSummary:
        kind, before, after = touched
        change = after or before
        assert change is not None
        horizon = generation if after else generation - 1
        return ChangeSummary(
            kind=kind,
            action="updated" if before and after else "created" if after else "deleted",
            uuid=change.subject,
            title=_title(self._moment.history, horizon, change),
        )


def in_detail(summary: ChangeSummary, touched: Touched) -> ChangeDetail:
    before, after = _fields(touched.before), _fields(touched.after)
    fields = list(_differences(before or {}, after or {}))
    return ChangeDetail(**vars(summary), before=before, after=after, fields=fields)


def _differences(before: dict[str, Any], after: dict[str, Any]) -> Iterator[FieldChange]:
    for name in before | after:
        old, new = before.get(name), after.get(name)
        if (old or None) != (new or None):
            diff = word_diff(_as_text(old), _as_text(new))
            yield FieldChange(field=name, before=old, after=new, diff=diff)


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        return msgspec.json.encode(value).decode()
    return ", ".join(value) if isinstance(value, tuple) else value or ""


def _title(history: History, generation: int, change: ProjectChange) -> str | None:
    match change:
        case EntryWritten(payload=EntryText(name=title)):
            return title
        case EventRecorded(payload=EventText(topic=title)):
            return title
        case RelationshipSet(payload=RelationshipText(label=label)):
            source, target = (
                history.name(end, generation) for end in (change.source, change.target)
            )
            return f"{source} → {label} → {target}"
    return None


def _fields(change: ProjectChange | None) -> dict[str, Any] | None:
    if change is None or change.payload is None:
        return None
    fields = msgspec.structs.asdict(change.payload)
    if "peer" in fields:
        fields["peer_id"] = peer_id_of(fields.pop("peer"))
    match change:
        case EntryWritten(status_at=int(status_at)):
            fields["status_since"] = clock.iso(status_at)
        case RelationshipSet():
            fields |= {"from": change.source, "to": change.target}
        case EventRecorded():
            fields |= {"related": change.related, "occurred_at": clock.iso(change.occurred_at)}
    return fields
