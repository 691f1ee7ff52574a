"""Commits a generation, all or nothing.

The writer keeps no index of names, since records outlive erasure. A gateway looks names up in its
view and says how many namings that view had seen, and the writer checks the few since.
"""

import msgspec
from msgspec.structs import replace

from ian_common.errors import Conflict, Refusal
from ian_common.log.commands import Command, Decision
from ian_common.log.state import Record, State, evolves, folds
from ian_memory.project.changes import Change, UpdateEntry, UpsertEntry
from ian_memory.project.editor import Editor
from ian_memory.project.events import (
    EntryErased,
    EntryWritten,
    GenerationCommitted,
    ProjectChange,
    Source,
)

_NAMINGS_A_PAGE = 32


class ProjectTip(Record, frozen=True):
    generation: int = 0
    namings: int = 0
    """How many times an entry has been created or renamed."""
    erased_at: int = 0


class NamingPage(Record, frozen=True):
    """The entries that were named, in order, by page number."""

    uuids: tuple[str, ...] = ()


class FlushMark(Record, frozen=True):
    """By actor. It is what stops a staged write from being committed twice."""

    through: int = 0


class TaughtTurn(Record, frozen=True):
    """By turn. It is what stops a turn from being learned twice."""

    generation: int = 0


@folds(ProjectChange)
def _keep_last(_: object, event: ProjectChange) -> ProjectChange:
    return event


@evolves(EntryWritten)
def _count_naming(state: State, event: EntryWritten) -> None:
    if event.takes_name:
        tip = state.record(ProjectTip)
        page = str(tip.namings // _NAMINGS_A_PAGE)
        state.put(NamingPage((*state.record(NamingPage, page).uuids, event.subject)), page)
        state.put(replace(tip, namings=tip.namings + 1))


@evolves(GenerationCommitted)
def _advance(state: State, event: GenerationCommitted) -> None:
    state.put(replace(state.record(ProjectTip), generation=event.generation))
    if event.flushed_through:
        state.put(FlushMark(event.flushed_through), event.actor)
    if event.source:
        state.put(TaughtTurn(event.generation), event.source.turn)


@evolves(EntryErased)
def _note_erasure(state: State, event: EntryErased) -> None:
    state.put(replace(state.record(ProjectTip), erased_at=event.position))


class Committed(msgspec.Struct, frozen=True):
    generation: int
    """The new generation, or the present one if nothing changed."""
    changed: bool
    uuids: list[str]
    """Of each change's subject, less those that had been committed before."""
    flushed_through: int = 0


class CommitChanges(Command[Committed], kw_only=True):
    changes: list[Change]
    actor: str
    namesakes: list[str]
    namings_seen: int
    source: Source | None = None
    read_at: int | None = None
    """Refuse if an entry has been erased since the log had this size."""

    def decide(self, state: State) -> Decision[Committed]:
        tip, size = state.record(ProjectTip), state.size
        if self.source and (taught := state.record(TaughtTurn, self.source.turn).generation):
            return Committed(taught, True, [])
        if self.read_at is not None and tip.erased_at >= self.read_at:
            raise Conflict("An entry was erased meanwhile. Try again.", code="erased_meanwhile")
        through = max((change.staged_id for change in self.changes), default=0)
        mark = state.record(FlushMark, self.actor).through if through else 0
        state.subjects(object, [uuid for change in self.changes for uuid in change.subjects()])
        editor = Editor(state, tip.generation + 1, [*self.namesakes, *self._named_since(state)])
        uuids = []
        for change in self.changes:
            if not 0 < change.staged_id <= mark:
                try:
                    uuids.append((yield from editor.apply(change)))
                except Refusal as refusal:
                    raise _located(refusal, change) from None
        if state.size == size:
            return Committed(tip.generation, False, uuids, through)
        yield GenerationCommitted(
            generation=tip.generation + 1,
            flushed_through=through if through > mark else 0,
            source=self.source,
        )
        return Committed(tip.generation + 1, True, uuids, through)

    def _named_since(self, state: State) -> list[str]:
        namings = state.record(ProjectTip).namings
        gives_names = any(isinstance(each, UpsertEntry | UpdateEntry) for each in self.changes)
        if not gives_names or namings == self.namings_seen:
            return []
        first, seen = divmod(self.namings_seen, _NAMINGS_A_PAGE)
        pages = range(first, (namings - 1) // _NAMINGS_A_PAGE + 1)
        return [uuid for page in pages for uuid in state.record(NamingPage, str(page)).uuids][seen:]


def _located(refusal: Refusal, change: Change) -> Refusal:
    if change.staged_id:
        return Conflict(
            f"Staged write {change.staged_id} no longer applies, so nothing was committed and all "
            f"is still staged. Discard that write, or stage it anew. {refusal.message}",
            code=refusal.code,
            staged_id=change.staged_id,
            **refusal.details,
        )
    if not change.place:
        return refusal
    field = ".".join(filter(None, (change.place, refusal.details.get("field"))))
    details = refusal.details | {"field": field}
    return type(refusal)(f"{change.place}: {refusal.message}", code=refusal.code, **details)


class EraseEntry(Command[None], kw_only=True):
    """The entry must be forgotten already, so that nothing more can come to mention it."""

    uuid: str
    positions: tuple[int, ...]

    def decide(self, state: State) -> Decision[None]:
        if self.positions:
            yield EntryErased(subject=self.uuid, positions=self.positions)
