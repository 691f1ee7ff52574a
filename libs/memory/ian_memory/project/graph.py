"""The memory as nodes and edges, for drawing."""

from typing import Literal

import numpy as np
from pydantic import Field

from ian_memory.api.models import Output
from ian_memory.project.moment import Moment
from ian_memory.project.showing import Mention
from ian_memory.search import ranking
from ian_memory.search.view import Mask, Rows

MAX_EDGES = 2000
_GHOSTS_SHOWN = 10


class Node(Mention):
    hint: str
    status: str | None
    degree: int
    """How many relationships it has, shown or not."""


class Edge(Output):
    source: str = Field(serialization_alias="from")
    target: str = Field(serialization_alias="to")
    kind: Literal["relationship", "semantic"] = "relationship"
    label: str | None = None
    similarity: float | None = None


class Graph:
    """Built for one request. It holds masks, so nothing may be awaited while it is in use."""

    def __init__(self, moment: Moment) -> None:
        self._moment, history = moment, moment.history
        self._holds = moment.relationships()
        self._source, self._target = history.source.values, history.target.values
        # Near the present most versions hold, so it is quicker to count those that do not.
        absent = np.flatnonzero(~self._holds)
        ends = np.concatenate([self._source[absent], self._target[absent]])
        self.degrees = history.ever_related.values - np.bincount(ends, minlength=len(history.uuids))
        self.edge_count = len(self._holds) - len(absent)

    def drawn(self) -> Rows:
        """The entries that are present, and the ghosts that some event still refers to."""
        moment, history = self._moment, self._moment.history
        mentioned = self._mask(
            history.mentioned_row.values[moment.events()[history.mentioning_event.values]]
        )
        seen = moment.sees(history.peer.values) & (history.created.values <= moment.horizon)
        return np.flatnonzero(seen & (~self._ghosts() | mentioned))

    def most_connected(self, rows: Rows, count: int) -> Rows:
        """`rows` must rise. Of equals, the newest comes first. Ghosts come last."""
        scores = self.degrees[rows] - self._ghosts()[rows]
        return rows[ranking.best(np.ones(len(rows), np.bool_), scores, count)]

    def ghosts_beside(self, row: int) -> list[int]:
        """Forgotten entries that shared an event with this one."""
        history = self._moment.history
        shared = np.zeros(len(history.events), np.bool_)
        shared[self._moment.events_of(row)] = True
        rows = history.mentioned_row.values[shared[history.mentioning_event.values]]
        ghosts = np.unique(rows[self._ghosts()[rows] & (rows != row)])
        return [int(ghost) for ghost in ghosts[-_GHOSTS_SHOWN:]]

    def node(self, row: int) -> Node:
        uuid = self._moment.history.uuids[row]
        entry = self._moment.entry(uuid)
        text = entry and entry.payload
        hint, status = (text.hint, text.status) if text else ("", None)
        degree = int(self.degrees[row])
        return Node.of(self._moment, uuid, entry, hint=hint, status=status, degree=degree)

    def edges(self, new: Rows, loaded: Rows, centre: int | None = None) -> tuple[list[Edge], bool]:
        """Those among `loaded` that touch `new`, and whether some were left out."""
        is_new, is_loaded = self._mask(new), self._mask(loaded)
        numbers = np.flatnonzero(is_loaded.take(self._source) & self._holds)
        numbers = numbers[is_loaded[self._target[numbers]]]
        source, target = self._source[numbers], self._target[numbers]
        order = np.argsort((source != centre) & (target != centre), kind="stable")
        numbers = numbers[order][(is_new[source] | is_new[target])[order]]
        changes = self._moment.history.relationships.changes
        edges = [
            Edge(source=change.source, target=change.target, label=change.payload.label)
            for number in numbers[:MAX_EDGES].tolist()
            if (change := changes[number]).payload
        ]
        return edges, len(numbers) > MAX_EDGES

    def _ghosts(self) -> Mask:
        return self._moment.history.forgotten.values <= self._moment.horizon

    def _mask(self, rows: Rows) -> Mask:
        mask = np.zeros(len(self.degrees), np.bool_)
        mask[rows] = True
        return mask
