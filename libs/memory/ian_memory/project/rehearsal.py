"""Shows what staged writes would do, by running the writer's own rules on a copy of the history."""

import copy
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from ian_common import clock
from ian_common.errors import Refusal
from ian_common.log import commands
from ian_common.log.commands import Command, Decision
from ian_common.log.events import Event
from ian_common.log.state import State
from ian_memory.project.changes import Change, UpdateEntry
from ian_memory.project.editor import Editor
from ian_memory.project.events import EventRecorded, ProjectChange
from ian_memory.project.history import History

S = TypeVar("S")

_VERSION_BYTES = 100
_CHANGE_BYTES = 4000


class Rehearsal(NamedTuple):
    """It never changes, so it can be kept, and the next staged write costs only its own trial."""

    base: History
    generation: int
    """That of `base` when this began."""
    history: History
    """One generation ahead of `base`, unless there are no changes."""
    editor: Editor
    changes: list[Change]
    outcomes: list[str | Refusal]
    """For each change, the UUID of its subject, or why it was left out."""
    depends_on_the_time: bool = False
    """An event that is yet to happen takes the time of its flush, which is still unknown."""

    @classmethod
    def on(cls, base: History) -> "Rehearsal":
        return cls(base, base.generation, base, Editor(State(), base.generation + 1, ()), [], [])

    def holds_for(self, history: History) -> bool:
        is_current = history is self.base and history.generation == self.generation
        return is_current and not self.depends_on_the_time

    def of(self, staged: list[Change]) -> "Rehearsal":
        """Of stored writes. It goes on from this one if that is how they begin."""
        count = len(self.changes)
        if _ids(staged[:count]) == _ids(self.changes):
            return self.then(staged[count:])
        return Rehearsal.on(self.base).then(staged)

    def then(self, changes: list[Change]) -> "Rehearsal":
        """Only while `base` has not moved on."""
        if not changes:
            return self
        state = _StateOf(self.history)
        editor = self.editor.continued(state, self._namesakes(changes))
        run = commands.Run(_TryChanges(changes, editor), state, actor="")
        events = list(run)
        ahead = copy.copy(self.history)
        ahead.generation = self.generation + 1
        ahead.extend(event for event in events if isinstance(event, ProjectChange))
        return self._replace(
            history=ahead,
            editor=editor,
            changes=self.changes + changes,
            outcomes=self.outcomes + run.result,
            depends_on_the_time=self.depends_on_the_time or any(map(_is_yet_to_happen, events)),
        )

    def nbytes(self) -> int:
        history = self.history
        versions = len(history.entries) + len(history.relationships) + len(history.events)
        return _VERSION_BYTES * versions + _CHANGE_BYTES * len(self.changes)

    def _namesakes(self, changes: list[Change]) -> list[str]:
        """The name that an update gives depends on earlier changes to the same entry."""
        updated = {each.uuid for each in changes if isinstance(each, UpdateEntry)}
        earlier = [each for each in self.changes if updated and each.subjects()[0] in updated]
        return self.base.namesakes([*earlier, *changes])


def _is_yet_to_happen(event: Event) -> bool:
    return isinstance(event, EventRecorded) and event.occurred_at > event.at


def _ids(changes: list[Change]) -> list[int]:
    return [change.staged_id for change in changes]


class _TryChanges(Command[list[str | Refusal]]):
    changes: list[Change]
    editor: Editor

    def decide(self, state: State) -> Decision[list[str | Refusal]]:
        state.subjects(object, [uuid for change in self.changes for uuid in change.subjects()])
        outcomes: list[str | Refusal] = []
        for change in self.changes:
            try:
                outcomes.append((yield from self.editor.apply(change)))
            except Refusal as refusal:
                outcomes.append(refusal.with_traceback(None))
        return outcomes


class _StateOf(State):
    def __init__(self, history: History) -> None:
        super().__init__(now=clock.now())
        self._history = history

    def subjects(self, subject_type: type[S], uuids: Iterable[str]) -> list[S]:
        uuids = list(uuids)
        for uuid in uuids:
            if uuid not in self.loaded_subjects:
                self.loaded_subjects[uuid] = self._history.present(uuid)
        return super().subjects(subject_type, uuids)
