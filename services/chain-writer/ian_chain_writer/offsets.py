"""Tells a first delivery from a repeated one, on a bus that may deliver twice."""

from typing import NamedTuple

from ian_common.bus.port import Delivery
from ian_common.database import Database


class Mark(NamedTuple):
    next_offset: int = -1
    latest_deadline: int = 0


class OffsetMove(NamedTuple):
    partition: int
    old_offset: int
    new_offset: int
    latest_deadline: int


class Offsets:
    def __init__(self, marks: dict[int, Mark]) -> None:
        self._marks = marks

    @classmethod
    async def load(cls, db: Database) -> "Offsets":
        rows = await db.fetch("SELECT partition, next_offset, latest_deadline FROM bus_offsets")
        return cls({partition: Mark(*mark) for partition, *mark in rows})

    def already_answered(self, delivery: Delivery) -> bool:
        if delivery.place is None:
            return False
        mark = self._marks.get(delivery.place.partition, Mark())
        # A topic that was made anew repeats old offsets, but with later deadlines.
        return (
            delivery.place.offset < mark.next_offset
            and delivery.request.deadline <= mark.latest_deadline
        )

    def advance(self, batch: list[Delivery]) -> list[OffsetMove]:
        """Move past `batch`. If the moves are not then committed, this object must be dropped."""
        moved: dict[int, Mark] = {}
        for delivery in batch:
            if delivery.place is not None and not self.already_answered(delivery):
                partition, offset = delivery.place
                mark = moved.get(partition) or self._marks.get(partition, Mark())
                deadline = max(mark.latest_deadline, delivery.request.deadline)
                moved[partition] = Mark(offset + 1, deadline)
        moves = [
            OffsetMove(partition, self._marks.get(partition, Mark()).next_offset, *mark)
            for partition, mark in sorted(moved.items())
        ]
        self._marks.update(moved)
        return moves
