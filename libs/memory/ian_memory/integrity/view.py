from collections.abc import Sequence

from ian_common.log.events import Event
from ian_common.log.reader import ChainLog
from ian_memory.views.view import View
from ianagents.proofs import Tree


class MerkleTree(View):
    """Built from the leaf column alone. A proof is served only if it leads to the signed root."""

    follows = ()

    def __init__(self) -> None:
        self.tree = Tree()

    async def catch_up(self, log: ChainLog, start: int, stop: int) -> None:
        async for leaves in log.leaves(start, stop):
            for leaf in leaves:
                self.tree.append(leaf)

    def apply(self, event: Event) -> None:
        """It follows no event."""

    def erase(self, erased: Sequence[Event]) -> bool:
        return True

    def nbytes(self) -> int:
        return 4096 + 64 * self.tree.size
