"""What a view is, and the column type that views are built from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ian_common.log.events import Event
from ian_common.log.reader import ChainLog
from ian_common.pacing import paced

Scalar = TypeVar("Scalar", bound=np.generic)


class View(ABC):
    """Folded from the log. It must expect events with no payload."""

    follows: ClassVar[tuple[type[Event], ...]]
    """The types of event, with their subclasses, that `apply` is given.

    Empty for a view that is built in some other way.
    """

    is_snapshotted: ClassVar[bool] = False
    """For a view that is slow to fold, can be pickled, and depends on nothing but the log."""

    @abstractmethod
    def apply(self, event: Event) -> None: ...

    @abstractmethod
    def nbytes(self) -> int:
        """Roughly how much memory it holds. Called on every read, so it must be quick."""

    def erase(self, erased: Sequence[Event]) -> bool:
        """Become what it would be had these events never had a payload, or else say False.

        False has it rebuilt from nothing, so only a view that is slow to fold need do better.
        """
        return bool(self.follows) and not any(isinstance(each, self.follows) for each in erased)

    async def catch_up(self, log: ChainLog, start: int, stop: int) -> None:
        async for page in log.pages(start, stop, self.follows):
            async for event in paced(page):
                self.apply(event)


class Column(Generic[Scalar]):
    """A numpy array that can be appended to."""

    def __init__(self, dtype: type[Scalar]) -> None:
        self._buffer: NDArray[Scalar] = np.empty(16, dtype)
        self._length = 0

    def append(self, value: Any) -> None:
        if self._length == len(self._buffer):
            self._buffer = np.resize(self._buffer, 2 * self._length)
        self._buffer[self._length] = value
        self._length += 1

    @property
    def values(self) -> NDArray[Scalar]:
        """Shares the column's memory until the next append."""
        return self._buffer[: self._length]
