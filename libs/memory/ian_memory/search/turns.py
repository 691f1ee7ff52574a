"""What recall knows of each thought's wording, and of its place in a dialogue."""

from collections.abc import Sequence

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
        self._last: dict[str, tuple[int, str]] = {}
        """The row and the agent of each session's latest thought."""

    def add(self, text: ThoughtText, agent_id: str, terms: Sequence[str]) -> None:
        row, before = len(self.before.values), NONE
        if text.session_id:
            last, last_agent = self._last.get(text.session_id, (NONE, agent_id))
            self._last[text.session_id] = (row, agent_id)
            if last_agent != agent_id:
                before, self.after.values[last] = last, row
        self.before.append(before)
        self.after.append(NONE)
        self.dialogue.append(row if before == NONE else self.dialogue.values[before])
        self.asks.append("?" in text.content)
        self.ends_asking.append(text.content.rstrip().endswith("?"))
        self.tells_time.append(cues.tells_time(terms))
        self.substance.append(min(len(set(terms) - cues.FUNCTION_TERMS) / _FULL_SENTENCE, 1))
