from typing import Literal

import numpy as np
from pydantic import AliasChoices, Field

from ian_accounts.access import READ
from ian_common import clock
from ian_common.errors import Invalid
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Instant, Offset, Output, PageSize, Until, When
from ian_memory.api.operation import operation
from ian_memory.concepts.counting import commonest
from ian_memory.search.fetching import fetch_rows
from ian_memory.search.filters import Filters
from ian_memory.search.view import Mask, Rows, ThoughtIndex
from ian_memory.thoughts.reading import ThoughtDetail
from ian_memory.timeline.grouping import Group, GroupBy, grouped

_SINCE = AliasChoices("since", "from")
_UNTIL = AliasChoices("until", "to")
_TYPES_COUNTED = 100


class Paged(Filters, InChain):
    limit: PageSize = 25
    offset: Offset = 0

    def newest(self, mask: Mask) -> Rows:
        return np.flatnonzero(mask)[::-1][self.offset : self.offset + self.limit]


def _require_order(since: int | None, until: int | None) -> None:
    if since is not None and until is not None and until < since:
        raise Invalid("until: this is before since. Swap them", field="until")


def _past(instant: int | None) -> int | None:
    """None stands for the present, as does any time still to come."""
    return instant if instant is not None and instant < clock.now() else None


class AskTimeline(Paged):
    since: When | None = Field(None, validation_alias=_SINCE)
    """A time, a date, or an age such as 3d."""
    until: Until | None = Field(None, validation_alias=_UNTIL)
    group_by: GroupBy = "date"
    order: Literal["oldest_first", "newest_first"] = "oldest_first"
    include_superseded: bool = True
    include_archived: bool = True


class Timeline(Output):
    group_by: GroupBy
    groups: list[Group]
    total: int
    limit: int
    offset: int


@operation("POST /v1/thoughts/timeline", READ, tool="ianagents_timeline", reads_only=True)
async def timeline(call: Call, request: AskTimeline) -> Timeline:
    """What happened in a period, in order, grouped by date, type or agent."""
    chain = await call.chain(request.chain_key)
    _require_order(request.since, request.until)
    index = await call.view(chain, ThoughtIndex)
    mask = request.mask(index)
    rows = np.flatnonzero(mask)
    # A stable sort is linear on times that are nearly in order, as these usually are.
    rows = rows[np.argsort(index.occurred_at.values[rows], kind="stable")]
    if request.order == "newest_first":
        rows = rows[::-1]
    page = await fetch_rows(chain, index, rows[request.offset : request.offset + request.limit])
    return Timeline(
        group_by=request.group_by,
        groups=grouped(index, mask, page, request.group_by),
        total=len(rows),
        limit=request.limit,
        offset=request.offset,
    )


class AskDiff(Paged):
    since: When = Field(validation_alias=_SINCE)
    """A time, a date, or an age such as 3d."""
    until: Until | None = Field(None, validation_alias=_UNTIL)
    include_superseded: bool = True
    include_archived: bool = True


class Diff(Output):
    since: Instant
    until: Instant
    counts: dict[str, int]
    """The full length of each list."""
    added: list[ThoughtDetail]
    superseded: list[ThoughtDetail]
    archived: list[ThoughtDetail]
    """By hand, or by expiring."""
    restored: list[ThoughtDetail]
    """Superseded or archived at the start, and live at the end."""
    limit: int
    offset: int


@operation(
    "POST /v1/thoughts/diff", READ, tool="ianagents_diff", reads_only=True, example={"since": "1w"}
)
async def diff(call: Call, request: AskDiff) -> Diff:
    """What was added, superseded, archived and restored between two times, newest first."""
    chain = await call.chain(request.chain_key)
    _require_order(request.since, request.until)
    index = await call.view(chain, ThoughtIndex)
    as_of = _past(request.until)
    until = clock.now() if as_of is None else as_of
    wanted = request.model_copy(update={"since": None, "until": None}).mask(index, as_of)
    after = index.standing(until, in_the_past=as_of is not None)
    before = index.standing(min(request.since - 1, until), in_the_past=True)
    was_superseded, was_archived = (
        before.present & before.superseded,
        before.present & before.archived,
    )
    changes = {
        "added": wanted & ~before.present,
        "superseded": wanted & after.superseded & ~was_superseded,
        "archived": wanted & after.archived & ~was_archived,
        "restored": wanted & (was_superseded | was_archived) & ~after.superseded & ~after.archived,
    }
    return Diff(
        since=request.since,
        until=until,
        counts={name: int(np.count_nonzero(mask)) for name, mask in changes.items()},
        limit=request.limit,
        offset=request.offset,
        **{
            name: await fetch_rows(chain, index, request.newest(mask), as_of)
            for name, mask in changes.items()
        },
    )


class AskState(Paged):
    at: Until = Field(validation_alias=AliasChoices("at", "as_of", "timestamp"))
    """A time, the end of a date, or an age such as 3d."""


class StateAt(Output):
    at: Instant
    thoughts: list[ThoughtDetail]
    by_type: dict[str, int]
    total: int
    limit: int
    offset: int


@operation(
    "POST /v1/thoughts/state-at",
    READ,
    tool="ianagents_state_at",
    reads_only=True,
    example={"at": "1d"},
)
async def state_at(call: Call, request: AskState) -> StateAt:
    """The thoughts that were live at a time, as they stood then, newest first."""
    chain = await call.chain(request.chain_key)
    index = await call.view(chain, ThoughtIndex)
    as_of = _past(request.at)
    mask = request.mask(index, as_of)
    return StateAt(
        at=clock.now() if as_of is None else as_of,
        by_type=commonest(index, "type", mask, _TYPES_COUNTED).counts,
        thoughts=await fetch_rows(chain, index, request.newest(mask), as_of),
        total=int(np.count_nonzero(mask)),
        limit=request.limit,
        offset=request.offset,
    )
