"""Containers that only grow, so that a copy can share all that they hold so far.

A copy and its original can both go on growing, and neither sees what the other adds. A deep copy
shares only the items, so it may be changed.
"""

import copy
from collections.abc import Container
from typing import Any, Generic, Self, TypeVar

from ian_memory.views.view import Column

T = TypeVar("T")


def branch_of(original: T, **replaced: Any) -> T:
    """Copies each attribute one level deep, and a column with its buffer."""
    copies = {
        name: copy.deepcopy(value) if isinstance(value, Column) else copy.copy(value)
        for name, value in (vars(original) | replaced).items()
    }
    return _with(original, **copies)


def _with(original: T, **replaced: Any) -> T:
    twin = object.__new__(type(original))
    vars(twin).update(vars(original) | replaced)
    return twin


class GrowingList(Generic[T]):
    def __init__(self) -> None:
        self._shared: list[T] = []
        self._shared_count = 0
        self._own: list[T] = []

    def __copy__(self) -> Self:
        if self._shared_count:
            return _with(self, _own=self._own.copy())
        return _with(self, _shared=self._own, _shared_count=len(self._own), _own=[])

    def __deepcopy__(self, _: object) -> Self:
        return _with(self, _own=self._own.copy())

    def __len__(self) -> int:
        return self._shared_count + len(self._own)

    def __getitem__(self, index: int) -> T:
        count = self._shared_count
        return self._shared[index] if index < count else self._own[index - count]

    def __setitem__(self, index: int, item: T) -> None:
        assert not self._shared_count
        self._own[index] = item

    def append(self, item: T) -> None:
        self._own.append(item)


class Numbering:
    """Numbers strings from 0, in the order in which they were first added."""

    def __init__(self) -> None:
        self._shared: dict[str, int] = {}
        self._shared_count = self._count = 0
        self._own: dict[str, int] = {}

    def __copy__(self) -> Self:
        if self._shared_count:
            return _with(self, _own=self._own.copy())
        return _with(self, _shared=self._own, _shared_count=self._count, _own={})

    def __deepcopy__(self, _: object) -> Self:
        return _with(self, _own=self._own.copy())

    def __getitem__(self, key: str) -> int:
        if (number := self.get(key)) is None:
            raise KeyError(key)
        return number

    def get(self, key: str) -> int | None:
        number = self._shared.get(key, self._shared_count)
        return number if number < self._shared_count else self._own.get(key)

    def add(self, key: str) -> int:
        if (number := self.get(key)) is None:
            number = self._own[key] = self._count
            self._count += 1
        return number

    def keep(self, numbers: Container[int]) -> None:
        """Forgets the other strings. Their numbers are not used again."""
        self._own = {key: number for key, number in self._own.items() if number in numbers}
