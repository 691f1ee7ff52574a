"""The memory as one reader sees it: at one generation, for one peer, with their staged writes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ian_memory.chains.directory import Chain
from ian_memory.project.editor import no_such_entry
from ian_memory.project.events import EntryWritten
from ian_memory.project.history import ERASED, SHARED, History
from ian_memory.project.versions import EVERY
from ian_memory.project.view import ProjectView
from ian_memory.search.view import Mask, Rows

NO_PEER = ""
"""As a moment's peer, it sees only what belongs to no peer."""


@dataclass(frozen=True)
class Moment:
    """What it shows never changes, but its columns grow: hold no mask across an `await`."""

    chain: Chain
    view: ProjectView
    history: History
    generation: int
    """The last committed generation that it includes."""
    horizon: int
    """The generation to read `history` at. Staged writes make it one more than `generation`."""
    peer: str | None = None
    staged: int = 0
    is_past: bool = False

    def sees(self, peers: NDArray[np.int32], erased_too: bool = False) -> Mask:
        """Nobody knows whose an erased thing was, so no peer sees even that it existed."""
        if self.peer is None:
            seen: Mask = np.ones_like(peers, np.bool_) if erased_too else peers != ERASED
        else:
            seen = (peers == SHARED) | (peers == (self.history.peers.get(self.peer) or SHARED))
        return seen

    def row(self, uuid: str) -> int:
        """Of an entry that is present, or was before."""
        history = self.history
        row = history.rows.get(uuid)
        if (
            row is None
            or history.created.values[row] > self.horizon
            or not self.sees(history.peer.values[row], erased_too=True)
        ):
            raise no_such_entry(uuid)
        return row

    def entry(self, uuid: str) -> EntryWritten | None:
        entry = self.history.entries.at(uuid, self.horizon)
        text = entry and entry.payload
        return entry if text and (self.peer is None or text.peer in (None, self.peer)) else None

    def entry_versions(self) -> Mask:
        history = self.history
        return history.entries.holding(self.horizon) & self.sees(history.entry_peer.values)

    def relationships(self, among: Rows | slice = EVERY) -> Mask:
        seen = self.sees(self.history.relationship_peer.values[among])
        return self.history.relationships.holding(self.horizon, among) & seen

    def relationships_of(self, row: int) -> Rows:
        numbers = self.history.relationships_of(row)
        return numbers[self.relationships(numbers)]

    def neighbours(self, row: int) -> Rows:
        """The rows that have a relationship with this one, rising."""
        numbers = self.relationships_of(row)
        source, target = self.history.source.values[numbers], self.history.target.values[numbers]
        return np.unique(np.where(source == row, target, source))

    def events(self, among: Rows | slice = EVERY, erased_too: bool = False) -> Mask:
        seen = self.sees(self.history.event_peer.values[among], erased_too)
        return self.history.events.holding(self.horizon, among) & seen

    def events_of(self, row: int, erased_too: bool = False) -> Rows:
        numbers = self.history.events_of(row)
        return numbers[self.events(numbers, erased_too)]

    def committed_generation(self, entry: EntryWritten) -> int:
        """A staged entry keeps the generation that it was read at, or 0 if it is new."""
        if entry.generation <= self.generation:
            return entry.generation
        committed = self.history.entries.at(entry.subject, self.generation)
        return committed.generation if committed else 0
