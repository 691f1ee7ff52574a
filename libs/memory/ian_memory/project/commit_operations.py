from collections import defaultdict
from functools import partial
from typing import Any, Literal

import msgspec
from pydantic import Field

from ian_accounts.access import READ, WRITE
from ian_common.errors import Invalid, NotFound, Refusal
from ian_memory.api.call import Call
from ian_memory.api.models import Idempotent, Label, Offset, Output, PageSize, RowId, parse_uuid
from ian_memory.api.operation import operation
from ian_memory.project.changes import Change
from ian_memory.project.events import folded
from ian_memory.project.project import (
    MAX_CHANGES,
    MAX_SUBJECTS,
    MEMORY,
    InProject,
    Project,
    fits_a_generation,
    is_tool,
)
from ian_memory.project.requests import (
    EntryEdit,
    Forgetting,
    NewEntry,
    NewEvent,
    NewRelationship,
    OldRelationship,
)
from ian_memory.project.showing import Staged


class BatchEntry(NewEntry):
    ref: Label | None = None
    """What this batch calls it, if not its name."""


class MemoryBatch(Idempotent, InProject):
    entries: list[BatchEntry] = Field([], max_length=MAX_CHANGES)
    updates: list[EntryEdit] = Field([], max_length=MAX_CHANGES)
    remove_relationships: list[OldRelationship] = Field([], max_length=MAX_CHANGES)
    relationships: list[NewRelationship] = Field([], max_length=MAX_CHANGES)
    events: list[NewEvent] = Field([], max_length=MAX_CHANGES)
    forget: list[Forgetting] = Field([], max_length=MAX_CHANGES)

    def changes(self, null_clears: bool) -> list[Change]:
        """In the order of the fields."""
        peer = self.peer_id
        upserts = [entry.change(peer) for entry in self.entries]
        refs: defaultdict[str, dict[object, str]] = defaultdict(dict)
        for entry, upsert in zip(self.entries, upserts, strict=True):
            refs[folded(entry.ref or entry.name)].setdefault(upsert.key, upsert.uuid)

        def resolve(place: str, field: str, text: str) -> str:
            if len(found := refs[folded(text)]) == 1:
                return next(iter(found.values()))
            try:
                return parse_uuid(text)
            except ValueError:
                problem = "give a UUID, or the name or ref of exactly one of this batch's entries"
                raise Invalid(f"{place}.{field}: {problem}", field=f"{place}.{field}") from None

        placed: dict[str, Change] = {f"entries.{n}": each for n, each in enumerate(upserts)}
        for n, update in enumerate(self.updates):
            placed[f"updates.{n}"] = update.change(peer, null_clears)
        for name in ("remove_relationships", "relationships", "events"):
            for n, each in enumerate(getattr(self, name)):
                placed[f"{name}.{n}"] = each.change(peer, partial(resolve, f"{name}.{n}"))
        for n, forgetting in enumerate(self.forget):
            placed[f"forget.{n}"] = forgetting.change(peer)
        for place, change in placed.items():
            change.place = place
        return list(placed.values())


class Flushed(Staged):
    generation: int
    changed: bool
    """False if there was nothing to change, and so no new generation."""


class BatchCommitted(Flushed):
    entries: list[str]
    events: list[str]
    """Their UUIDs, in the order sent."""


@operation(
    f"POST {MEMORY}/batch",
    WRITE,
    tool="ianagents_memory_batch",
    example={"entries": [{"name": "Alice", "type": "entity"}]},
)
async def commit_batch(call: Call, request: MemoryBatch) -> BatchCommitted:
    """Commit many changes as one generation. Give an entry's UUID, or its name in `entries`."""
    project = await Project.of(call, request, new=True)
    changes = request.changes(null_clears=not is_tool(call))
    if not fits_a_generation(changes):
        raise Invalid(
            f"A batch holds up to {MAX_CHANGES} changes, which may name {MAX_SUBJECTS} entries, "
            "relationships and events in all. Split it.",
            field="body",
        )
    committed = await project.commit(changes)
    uuids = defaultdict(list)
    for change, uuid in zip(changes, committed.uuids, strict=True):
        uuids[change.place.partition(".")[0]].append(uuid)
    return BatchCommitted(
        generation=committed.generation,
        changed=committed.changed,
        entries=uuids["entries"],
        events=uuids["events"],
        staged=len((await project.waiting())[1]),
    )


class Flush(Idempotent, InProject):
    pass


@operation(f"POST {MEMORY}/flush", WRITE, tool="ianagents_memory_flush")
async def flush_staged(call: Call, request: Flush) -> Flushed:
    """Commit this key's staged writes as one generation, all or nothing."""
    project = await Project.of(call, request)
    committed = await project.flush()
    staged = len((await project.waiting())[1])
    return Flushed(generation=committed.generation, changed=committed.changed, staged=staged)


class StagedWrite(Output):
    id: int
    op: Literal["upsert", "update", "forget", "relate", "unrelate", "record"]
    change: dict[str, Any]
    problem: str | None
    """Why it would fail if it were flushed now."""


class ListStaged(InProject):
    limit: PageSize = 100
    offset: Offset = 0


class StagedWrites(Staged):
    writes: list[StagedWrite]
    offset: int


@operation(f"GET {MEMORY}/staged", READ)
async def list_staged(call: Call, request: ListStaged) -> StagedWrites:
    """This key's staged writes, oldest first."""
    project = await Project.of(call, request)
    view, staged = await project.waiting()
    outcomes = zip(staged, project.rehearse(view, staged).outcomes, strict=True)
    seen = [pair for pair in outcomes if request.peer_id in (None, pair[0].peer)]
    writes = []
    for change, outcome in seen[request.offset : request.offset + request.limit]:
        fields = msgspec.to_builtins(change)
        problem = outcome.message if isinstance(outcome, Refusal) else None
        staged_id, op = fields.pop("staged_id"), fields.pop("op")
        writes.append(StagedWrite(id=staged_id, op=op, change=fields, problem=problem))
    return StagedWrites(writes=writes, offset=request.offset, staged=len(staged))


class Discard(InProject):
    staged_id: RowId | None = None
    """Only this write."""


class Discarded(Staged):
    discarded: int


@operation(f"DELETE {MEMORY}/staged", WRITE, tool="ianagents_memory_discard", destructive=True)
async def discard_staged(call: Call, request: Discard) -> Discarded:
    """Throw away this key's staged writes, or one of them."""
    project = await Project.of(call, request)
    _, staged = await project.waiting()
    doomed = [
        change.staged_id
        for change in staged
        if request.peer_id in (None, change.peer) and request.staged_id in (None, change.staged_id)
    ]
    if request.staged_id and not doomed:
        raise NotFound("No staged write has this id.", field="staged_id")
    await project.stage.remove(doomed)
    return Discarded(discarded=len(doomed), staged=len(staged) - len(doomed))
