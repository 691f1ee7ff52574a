from pydantic import Field

from ian_accounts.access import READ
from ian_common.errors import Invalid, NoSuchUuid
from ian_common.log.events import Event
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Nothing, Output, Text
from ian_memory.api.operation import operation
from ian_memory.integrity.evidence import Base64, Inclusion, SignedTree, TreeSize
from ian_memory.project.events import EntryText, EventText
from ian_memory.thoughts.events import ThoughtText
from ian_memory.thoughts.reading import ForPeer, OneThought
from ian_memory.thoughts.vocabulary import peers_among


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


class Prove(ForPeer, OneThought):
    pass


@operation("GET /v1/integrity/proof", READ, tool="ianagents_proof")
async def proof(call: Call, request: Prove) -> Inclusion:
    """Prove that a thought is in its chain, in a way that can be checked offline."""
    chain = await call.chain_of(request.uuid, request.chain_key)
    history = await chain.log.history([request.uuid])
    if not history or (request.peer_id and not _is_visible(history[0], request.peer_id)):
        raise NoSuchUuid(request.uuid)
    tree = await SignedTree.of(call.runtime, chain.log)
    return (await tree.inclusions([history[0].position]))[0]


def _is_visible(event: Event, peer: str) -> bool:
    """Only these say whose they are. An erased text or a relationship may be anyone's."""
    match event.payload:
        case ThoughtText(tags=tags):
            return peer in (peers_among(tags) or {peer})
        case EntryText(peer=owner) | EventText(peer=owner):
            return owner in (None, peer)
    return False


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
    tree = await SignedTree.of(call.runtime, (await call.chain(request.chain_key)).log)
    size = tree.size if request.size is None else request.size
    if size > tree.size:
        raise Invalid(f"to: the chain has only {tree.size} events", field="to")
    if request.old_size > size:
        raise Invalid(f"from: this cannot be more than to, which is {size}", field="from")
    hashes = tree.consistency(request.old_size, size)
    return Consistency(proof=hashes, old_size=request.old_size, size=size)
