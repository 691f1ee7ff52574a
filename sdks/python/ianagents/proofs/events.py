"""Checks the reply of `GET /v1/integrity/proof`."""

import json
from base64 import b64decode
from collections.abc import Mapping
from typing import Any, NamedTuple

from ianagents.proofs.checkpoints import Checkpoint, open_checkpoint
from ianagents.proofs.hashes import SALT_BYTES, ProofError, commitment, leaf_hash
from ianagents.proofs.merkle import verify_inclusion


class ProvenEvent(NamedTuple):
    checkpoint: Checkpoint
    skeleton: dict[str, Any]
    """A thought's has its UUID as `subject`, its time as `at`, its `agent_id` and its hashes."""
    payload: dict[str, Any] | None
    """A thought's has its `content`. None if it was erased, or the event never had one."""


def verify_event(proof: Mapping[str, Any], vkey: str) -> ProvenEvent:
    """What the holder of `vkey` has committed to. Trust the result, not the rest of the reply."""
    checkpoint = open_checkpoint(proof["checkpoint"], vkey)
    leaf, path = b64decode(proof["leaf"]), [b64decode(each) for each in proof["proof"]]
    verify_inclusion(leaf_hash(leaf), proof["index"], checkpoint.size, path, checkpoint.root)
    skeleton = _opened(leaf[:32], proof["skeleton_salt"], proof["skeleton"])
    payload = proof.get("payload") and _opened(leaf[32:], proof["payload_salt"], proof["payload"])
    return ProvenEvent(checkpoint, skeleton, payload or None)


def _opened(committed: bytes, salt: str, data: str) -> dict[str, Any]:
    # A salt of any other length could swallow the start of the data.
    salt_bytes, data_bytes = b64decode(salt), b64decode(data)
    if len(salt_bytes) != SALT_BYTES or commitment(salt_bytes, data_bytes) != committed:
        raise ProofError("The event is not the one that the leaf commits to.")
    opened: dict[str, Any] = json.loads(data_bytes)
    return opened
