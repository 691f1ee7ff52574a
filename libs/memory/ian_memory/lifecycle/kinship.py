"""Which thoughts may share a text, or were made from one another."""

from collections.abc import Iterator, Sequence
from zlib import crc32

import numpy as np

from ian_common.log.events import Event
from ian_memory.thoughts.events import ThoughtAppended
from ian_memory.views.view import Column, View

_DERIVING = ("derived_from", "summarizes", "supersedes")


def sources_of(event: ThoughtAppended) -> Iterator[str]:
    return (ref.uuid for ref in event.refs if ref.relation in _DERIVING)


class Kinship(View):
    """Lists a thought's position under a checksum of its content hash, and of each source."""

    follows = (ThoughtAppended,)
    is_snapshotted = True

    def __init__(self) -> None:
        self._checksums = Column(np.uint32)
        self._positions = Column(np.int64)

    def apply(self, event: Event) -> None:
        assert isinstance(event, ThoughtAppended)
        for name in (event.content_hash, *sources_of(event)):
            self._checksums.append(crc32(name.encode()))
            self._positions.append(event.position)

    def erase(self, erased: Sequence[Event]) -> bool:
        """It reads only skeletons."""
        return True

    def nbytes(self) -> int:
        return 1024 + 24 * len(self._positions.values)

    def positions_akin_to(self, thoughts: Sequence[ThoughtAppended]) -> set[int]:
        """Checksums can collide, so there may be others among them."""
        names = (name for each in thoughts for name in (each.content_hash, each.subject))
        is_akin = np.isin(self._checksums.values, [crc32(name.encode()) for name in names])
        return set(self._positions.values[is_akin].tolist())
