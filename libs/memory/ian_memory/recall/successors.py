"""Which thought answers for one that matched."""

from ian_memory.search.view import Mask, ThoughtIndex


class Successors:
    """A thought that the filters pass answers for itself, and for those that it superseded."""

    def __init__(self, index: ThoughtIndex, showable: Mask, as_of: int | None) -> None:
        self._index, self._showable, self._as_of = index, showable, as_of
        self._known: dict[int, int | None] = {}

    def answer(self, row: int) -> int | None:
        passed = []
        at: int | None = row
        while at is not None and at not in self._known and not self._showable[at]:
            passed.append(at)
            at = self._next(at)
        answer = None if at is None else self._known.get(at, at)
        self._known.update(dict.fromkeys(passed, answer))
        return answer

    def _next(self, row: int) -> int | None:
        successor = self._index.rows.get(self._index.status(row, self._as_of).superseded_by or "")
        # One that came after the filters were applied has not passed them.
        return successor if successor is not None and successor < len(self._showable) else None
