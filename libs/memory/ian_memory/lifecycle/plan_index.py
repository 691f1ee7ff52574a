"""Picks the Plans that the writer must see to decide a TaskComplete. It keeps no index of tags."""

from collections.abc import Sequence
from typing import NamedTuple

from ian_common.log.events import Event
from ian_common.pacing import paced
from ian_memory.lifecycle.completion import MAX_CANDIDATES
from ian_memory.thoughts.draft import Draft
from ian_memory.thoughts.events import (
    Status,
    StatusChange,
    TagRenamed,
    ThoughtAppended,
    first_status,
)
from ian_memory.thoughts.vocabulary import peers_among, topics_among
from ian_memory.views.view import View

_PLAN_BYTES = 1000


class Plan(NamedTuple):
    tags: frozenset[str]
    peers: frozenset[str]
    topics: frozenset[str]
    status: Status

    @classmethod
    def of(cls, tags: frozenset[str], status: Status) -> "Plan":
        return cls(tags, peers_among(tags), topics_among(tags), status)


class PlanIndex(View):
    follows = (ThoughtAppended, StatusChange, TagRenamed)
    is_snapshotted = True

    def __init__(self) -> None:
        self._plans: dict[str, Plan] = {}

    def apply(self, event: Event) -> None:
        plans = self._plans
        if isinstance(event, ThoughtAppended) and event.thought_type == "Plan" and event.payload:
            plans[event.subject] = Plan.of(frozenset(event.payload.tags), first_status(event))
        elif isinstance(event, StatusChange) and (plan := plans.get(event.subject)):
            plans[event.subject] = plan._replace(status=event.apply(plan.status))
        elif isinstance(event, TagRenamed):
            for uuid, plan in plans.items():
                if event.old in plan.tags:
                    plans[uuid] = Plan.of(plan.tags - {event.old} | {event.new}, plan.status)

    def erase(self, erased: Sequence[Event]) -> bool:
        for event in erased:
            if isinstance(event, ThoughtAppended):
                self._plans.pop(event.subject, None)
        return True

    def nbytes(self) -> int:
        return _PLAN_BYTES * (1 + len(self._plans))

    async def bearing_on(self, tasks: Sequence[Draft], now: int) -> tuple[str, ...]:
        """Oldest first: those that the tasks may end, and enough others to name as candidates."""
        live = {uuid: plan for uuid, plan in self._plans.items() if plan.status.is_live(now)}
        ending = {ref.uuid for task in tasks for ref in task.refs}
        sharing = []
        async for peers, done in paced({_scope(task) for task in tasks}):
            near = [
                uuid
                for uuid, plan in live.items()
                if peers in (None, plan.peers) and not plan.topics.isdisjoint(done)
            ]
            ending.update(uuid for uuid in near if peers is None or live[uuid].topics <= done)
            sharing.append(near)
        # Each task may end one more, as the only Plan that shares a tag with it.
        spare = MAX_CANDIDATES + len(tasks)
        wanted = set(ending)
        async for near in paced(sharing):
            wanted.update([uuid for uuid in near if uuid not in ending][-spare:])
        return tuple(uuid for uuid in live if uuid in wanted)


def _scope(task: Draft) -> tuple[frozenset[str] | None, frozenset[str]]:
    """Its peers and topics. Only the writer knows the peers of a correction."""
    return None if task.supersedes else peers_among(task.text.tags), topics_among(task.text.tags)
