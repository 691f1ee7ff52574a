"""Bundles in which every commitment and the signature are right, and the thoughts are not."""

import json

import pytest

from ian_common.log.rows import Body
from ian_memory.integrity.evidence import Disclosed
from ianagents import proofs
from ianagents.proofs.bundles import FORMAT, VERSION, verify_bundle

SIGNER = proofs.Signer("server", bytes(32))
DIGEST = proofs.content_hash("pay 5")
HONEST = {"kind": "thought.appended", "position": 0, "content_hash": DIGEST}
HONEST["chain_hash"] = proofs.chain_hash(None, DIGEST)
OTHER = proofs.content_hash("pay 500")


def signed(payload=b'{"content":"pay 5"}', **fields):
    """A chain of one thought, as a proof."""
    body = Body(bytes(16), json.dumps(HONEST | fields).encode(), bytes(16), payload)
    note = SIGNER.sign(proofs.Checkpoint("server/chain/0", 1, proofs.leaf_hash(body.leaf())))
    return Disclosed.of(body).model_dump(mode="json"), {"checkpoint": note}


def as_bundle(event, ending):
    header = {"format": FORMAT, "version": VERSION, "chain_key": "chain"}
    return verify_bundle([json.dumps(each) for each in (header, event, ending)], SIGNER.vkey)


def as_proof(event, ending):
    return proofs.verify_event(event | ending | {"index": 0, "proof": []}, SIGNER.vkey)


@pytest.mark.parametrize("verify", [as_bundle, as_proof])
@pytest.mark.parametrize(
    "lie",
    [
        {"content_hash": OTHER},
        {"payload": b'{"content":"pay 500"}'},
        {"payload": b""},
        {"prev_hash": OTHER},
        {"chain_hash": OTHER},
        {"position": 7},
    ],
)
def test_a_signed_thought_that_contradicts_itself_is_refused(verify, lie):
    verify(*signed())
    with pytest.raises(proofs.ProofError):
        verify(*signed(**lie))
