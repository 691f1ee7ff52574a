"""The thoughts of a chain as columns, one row each. It holds no content."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ian_common.log.events import Event
from ian_memory.graph.events import ThoughtsActivated
from ian_memory.search.keywords import KeywordIndex
from ian_memory.search.striking import strike
from ian_memory.search.terms import text_terms
from ian_memory.search.turns import Turns
from ian_memory.thoughts.events import (
    Status,
    StatusChange,
    TagRenamed,
    ThoughtAppended,
    ThoughtRestated,
    ThoughtText,
    first_status,
)
from ian_memory.thoughts.thought import TagRenames
from ian_memory.thoughts.vocabulary import PEER_PREFIX
from ian_memory.views.view import Column, View

Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = NDArray[np.intp]
LabelKind: TypeAlias = Literal["type", "role", "agent", "session", "tag", "concept"]

NEVER = np.iinfo(np.int64).max
_ROW_BYTES = 340
_ERASED = ThoughtText("")


class Standing(NamedTuple):
    """Which rows were in each state at some time."""

    present: Mask
    superseded: Mask
    archived: Mask


class ThoughtIndex(View):
    """A thought's row is its `id` less one. An erased thought keeps an empty row."""

    follows = (ThoughtAppended, StatusChange, TagRenamed, ThoughtsActivated)
    is_snapshotted = True

    def __init__(self) -> None:
        self.uuids: list[str] = []
        self.rows: dict[str, int] = {}
        self.keywords = KeywordIndex()
        self.turns = Turns()
        self.labels: dict[LabelKind, dict[str, array[int]]] = defaultdict(dict)
        """The rows that carry each value of each kind of label."""
        self.renames = TagRenames()
        self.position = Column(np.int64)
        self.created_at = Column(np.int64)
        self.occurred_at = Column(np.int64)
        """When it happened, or else when it was saved."""
        self.said_at = Column(np.int64)
        self.said_position = Column(np.int64)
        """When and where in the log it was last saved or restated."""
        self.restatements = Column(np.int32)
        self.activations = Column(np.int32)
        self.importance = Column(np.float64)
        self.confidence = Column(np.float64)
        self.has_peer = Column(np.bool_)
        self.pinned = Column(np.bool_)
        self._erased = Column(np.bool_)
        self._superseded = Column(np.bool_)
        self._archived_from = Column(np.int64)
        self._changes: dict[int, list[tuple[int, Status]]] = {}
        """Each status, with its time, of the few rows whose status has changed."""

    def __len__(self) -> int:
        return len(self.uuids)

    def apply(self, event: Event) -> None:
        if isinstance(event, ThoughtAppended):
            self._add(event)
        elif isinstance(event, StatusChange):
            self._change(self.rows[event.subject], event)
        elif isinstance(event, ThoughtsActivated):
            for activation in event.activations:
                self.activations.values[np.array(activation.ids, np.intp) - 1] += 1
        elif isinstance(event, TagRenamed):
            self._rename(event)

    def erase(self, erased: Sequence[Event]) -> bool:
        rows = [event.id - 1 for event in erased if isinstance(event, ThoughtAppended)]
        self._erased.values[rows] = True
        self.has_peer.values[rows] = False
        is_gone = np.zeros(len(self), np.bool_)
        is_gone[rows] = True
        self.keywords.erase(is_gone)
        struck = {kind: strike(lists, is_gone) for kind, lists in self.labels.items()}
        sessions = self.labels["session"]
        self.turns.erase(rows, {name: sessions.get(name, ()) for name in struck.get("session", ())})
        for row in self._changes.keys() & rows:
            changes = self._changes[row]
            changes[:] = [(at, replace(status, erased=True)) for at, status in changes]
        return True

    def nbytes(self) -> int:
        labels = sum(map(len, self.labels.values()))
        return 8192 + _ROW_BYTES * (len(self) + labels) + self.keywords.nbytes()

    def labelled(self, kind: LabelKind, values: Iterable[str]) -> Mask:
        """The rows that carry any of `values`."""
        mask = np.zeros(len(self), np.bool_)
        for value in values:
            if rows := self.labels[kind].get(value):
                mask[np.array(rows)] = True
        return mask

    def standing(self, at: int, in_the_past: bool = False) -> Standing:
        present = ~self._erased.values
        superseded = self._superseded.values.copy()
        archived = self._archived_from.values <= at
        if in_the_past:
            present &= self.created_at.values <= at
            for row in self._changes:
                status = self.status(row, at)
                superseded[row] = status.superseded_by is not None
                archived[row] = status.is_archived(at)
        return Standing(present, superseded, archived)

    def status(self, row: int, as_of: int | None = None) -> Status:
        if changes := self._changes.get(row):
            earlier = (status for at, status in reversed(changes) if as_of is None or at <= as_of)
            return next(earlier, changes[0][1])
        expires_at = int(self._archived_from.values[row])
        return Status(
            expires_at=None if expires_at == NEVER else expires_at,
            pinned=bool(self.pinned.values[row]),
            erased=bool(self._erased.values[row]),
        )

    def _add(self, event: ThoughtAppended) -> None:
        row, text, status = len(self.uuids), event.payload or _ERASED, first_status(event)
        self.uuids.append(event.subject)
        self.rows[event.subject] = row
        terms = text_terms(" ".join((text.content, *text.concepts)))
        self.keywords.add(terms)
        self.turns.add(text, event.agent_id, terms)
        if not status.erased:
            label = partial(self._label, row)
            label("type", (event.thought_type,))
            label("role", (event.role,))
            label("agent", (event.agent_id,))
            label("session", (text.session_id,) if text.session_id else ())
            label("tag", text.tags)
            label("concept", text.concepts)
        self.position.append(event.position)
        self.created_at.append(event.at)
        self.occurred_at.append(event.at if event.occurred_at is None else event.occurred_at)
        self.said_at.append(event.at)
        self.said_position.append(event.position)
        self.restatements.append(0)
        self.activations.append(0)
        self.importance.append(event.importance)
        self.confidence.append(np.nan if event.confidence is None else event.confidence)
        self.has_peer.append(any(tag.startswith(PEER_PREFIX) for tag in text.tags))
        self.pinned.append(status.pinned)
        self._erased.append(status.erased)
        self._superseded.append(False)
        self._archived_from.append(_archived_from(status))

    def _label(self, row: int, kind: LabelKind, values: Iterable[str]) -> None:
        rows_by_value = self.labels[kind]
        for value in values:
            if value in rows_by_value:
                rows_by_value[value].append(row)
            else:
                rows_by_value[value] = array("i", (row,))

    def _rename(self, event: TagRenamed) -> None:
        self.renames, tags = self.renames.after(event), self.labels["tag"]
        if moved := tags.pop(event.old, None):
            tags[event.new] = array("i", sorted({*moved, *tags.get(event.new, ())}))

    def _change(self, row: int, event: StatusChange) -> None:
        before = self.status(row)
        status = event.apply(before)
        if status != before:
            first = (int(self.created_at.values[row]), before)
            self._changes.setdefault(row, [first]).append((event.at, status))
            self.pinned.values[row] = status.pinned
            self._superseded.values[row] = status.superseded_by is not None
            self._archived_from.values[row] = _archived_from(status)
        if isinstance(event, ThoughtRestated):
            self.said_at.values[row] = event.at
            self.said_position.values[row] = event.position
            self.restatements.values[row] += 1


def _archived_from(status: Status) -> int:
    if status.archived:
        return 0
    return NEVER if status.expires_at is None else status.expires_at
