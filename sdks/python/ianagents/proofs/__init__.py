"""Everything needed to check a chain without trusting its server. The server runs this code too."""

from ianagents.proofs.checkpoints import Checkpoint, Signer, open_checkpoint
from ianagents.proofs.events import ProvenEvent, verify_event
from ianagents.proofs.hashes import (
    SALT_BYTES,
    ProofError,
    chain_hash,
    commitment,
    content_hash,
    leaf_hash,
)
from ianagents.proofs.merkle import Frontier, Tree, verify_consistency, verify_inclusion

__all__ = [
    "SALT_BYTES",
    "Checkpoint",
    "Frontier",
    "ProofError",
    "ProvenEvent",
    "Signer",
    "Tree",
    "chain_hash",
    "commitment",
    "content_hash",
    "leaf_hash",
    "open_checkpoint",
    "verify_consistency",
    "verify_event",
    "verify_inclusion",
]
