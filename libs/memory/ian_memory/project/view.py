"""A project's memory in a gateway: its history, its words and its two chains of hashes."""

from bisect import bisect_right
from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ian_common.log.events import Event
from ian_common.log.reader import ChainLog
from ian_common.pacing import paced
from ian_memory.project.events import (
    EntryWritten,
    EventRecorded,
    GenerationCommitted,
    ProjectChange,
    ProjectEvent,
)
from ian_memory.project.history import History
from ian_memory.project.rehearsal import Rehearsal
from ian_memory.project.words import Words
from ian_memory.views.view import View
from ianagents import proofs

_CHANGE_BYTES = 700
# Each holds a copy of the columns of the history.
_REHEARSALS_KEPT = 4


class Link(NamedTuple):
    content_hash: str
    prev_hash: str | None
    chain_hash: str


class Generation(NamedTuple):
    commit: GenerationCommitted
    first_position: int
    link: Link


class ProjectView(View):
    """It moves a whole generation at a time, so that a reader never meets half of one.

    Hashes are built on the log's leaves, which are salted: they outlive an erasure, and cannot be
    used to check a guess at what was erased.
    """

    follows = (ProjectEvent,)
    is_snapshotted = True

    def __init__(self) -> None:
        self.history = History()
        self.entry_words = Words()
        self.event_words = Words()
        self.generations: list[Generation] = []
        """Generation 1 comes first."""
        self.event_links: list[Link] = []
        self.flushed_through: dict[str, int] = {}
        """By actor."""
        self._uncommitted: list[ProjectChange] = []
        self._leaves: dict[int, str] = {}
        self._nbytes = 0
        self._rehearsals: dict[str, Rehearsal] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_rehearsals": {}}

    async def catch_up(self, log: ChainLog, start: int, stop: int) -> None:
        async for page in log.pages(start, stop, self.follows):
            rows = await log.rows_at([event.position for event in page]) if page else []
            self._leaves |= {row.position: row.leaf.hex() for row in rows}
            async for event in paced(page):
                self.apply(event)

    def apply(self, event: Event) -> None:
        if isinstance(event, GenerationCommitted):
            self._commit(event)
        elif isinstance(event, ProjectChange):
            self._uncommitted.append(event)
            self._nbytes += _CHANGE_BYTES + len(msgspec.json.encode(event.payload))
            if isinstance(event, EntryWritten):
                self.entry_words.add(event)
            elif isinstance(event, EventRecorded):
                self.event_words.add(event)

    def erase(self, erased: Sequence[Event]) -> bool:
        if changes := [each for each in erased if isinstance(each, ProjectChange)]:
            history = self.history = self.history.without(changes)
            positions = [change.position for change in changes]
            self.entry_words.erase(np.isin(history.entries.position.values, positions))
            self.event_words.erase(np.isin(history.events.position.values, positions))
            self._rehearsals = {}
        return True

    def nbytes(self) -> int:
        words = self.entry_words.nbytes() + self.event_words.nbytes()
        rehearsed = sum(rehearsal.nbytes() for rehearsal in self._rehearsals.values())
        return 8192 + self._nbytes + words + rehearsed

    def last_rehearsal(self, actor: str) -> Rehearsal:
        """The one kept for this actor since the history last changed, or an empty one."""
        return self._rehearsals.get(actor) or Rehearsal.on(self.history)

    def keep_rehearsal(self, actor: str, rehearsal: Rehearsal) -> None:
        if rehearsal.holds_for(self.history):
            self._rehearsals.pop(actor, None)
            kept = list(self._rehearsals.items())[1 - _REHEARSALS_KEPT :]
            self._rehearsals = dict([*kept, (actor, rehearsal)])

    def generation_at(self, instant: int) -> int:
        return bisect_right(self.generations, instant, key=lambda each: each.commit.at)

    def _commit(self, commit: GenerationCommitted) -> None:
        changes, self._uncommitted = self._uncommitted, []
        self.history.commit(changes)
        self._rehearsals = {}
        for change in changes:
            if isinstance(change, EventRecorded):
                last = self.event_links[-1] if self.event_links else None
                self.event_links.append(_link(last, self._leaves[change.position]))
        leaves = "".join(self._leaves.pop(event.position) for event in (*changes, commit))
        last = self.generations[-1].link if self.generations else None
        link = _link(last, sha256(leaves.encode()).hexdigest())
        self.generations.append(Generation(commit, commit.position - len(changes), link))
        self._nbytes += _CHANGE_BYTES
        if commit.flushed_through:
            self.flushed_through[commit.actor] = commit.flushed_through


def _link(last: Link | None, content_hash: str) -> Link:
    prev_hash = last.chain_hash if last else None
    return Link(content_hash, prev_hash, proofs.chain_hash(prev_hash, content_hash))
