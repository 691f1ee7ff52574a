"""Checks one event against its leaf, and the reply of `GET /v1/integrity/proof`."""

import json
from base64 import b64decode
from collections.abc import Mapping
from typing import Any, NamedTuple

from ianagents.proofs.checkpoints import Checkpoint, open_checkpoint
from ianagents.proofs.hashes import (
    SALT_BYTES,
    ProofError,
    chain_hash,
    commitment,
    content_hash,
    leaf_hash,
)
from ianagents.proofs.merkle import verify_inclusion


class OpenedEvent(NamedTuple):
    leaf_hash: bytes
    skeleton: dict[str, Any]
    """A thought's has its UUID as `subject`, its time as `at`, its `agent_id` and its hashes."""
    payload: dict[str, Any] | None
    """A thought's has its `content`. None if it is withheld, or the event never had one."""
    is_withheld: bool

    @property
    def is_thought(self) -> bool:
        return bool(self.skeleton["kind"] == "thought.appended")


class ProvenEvent(NamedTuple):
    checkpoint: Checkpoint
    event: OpenedEvent


def open_event(given: Mapping[str, Any]) -> OpenedEvent:
    """Raises `ProofError` unless the skeleton and payload are those that the leaf commits to."""
    leaf, payload = b64decode(given["leaf"]), given.get("payload")
    _require_commitment(leaf[:32], given["skeleton_salt"], given["skeleton"])
    if payload is not None:
        _require_commitment(leaf[32:], given["payload_salt"], payload)
    event = OpenedEvent(
        leaf_hash(leaf),
        json.loads(given["skeleton"]),
        json.loads(payload) if payload else None,
        is_withheld=payload is None,
    )
    if event.is_thought:
        _require_own_hashes(event)
    return event


def verify_event(proof: Mapping[str, Any], vkey: str) -> ProvenEvent:
    """What the holder of `vkey` has committed to. Trust the result, not the rest of the reply."""
    checkpoint, event = open_checkpoint(proof["checkpoint"], vkey), open_event(proof)
    path = [b64decode(each) for each in proof["proof"]]
    verify_inclusion(event.leaf_hash, proof["index"], checkpoint.size, path, checkpoint.root)
    if event.skeleton["position"] != proof["index"]:
        raise ProofError("The event claims a position other than its own.")
    return ProvenEvent(checkpoint, event)


def _require_own_hashes(thought: OpenedEvent) -> None:
    """A signer can commit to anything, such as one text beside the hash of another."""
    fields, content = thought.skeleton, (thought.payload or {}).get("content")
    digest = fields["content_hash"]
    if not thought.is_withheld and (content is None or content_hash(content) != digest):
        raise ProofError("The thought's text is not the one that its content_hash names.")
    if chain_hash(fields.get("prev_hash"), digest) != fields["chain_hash"]:
        raise ProofError("The thought's chain_hash does not follow from its other hashes.")


def _require_commitment(committed: bytes, salt: str, text: str) -> None:
    # A salt of any other length could swallow the start of the text.
    salt_bytes = b64decode(salt)
    if len(salt_bytes) != SALT_BYTES or commitment(salt_bytes, text.encode()) != committed:
        raise ProofError("The event is not the one that the leaf commits to.")
