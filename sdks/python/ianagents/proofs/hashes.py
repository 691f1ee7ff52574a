"""The hashes that make a chain verifiable."""

from hashlib import sha256

SALT_BYTES = 16


class ProofError(Exception):
    """Something does not check out. Do not trust what it was meant to prove."""


def content_hash(content: str) -> str:
    return sha256(content.encode()).hexdigest()


def chain_hash(prev_hash: str | None, content_hash: str) -> str:
    """Link a thought to the one before it. The first thought has no `prev_hash`."""
    return sha256(((prev_hash or "") + content_hash).encode()).hexdigest()


def commitment(salt: bytes, data: bytes) -> bytes:
    """Bind to `data` without revealing it to anyone who lacks the salt."""
    return sha256(salt + data).digest()


def leaf_hash(leaf: bytes) -> bytes:
    """The RFC 6962 hash of a Merkle leaf."""
    return sha256(b"\x00" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()
