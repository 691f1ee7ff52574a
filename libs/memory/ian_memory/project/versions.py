"""Every version of some subjects, with the generations in which each held."""

from collections.abc import Iterator
from typing import Generic, Self, TypeVar

import numpy as np

from ian_memory.project.branching import GrowingList, Numbering, branch_of
from ian_memory.project.events import ProjectChange
from ian_memory.search.view import Mask, Rows
from ian_memory.views.view import Column

C = TypeVar("C", bound=ProjectChange)

OPEN = np.iinfo(np.int32).max
"""The generation at which something ends, until it does."""
EVERY = slice(None)
# Further back than this, scanning a column is quicker than going from version to version.
_LONGEST_WALK = 32


class Versions(Generic[C]):
    """Versions are numbered in the order of the log. One holds from `since` until `until`."""

    def __init__(self) -> None:
        self.changes = GrowingList[C]()
        self.position = Column(np.int64)
        self.since = Column(np.int32)
        self.until = Column(np.int32)
        self.subjects = Numbering()
        self.subject = Column(np.intp)
        self._previous = GrowingList[int | None]()
        self._latest = Column(np.int32)
        self._ended = Column(np.intp)
        self._ended_in = Column(np.int32)
        """The versions that have ended and their generations, in the order of the log."""

    def __copy__(self) -> Self:
        return branch_of(self)

    def __len__(self) -> int:
        return len(self.changes)

    def add(self, change: C) -> None:
        previous, subject = self._last_number(change.subject), self.subjects.add(change.subject)
        if previous is None:
            self._latest.append(len(self))
        else:
            self.end_version(previous, change.generation)
            self._latest.values[subject] = len(self)
        self._previous.append(previous)
        self.subject.append(subject)
        self.changes.append(change)
        self.position.append(change.position)
        self.since.append(change.generation)
        self.until.append(OPEN)

    def replace(self, change: C) -> tuple[int, C]:
        """Puts it in place of the version at its position. Gives the number and what was there."""
        number = int(self.position.values.searchsorted(change.position))
        before, self.changes[number] = self.changes[number], change
        return number, before

    def end(self, uuid: str, generation: int) -> None:
        if (number := self._last_number(uuid)) is not None:
            self.end_version(number, generation)

    def end_version(self, number: int, generation: int) -> None:
        if self.until.values[number] == OPEN:
            self.until.values[number] = generation
            self._ended.append(number)
            self._ended_in.append(generation)

    def numbers(self, uuid: str) -> Iterator[int]:
        """A subject's versions, newest first."""
        number = self._last_number(uuid)
        while number is not None:
            yield number
            number = self._previous[number]

    def last(self, uuid: str) -> C:
        """A subject's newest version, even if it has ended."""
        return self.changes[self._latest.values[self.subjects[uuid]]]

    def number_at(self, uuid: str, generation: int) -> int | None:
        number, walked = self._last_number(uuid), 0
        while number is not None and self.changes[number].generation > generation:
            number, walked = self._previous[number], walked + 1
            if walked == _LONGEST_WALK:
                begun = self.subject.values[: self.count_at(generation)]
                earlier = np.flatnonzero(begun == self.subjects[uuid])
                number = int(earlier[-1]) if len(earlier) else None
        return number if number is not None and generation < self.until.values[number] else None

    def at(self, uuid: str, generation: int) -> C | None:
        number = self.number_at(uuid, generation)
        return None if number is None else self.changes[number]

    def count_at(self, generation: int) -> int:
        """How many versions had begun by then."""
        return _through(self.since, generation)

    def holding(self, generation: int, among: Rows | slice = EVERY) -> Mask:
        return (self.since.values[among] <= generation) & (generation < self.until.values[among])

    def touched_by(self, generation: int) -> Rows:
        """The versions that a generation began, and then those that it ended, but not both."""
        first, last = _through(self._ended_in, generation - 1), _through(self._ended_in, generation)
        begun = np.arange(self.count_at(generation - 1), self.count_at(generation))
        numbers = np.concatenate([begun, self._ended.values[first:last]])
        lasting: Mask = self.since.values[numbers] != self.until.values[numbers]
        return numbers[lasting]

    def _last_number(self, uuid: str) -> int | None:
        subject = self.subjects.get(uuid)
        return None if subject is None else int(self._latest.values[subject])


def _through(generations: Column[np.int32], last: int) -> int:
    # Given a wider integer, numpy would first convert the whole column.
    return int(generations.values.searchsorted(np.int32(last), side="right"))
