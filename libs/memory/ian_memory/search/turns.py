"""What recall knows of each thought's wording, and of its place in a dialogue."""

import sys
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from ian_memory.search import cues
from ian_memory.thoughts.events import ThoughtText
from ian_memory.views.view import Column

NONE = -1
# With this many different words, a thought is no longer small talk.
_FULL_SENTENCE = 16


class Turns:
    """A thought replies to the one before it in its session, if another agent wrote that.

    So the notes that one agent makes in a session are no dialogue, and each stands alone.
    """

    def __init__(self) -> None:
        self.before = Column(np.int32)
        self.after = Column(np.int32)
        self.dialogue = Column(np.int32)
        """The row at which an unbroken run of replies began."""
        self.asks = Column(np.bool_)
        self.ends_asking = Column(np.bool_)
        self.tells_time = Column(np.bool_)
        self.substance = Column(np.float32)
        self._agents: list[str] = []
        self._last: dict[str, int] = {}
        """The row of each session's latest thought."""

    def add(self, text: ThoughtText, agent_id: str, terms: Sequence[str]) -> None:
        row = len(self._agents)
        self._agents.append(sys.intern(agent_id))
        self.before.append(NONE)
        self.after.append(NONE)
        self.dialogue.append(row)
        if text.session_id:
            self._join(text.session_id, row)
        self.asks.append("?" in text.content)
        self.ends_asking.append(text.content.rstrip().endswith("?"))
        self.tells_time.append(cues.tells_time(terms))
        self.substance.append(min(len(set(terms) - cues.FUNCTION_TERMS) / _FULL_SENTENCE, 1))

    def erase(self, rows: Sequence[int], remaining: Mapping[str, Sequence[int]]) -> None:
        """`remaining` has the other rows of the sessions that these were in."""
        for column in (self.asks, self.ends_asking, self.tells_time, self.substance):
            column.values[rows] = 0
        loose = list(chain(rows, *remaining.values()))
        self.before.values[loose] = self.after.values[loose] = NONE
        self.dialogue.values[loose] = loose
        for session, members in remaining.items():
            del self._last[session]
            for row in members:
                self._join(session, row)

    def _join(self, session: str, row: int) -> None:
        last = self._last.get(session, row)
        self._last[session] = row
        if self._agents[last] != self._agents[row]:
            self.before.values[row], self.after.values[last] = last, row
            self.dialogue.values[row] = self.dialogue.values[last]
