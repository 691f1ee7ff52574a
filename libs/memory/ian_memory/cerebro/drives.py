"""A drive's pressure rises evenly from 0 to 1, and each satisfaction takes some away."""

from collections.abc import Iterable

from ian_common.clock import HOUR
from ian_memory.api.models import Instant
from ian_memory.cerebro.facts import Need, Relief
from ian_memory.cerebro.reading import Mind, Shown
from ian_memory.cerebro.view import Entry


class Drive(Shown):
    name: str
    pressure: float
    hours_to_full: float
    satisfied_at: Instant | None


def pressure(
    began_at: int, hours_to_full: float, reliefs: Iterable[tuple[int, float]], now: int
) -> float:
    """`reliefs` are times and amounts. One from before the start or after `now` does nothing."""
    level, since = 0.0, began_at
    for at, amount in [*sorted(reliefs), (now, 0.0)]:
        if since <= at <= now:
            risen = min(1.0, level + (at - since) / (hours_to_full * HOUR))
            level, since = max(0.0, risen - amount), at
    return level


def drives_in(mind: Mind) -> list[Drive]:
    """The most pressing first."""
    drives = (_drive(mind, entry) for entry in mind.live("Drive"))
    return sorted(drives, key=lambda each: -each.pressure)


def _drive(mind: Mind, entry: Entry) -> Drive:
    need = entry.facts if isinstance(entry.facts, Need) else Need()
    reliefs = [
        (note.began_at, note.facts.amount)
        for note in mind.notes(entry)
        if isinstance(note.facts, Relief)
    ]
    return Drive(
        uuid=entry.uuid,
        name=need.name,
        pressure=round(pressure(entry.began_at, need.hours_to_full, reliefs, mind.now), 3),
        hours_to_full=need.hours_to_full,
        satisfied_at=max((at for at, _ in reliefs), default=None),
    )
