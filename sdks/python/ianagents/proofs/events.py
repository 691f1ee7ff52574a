"""Checks one event against its leaf, and the reply of `GET /v1/integrity/proof`."""

import json
from base64 import b64decode
from collections.abc import Mapping
from typing import Any, NamedTuple

from ianagents.proofs.checkpoints import Checkpoint, open_checkpoint
from ianagents.proofs.hashes import SALT_BYTES, ProofError, commitment, leaf_hash
from ianagents.proofs.merkle import verify_inclusion


class OpenedEvent(NamedTuple):
    leaf_hash: bytes
    skeleton: dict[str, Any]
    """A thought's has its UUID as `subject`, its time as `at`, its `agent_id` and its hashes."""
    payload: dict[str, Any] | None
    """A thought's has its `content`. None if it is withheld, or the event never had one."""
    is_withheld: bool


class ProvenEvent(NamedTuple):
    checkpoint: Checkpoint
    event: OpenedEvent


def open_event(given: Mapping[str, Any]) -> OpenedEvent:
    """Raises `ProofError` unless the skeleton and payload are those that the leaf commits to."""
    leaf, payload = b64decode(given["leaf"]), given.get("payload")
    _require_commitment(leaf[:32], given["skeleton_salt"], given["skeleton"])
    if payload is not None:
        _require_commitment(leaf[32:], given["payload_salt"], payload)
    return OpenedEvent(
        leaf_hash(leaf),
        json.loads(given["skeleton"]),
        json.loads(payload) if payload else None,
        is_withheld=payload is None,
    )


def verify_event(proof: Mapping[str, Any], vkey: str) -> ProvenEvent:
    """What the holder of `vkey` has committed to. Trust the result, not the rest of the reply."""
    checkpoint, event = open_checkpoint(proof["checkpoint"], vkey), open_event(proof)
    path = [b64decode(each) for each in proof["proof"]]
    verify_inclusion(event.leaf_hash, proof["index"], checkpoint.size, path, checkpoint.root)
    return ProvenEvent(checkpoint, event)


def _require_commitment(committed: bytes, salt: str, text: str) -> None:
    # A salt of any other length could swallow the start of the text.
    salt_bytes = b64decode(salt)
    if len(salt_bytes) != SALT_BYTES or commitment(salt_bytes, text.encode()) != committed:
        raise ProofError("The event is not the one that the leaf commits to.")
