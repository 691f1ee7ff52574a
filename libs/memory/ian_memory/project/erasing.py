"""Destroys an entry in history, and in the tables beside the log."""

import asyncio
from collections.abc import Iterator
from typing import Any, Literal

import msgspec
import numpy as np

from ian_common.log.commands import Execute
from ian_common.log.reader import ChainLog
from ian_memory.api.models import Output
from ian_memory.conversations.scrubbing import Scrubbed, scrub_conversations
from ian_memory.conversations.store import Store
from ian_memory.project.changes import ForgetEntry, UpsertEntry
from ian_memory.project.editor import require_own
from ian_memory.project.events import EntryErased
from ian_memory.project.moment import Moment
from ian_memory.project.names import Names
from ian_memory.project.project import Project
from ian_memory.project.rules import CommitChanges, EraseEntry
from ian_memory.project.showing import AsOf
from ian_memory.project.staging import every_stage
from ian_memory.project.versions import OPEN, Versions
from ian_memory.project.view import ProjectView
from ian_memory.search.filters import Filters
from ian_memory.search.terms import query_words
from ian_memory.search.view import ThoughtIndex
from ian_memory.views.view import Column

_REMAINS_SHOWN = 200


class Remnant(Output):
    kind: Literal["entry", "relationship", "event", "thought", "turn", "staged_write"]
    id: str
    why: str


class ErasedEntry(AsOf):
    uuid: str
    erased: Literal[True] = True
    payloads: int
    """How many versions of it, of its relationships and of its events were destroyed."""
    turns: int
    """How many turns that taught it were destroyed."""
    staged_writes: int
    """How many staged writes about it were discarded, whoever's they were."""
    remaining: list[Remnant]
    """What may still tell of it, up to 200."""
    remaining_count: int


class _Traces:
    """What the log holds of a forgotten entry, and of forgotten ones that had its last name."""

    def __init__(self, view: ProjectView, uuid: str) -> None:
        history = view.history
        entries = history.entries
        last = entries.last(uuid).payload
        self.uuids = {uuid, *(history.forgotten_as(last.key) if last else ())}
        rows = [history.rows[each] for each in self.uuids]
        versions = [entries.changes[n] for each in self.uuids for n in entries.numbers(each)]
        self.peer = last.peer if last else None
        self.keys = {version.payload.key for version in versions if version.payload}
        self.names = Names(version.payload.name for version in versions if version.payload)
        self.events = [history.events.changes[n] for row in rows for n in history.events_of(row)]
        relationships = [n for row in rows for n in history.relationships_of(row).tolist()]
        changes = [
            *versions,
            *self.events,
            *(history.relationships.changes[n] for n in relationships),
        ]
        self.positions = {change.position for change in changes if change.payload}
        generations = {
            *(change.generation for change in changes),
            *history.relationships.until.values[relationships].tolist(),
            *history.forgotten.values[rows].tolist(),
        } - {OPEN}
        sources = (view.generations[each - 1].commit.source for each in generations)
        self.turns = {source.turn for source in sources if source}
        self.erasure = EraseEntry(uuid=uuid, positions=tuple(sorted(self.positions)))

    async def scrub(self, log: ChainLog) -> Scrubbed:
        return await scrub_conversations(Store(log, self.peer), self.turns, self.names)


async def erase(project: Project, forgetting: ForgetEntry) -> ErasedEntry:
    """Safe to repeat, and so to finish after a crash: the names go last."""
    uuid, log = forgetting.uuid, project.chain.log
    moment = await project.committed()
    moment.row(uuid)
    if text := moment.history.entries.last(uuid).payload:
        require_own(project.peer, text)
    await project.commit([msgspec.structs.replace(forgetting, if_present=True)])

    moment = await project.committed()
    traces = _Traces(moment.view, uuid)
    discarded, staged = await _scrub_stages(log, traces)
    before = await traces.scrub(log)
    await project.call.send(project.chain, traces.erasure)
    # A reply that was being written meanwhile may have been saved since the first time.
    after = await traces.scrub(log)

    remaining = await asyncio.to_thread(list, _in_history(moment, traces))
    remaining += await _in_thoughts(project, traces)
    if project.peer is None:
        why = "Its name was cut out, and the rest was kept."
        remaining += [Remnant(kind="turn", id=turn, why=why) for turn in before.cut | after.cut]
        remaining += staged
    return ErasedEntry(
        uuid=uuid,
        payloads=len(traces.positions),
        turns=before.erased + after.erased,
        staged_writes=discarded,
        remaining=remaining[:_REMAINS_SHOWN],
        remaining_count=len(remaining),
        generation=moment.generation,
        staged=len(await project.stage.writes()),
    )


