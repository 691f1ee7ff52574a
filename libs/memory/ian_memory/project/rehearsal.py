"""Shows what staged writes would do, by running the writer's own rules on a copy of the history."""

import copy
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from ian_common import clock
from ian_common.errors import Refusal
from ian_common.log import commands
from ian_common.log.commands import Command, Decision
from ian_common.log.state import State
from ian_memory.project.changes import Change
from ian_memory.project.editor import Editor
from ian_memory.project.events import ProjectChange
from ian_memory.project.history import History

S = TypeVar("S")


class Rehearsal(NamedTuple):
    history: History
    """One generation ahead of the real one."""
    outcomes: list[str | Refusal]
    """For each change, the UUID of its subject, or why it was left out."""


def rehearse(history: History, changes: list[Change]) -> Rehearsal:
    command = _TryChanges(changes, history.generation + 1, history.namesakes(changes))
    run = commands.Run(command, _StateOf(history), actor="")
    events = list(run)
    ahead = copy.copy(history)
    ahead.commit(event for event in events if isinstance(event, ProjectChange))
    return Rehearsal(ahead, run.result)


class _TryChanges(Command[list[str | Refusal]]):
    changes: list[Change]
    generation: int
    namesakes: list[str]

    def decide(self, state: State) -> Decision[list[str | Refusal]]:
        state.subjects(object, [uuid for change in self.changes for uuid in change.subjects()])
        editor = Editor(state, self.generation, self.namesakes)
        outcomes: list[str | Refusal] = []
        for change in self.changes:
            try:
                outcomes.append((yield from editor.apply(change)))
            except Refusal as refusal:
                outcomes.append(refusal)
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
