from typing import ClassVar, Literal

import numpy as np

from ian_accounts.access import READ, WRITE
from ian_common.errors import NotFound
from ian_memory.api.call import Call
from ian_memory.api.models import Label, Offset, PageSize, Until, Uuid, When
from ian_memory.api.operation import operation
from ian_memory.project.events import folded
from ian_memory.project.moment import Moment
from ian_memory.project.project import MEMORY, AtGeneration, Project, Stageable, write
from ian_memory.project.requests import NewEvent, by_uuid
from ian_memory.project.showing import AsOf, EventDetail, Staged, event_detail


class RecordRequest(Stageable, NewEvent):
    pass


class OneEvent(Staged, EventDetail):
    pass


class RecordedEvent(OneEvent):
    creates: ClassVar[bool] = True


@operation(
    f"POST {MEMORY}/events",
    WRITE,
    tool="ianagents_memory_record_event",
    example={"topic": "release", "summary": "Version 6.2 shipped."},
)
async def record_event(call: Call, request: RecordRequest) -> RecordedEvent:
    """Record something that happened, with the UUIDs of the entries involved. It never changes."""
    moment, uuid = await write(call, request, request.change(request.peer_id, by_uuid))
    return RecordedEvent(**vars(_event(moment, uuid)), staged=moment.staged)


class GetEvent(AtGeneration):
    uuid: Uuid


@operation(f"GET {MEMORY}/events/{{uuid}}", READ)
async def get_event(call: Call, request: GetEvent) -> OneEvent:
    """One event, with its payload, its entries and its hashes."""
    moment = await (await Project.of(call, request)).read(request.generation)
    return OneEvent(**vars(_event(moment, request.uuid)), staged=moment.staged)


class ListEvents(AtGeneration):
    entry: Uuid | None = None
    """Only those that this entry took part in."""
    topic: Label | None = None
    since: When | None = None
    until: Until | None = None
    order: Literal["recorded_at", "occurred_at"] = "recorded_at"
    limit: PageSize = 25
    offset: Offset = 0


class EventPage(AsOf):
    events: list[EventDetail]
    total: int
    limit: int
    offset: int


@operation(f"GET {MEMORY}/events", READ, tool="ianagents_memory_events")
async def list_events(call: Call, request: ListEvents) -> EventPage:
    """Events, newest first. `since` and `until` go by when they happened."""
    moment = await (await Project.of(call, request)).read(request.generation)
    if request.entry:
        numbers = moment.events_of(moment.row(request.entry), erased_too=True)
    else:
        numbers = np.flatnonzero(moment.events(erased_too=True))
    history, occurred_at = moment.history, moment.history.occurred_at.values
    if request.since is not None:
        numbers = numbers[occurred_at[numbers] >= request.since]
    if request.until is not None:
        numbers = numbers[occurred_at[numbers] <= request.until]
    if request.topic:
        topic = history.topics.get(folded(request.topic))
        numbers = numbers[:0] if topic is None else numbers[history.topic.values[numbers] == topic]
    if request.order == "occurred_at":
        numbers = numbers[np.argsort(occurred_at[numbers], kind="stable")]
    page = numbers[::-1][request.offset : request.offset + request.limit]
    return EventPage(
        events=[event_detail(moment, number) for number in page],
        total=len(numbers),
        limit=request.limit,
        offset=request.offset,
        generation=moment.generation,
        staged=moment.staged,
    )


def _event(moment: Moment, uuid: str) -> EventDetail:
    number = moment.history.events.number_at(uuid, moment.horizon)
    if number is None or not moment.sees(moment.history.event_peer.values[number], erased_too=True):
        raise NotFound(f"This project has no event {uuid}.", code="event_not_found", field="uuid")
    return event_detail(moment, number)
