"""The entries and events that bear on a question, for recall and for conversations."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ian_memory.api.call import Call
from ian_memory.chains.directory import Chain
from ian_memory.project.moment import Moment
from ian_memory.project.rules import ProjectTip
from ian_memory.project.search import Search
from ian_memory.project.showing import (
    Entry,
    EventSummary,
    Relationship,
    entry_of,
    event_summary,
    relationship_of,
)
from ian_memory.project.view import ProjectView
from ian_memory.search.meaning import Probe

_RELATIONSHIPS_EACH = 10
_LEAST_SHARE_OF_BEST = 0.2


class RelevantEntry(Entry):
    relationships: list[Relationship]
    """The newest few, those to the other entries found coming first."""


class Bearing(NamedTuple):
    entries: list[RelevantEntry]
    events: list[EventSummary]


async def bearing_on(
    call: Call,
    chain: Chain,
    query: str,
    probe: Probe | None,
    peer: str | None,
    as_of: int | None,
    limit: int,
) -> Bearing:
    """From what is committed, best first. A chain with no project memory costs one small query."""
    if not (await chain.log.record(ProjectTip)).generation:
        return Bearing([], [])
    view = await call.view(chain, ProjectView)
    generation = view.history.generation if as_of is None else view.generation_at(as_of)
    moment = Moment(chain, view, view.history, generation, generation, peer)
    return await bearing(Search(call, moment, query, probe, limit, least=_LEAST_SHARE_OF_BEST))


async def bearing(search: Search) -> Bearing:
    moment, limit = search.moment, search.limit
    versions = list(await search.entries(moment.entry_versions()))
    events = list(await search.events(moment.events()))
    history = moment.history
    rows = history.entry_row.values[versions].tolist()
    # What last happened to the best entries matters even when it shares no word with the question.
    latest = [number for row in rows for number in moment.events_of(row)[-1:].tolist()]
    return Bearing(
        [_relevant(moment, version, rows) for version in versions],
        [event_summary(moment, n) for n in list(dict.fromkeys(events + latest))[:limit]],
    )


def described(moment: Moment, uuids: Iterable[str]) -> list[RelevantEntry]:
    """Those of these entries that are present."""
    versions = (moment.history.entries.number_at(uuid, moment.horizon) for uuid in uuids)
    return [_relevant(moment, version, []) for version in versions if version is not None]


def _relevant(moment: Moment, version: int, found: list[int]) -> RelevantEntry:
    history = moment.history
    numbers = moment.relationships_of(history.entry_row.values[version])[::-1]
    ends = (history.source.values[numbers], history.target.values[numbers])
    is_inward = np.isin(ends[0], found) & np.isin(ends[1], found)
    shown = numbers[np.argsort(~is_inward, kind="stable")[:_RELATIONSHIPS_EACH]]
    return RelevantEntry(
        **vars(entry_of(moment, history.entries.changes[version])),
        relationships=[relationship_of(moment, history.relationships.changes[n]) for n in shown],
    )
