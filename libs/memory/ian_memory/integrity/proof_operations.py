from base64 import b64encode
from typing import Annotated, Self

from pydantic import Field, PlainSerializer

from ian_accounts.access import READ
from ian_common.checkpoints.notary import HistoryChanged, TreeHead
from ian_common.errors import Invalid, NoSuchUuid
from ian_common.log.rows import Body
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Nothing, Output, Text
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain
from ian_memory.integrity.view import MerkleTree
from ian_memory.thoughts.reading import ForPeer, OneThought
from ian_memory.thoughts.vocabulary import peers_among
from ianagents.proofs import Tree

Base64 = Annotated[bytes, PlainSerializer(lambda data: b64encode(data).decode(), return_type=str)]
TreeSize = Annotated[int, Field(ge=0, lt=2**63)]


class VerifierKey(Output):
    vkey: str


@operation("GET /v1/integrity/key", READ, tool="ianagents_integrity_key")
async def integrity_key(call: Call, request: Nothing) -> VerifierKey:
    """The public key that checks this server's checkpoints, as a C2SP verifier key."""
    return VerifierKey(vkey=call.runtime.platform.notary.vkey)


@operation("GET /v1/integrity/checkpoint", READ, tool="ianagents_checkpoint")
async def checkpoint(call: Call, request: InChain) -> Text:
    """A signed checkpoint of every write so far. Keep it, to catch any later rewrite."""
    chain = await call.chain(request.chain_key)
    return Text(text=(await call.runtime.platform.notary.sign(chain.log)).note)


class Inclusion(Output):
    index: int
    leaf: Base64
    """The commitments to the skeleton and to the payload, joined."""
    proof: list[Base64]
    skeleton: Base64
    skeleton_salt: Base64
    payload: Base64 | None
    """Null once it is erased."""
    payload_salt: Base64 | None
    checkpoint: str

    @classmethod
    def of(cls, position: int, body: Body, tree: Tree, head: TreeHead) -> Self:
        return cls(
            index=position,
            leaf=body.leaf(),
            proof=tree.inclusion(position, head.size),
            skeleton=body.skeleton,
            skeleton_salt=body.skeleton_salt,
            payload=body.payload or None,
            payload_salt=body.payload_salt if body.payload else None,
            checkpoint=head.note,
        )


async def signed_tree(call: Call, chain: Chain) -> tuple[Tree, TreeHead]:
    """A fresh checkpoint, and a tree that agrees with it and may have grown past it."""
    head = await call.runtime.platform.notary.sign(chain.log)
    tree = (await call.view(chain, MerkleTree)).tree
    if tree.size < head.size or tree.root(head.size) != head.root:
        raise HistoryChanged
    return tree, head


class Prove(ForPeer, OneThought):
    pass


@operation("GET /v1/integrity/proof", READ, tool="ianagents_proof")
async def proof(call: Call, request: Prove) -> Inclusion:
    """Prove that a thought is in its chain, in a way that can be checked offline."""
    chain = await call.chain_of(request.uuid, request.chain_key)
    history = await chain.log.history([request.uuid])
    if not history:
        raise NoSuchUuid(request.uuid)
    peers = peers_among(getattr(history[0].payload, "tags", ()))
    if request.peer_id and peers and request.peer_id not in peers:
        raise NoSuchUuid(request.uuid)
    tree, head = await signed_tree(call, chain)
    (row,) = await chain.log.rows_at([history[0].position])
    return Inclusion.of(row.position, row.body(chain.log.key), tree, head)


class Between(InChain):
    old_size: TreeSize = Field(alias="from")
    size: TreeSize | None = Field(None, alias="to")
    """By default, the size now."""


class Consistency(Output):
    proof: list[Base64]
    old_size: int = Field(serialization_alias="from")
    size: int = Field(serialization_alias="to")


@operation("GET /v1/integrity/consistency", READ, tool="ianagents_consistency", example={"from": 1})
async def consistency(call: Call, request: Between) -> Consistency:
    """Prove that a later checkpoint only adds to an earlier one, given their sizes."""
    tree, head = await signed_tree(call, await call.chain(request.chain_key))
    size = head.size if request.size is None else request.size
    if size > head.size:
        raise Invalid(f"to: the chain has only {head.size} events", field="to")
    if request.old_size > size:
        raise Invalid(f"from: this cannot be more than to, which is {size}", field="from")
    hashes = tree.consistency(request.old_size, size)
    return Consistency(proof=hashes, old_size=request.old_size, size=size)
