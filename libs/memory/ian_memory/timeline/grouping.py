"""Groups a page of thoughts, and counts each group beyond the page."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np

from ian_common import clock
from ian_memory.api.models import Output
from ian_memory.context.rendering import day_of
from ian_memory.search.view import Mask, ThoughtIndex
from ian_memory.thoughts.reading import ThoughtDetail

GroupBy: TypeAlias = Literal["date", "type", "agent"]


class Group(Output):
    key: str
    count: int
    """In the whole period, on this page or not."""
    thoughts: list[ThoughtDetail]


def grouped(
    index: ThoughtIndex, mask: Mask, page: Iterable[ThoughtDetail], by: GroupBy
) -> list[Group]:
    """`index` may have grown since `mask` was made."""
    members = defaultdict(list)
    for thought in page:
        keys = {"date": day_of(thought), "type": thought.thought_type, "agent": thought.agent_id}
        members[keys[by]].append(thought)
    times = index.occurred_at.values[: len(mask)]

    def count(key: str, first: ThoughtDetail) -> int:
        if by != "date":
            return int(np.count_nonzero(mask & index.labelled(by, [key])[: len(mask)]))
        midnight = times[index.rows[first.uuid]] // clock.DAY * clock.DAY
        return int(np.count_nonzero(mask & (times >= midnight) & (times < midnight + clock.DAY)))

    return [
        Group(key=key, count=count(key, thoughts[0]), thoughts=thoughts)
        for key, thoughts in members.items()
    ]
