"""Events and trees in the form in which an outsider can check them."""

from base64 import b64decode, b64encode
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PlainSerializer

from ian_common.checkpoints.notary import HistoryChanged, TreeHead
from ian_common.log.reader import ChainLog
from ian_common.log.rows import Body
from ian_memory.api.models import Output
from ian_memory.api.runtime import Runtime
from ian_memory.integrity.view import MerkleTree
from ianagents.proofs import Tree

Base64 = Annotated[
    bytes,
    BeforeValidator(lambda data: b64decode(data) if isinstance(data, str) else data),
    PlainSerializer(lambda data: b64encode(data).decode(), return_type=str),
]
TreeSize = Annotated[int, Field(ge=0, lt=2**63)]


def disclosure(body: Body) -> dict[str, object]:
    """The fields of `Disclosed`. A whole chain's bundle encodes them without making models."""
    is_erased = body.erased_commitment is not None
    return {
        "leaf": body.leaf(),
        "skeleton": body.skeleton.decode(),
        "skeleton_salt": body.skeleton_salt,
        "payload": None if is_erased else body.payload.decode(),
        "payload_salt": None if is_erased else body.payload_salt,
    }


class Disclosed(Output):
    leaf: Base64
    """The commitments to the skeleton and to the payload, joined."""
    skeleton: str
    """JSON, exactly as it was hashed."""
    skeleton_salt: Base64
    payload: str | None
    """Likewise. Empty if the event never had one, and null once it is erased."""
    payload_salt: Base64 | None

    @classmethod
    def of(cls, body: Body, **more: object) -> Self:
        return cls(**disclosure(body), **more)

    def body(self) -> Body:
        skeleton = (self.skeleton_salt, self.skeleton.encode())
        if self.payload is None or self.payload_salt is None:
            return Body(*skeleton, b"", b"", erased_commitment=self.leaf[32:])
        return Body(*skeleton, self.payload_salt, self.payload.encode())


class Inclusion(Disclosed):
    index: int
    proof: list[Base64]
    checkpoint: str


class SignedTree:
    """A fresh checkpoint, and a tree that agrees with it."""

    def __init__(self, log: ChainLog, tree: Tree, head: TreeHead) -> None:
        self._log = log
        self._tree = tree
        self.size = head.size
        self.note = head.note

    @classmethod
    async def of(cls, runtime: Runtime, log: ChainLog) -> Self:
        head = await runtime.platform.notary.sign(log)
        tree = (await runtime.views.get(log, MerkleTree)).tree
        if tree.size < head.size or tree.root(head.size) != head.root:
            raise HistoryChanged
        return cls(log, tree, head)

    async def inclusions(self, positions: list[int]) -> list[Inclusion]:
        return [
            Inclusion.of(
                row.body(self._log.key),
                index=row.position,
                proof=self._tree.inclusion(row.position, self.size),
                checkpoint=self.note,
            )
            for row in await self._log.rows_at(positions)
        ]

    def consistency(self, old_size: int, size: int) -> list[bytes]:
        return self._tree.consistency(old_size, size)
