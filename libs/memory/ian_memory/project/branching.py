"""Containers that only grow, so that a copy can share all that they hold so far.

A copy and its original can both go on growing, and neither sees what the other adds. A copy
cannot itself be copied.
"""

import copy
from typing import Any, Generic, TypeVar

from ian_memory.views.view import Column

T = TypeVar("T")


def branch_of(original: T, **replaced: Any) -> T:
    """Copies each attribute one level deep, and a column with its buffer."""
    twin = object.__new__(type(original))
    for name, value in (vars(original) | replaced).items():
        setattr(twin, name, copy.deepcopy(value) if isinstance(value, Column) else copy.copy(value))
    return twin


class GrowingList(Generic[T]):
    def __init__(self, shared: list[T] | None = None) -> None:
        self._shared = shared or []
        self._shared_count = len(self._shared)
        self._own: list[T] = []

    def __copy__(self) -> "GrowingList[T]":
        assert not self._shared_count
        return GrowingList(self._own)

    def __len__(self) -> int:
        return self._shared_count + len(self._own)

    def __getitem__(self, index: int) -> T:
        count = self._shared_count
        return self._shared[index] if index < count else self._own[index - count]

    def append(self, item: T) -> None:
        self._own.append(item)


class Numbering:
    """Numbers strings from 0, in the order in which they were first added."""

    def __init__(self, shared: dict[str, int] | None = None) -> None:
        self._shared = shared or {}
        self._shared_count = len(self._shared)
        self._own: dict[str, int] = {}

    def __copy__(self) -> "Numbering":
        assert not self._shared_count
        return Numbering(self._own)

    def __getitem__(self, key: str) -> int:
        if (number := self.get(key)) is None:
            raise KeyError(key)
        return number

    def get(self, key: str) -> int | None:
        number = self._shared.get(key, self._shared_count)
        return number if number < self._shared_count else self._own.get(key)

    def add(self, key: str) -> int:
        if (number := self.get(key)) is None:
            number = self._own[key] = self._shared_count + len(self._own)
        return number