async def erase_again(log: ChainLog, erased: EntryErased, execute: Execute) -> None:
    """In a chain that was restored from before the erasure, while no server runs."""
    forgetting = ForgetEntry(uuid=erased.subject, if_present=True)
    if not await log.history([erased.subject]):
        return
    await execute(CommitChanges(changes=[forgetting], actor="", namesakes=[], namings_seen=0))
    view = ProjectView()
    await view.catch_up(log, 0, (await log.head()).size)
    traces = _Traces(view, erased.subject)
    # First, so that damage to a staged write or a turn cannot leave the entry itself readable.
    await execute(traces.erasure)
    await _scrub_stages(log, traces)
    await traces.scrub(log)


async def _scrub_stages(log: ChainLog, traces: _Traces) -> tuple[int, list[Remnant]]:
    discarded, remaining = 0, []
    async for stage in every_stage(log):
        uuids, doomed = set(traces.uuids), []
        for change in await stage.writes():
            if isinstance(change, UpsertEntry) and change.key in traces.keys:
                uuids.add(change.uuid)
            if not uuids.isdisjoint(change.subjects()):
                doomed.append(change.staged_id)
            elif _names_in(change, traces.names):
                place = f"{stage.actor}/{change.staged_id}"
                remaining.append(Remnant(kind="staged_write", id=place, why="It has the name."))
        await stage.remove(doomed)
        discarded += len(doomed)
    return discarded, remaining


def _in_history(moment: Moment, traces: _Traces) -> Iterator[Remnant]:
    history, found = moment.history, set(traces.uuids)
    for event in traces.events:
        for uuid in event.related if event.payload and event.payload.status else ():
            if uuid not in found and moment.sees(history.peer.values[history.rows[uuid]]):
                found.add(uuid)
                yield Remnant(kind="entry", id=uuid, why="An erased event may have set its status.")
    tables: dict[Any, tuple[Versions[Any], Column[np.int32]]] = {
        "entry": (history.entries, history.entry_peer),
        "relationship": (history.relationships, history.relationship_peer),
        "event": (history.events, history.event_peer),
    }
    for kind, (versions, peers) in tables.items():
        seen = moment.sees(peers.values[: versions.count_at(moment.generation)])
        for number in np.flatnonzero(seen).tolist():
            change = versions.changes[number]
            is_kept = change.subject not in found and change.position not in traces.positions
            if is_kept and _names_in(change.payload, traces.names):
                found.add(change.subject)
                yield Remnant(kind=kind, id=change.subject, why="It has, or had, the name.")


async def _in_thoughts(project: Project, traces: _Traces) -> list[Remnant]:
    index = await project.call.view(project.chain, ThoughtIndex)
    named = np.zeros(len(index), np.bool_)
    for key in traces.keys:
        named |= index.keywords.having_all(query_words(key.name))
    named &= Filters(peer_id=project.peer, include_superseded=True, include_archived=True).mask(
        index
    )
    why = "It has the words of the name."
    return [Remnant(kind="thought", id=index.uuids[row], why=why) for row in np.flatnonzero(named)]


def _names_in(value: object, names: Names) -> bool:
    """Whether any text within a value has one of the names."""
    match value:
        case str():
            return names.are_in(value)
        case msgspec.Struct():
            return _names_in(msgspec.structs.astuple(value), names)
        case dict():
            return _names_in(list(value.items()), names)
        case list() | tuple():
            return any(_names_in(each, names) for each in value)
    return False
