"""RFC 6962 Merkle trees over leaf hashes: roots, and proofs of inclusion and consistency."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from ianagents.proofs.hashes import ProofError, node_hash

HASH_BYTES = 32


class Frontier:
    """Enough of a tree to extend it and give its root: the roots of its perfect subtrees."""

    def __init__(self, size: int = 0, hashes: Iterable[bytes] = ()) -> None:
        self.size = size
        self.hashes = list(hashes)

    def append(self, leaf_hash: bytes) -> None:
        node, carry = leaf_hash, self.size
        while carry & 1:
            node, carry = node_hash(self.hashes.pop(), node), carry >> 1
        self.hashes.append(node)
        self.size += 1

    def root(self) -> bytes:
        if not self.hashes:
            return sha256().digest()
        root = self.hashes[-1]
        for left in reversed(self.hashes[:-1]):
            root = node_hash(left, root)
        return root


class _Span(NamedTuple):
    start: int
    stop: int

    def halves(self) -> tuple["_Span", "_Span"]:
        """The left half is the largest power of two that leaves something for the right."""
        middle = self.start + (1 << (self.stop - self.start - 1).bit_length() - 1)
        return _Span(self.start, middle), _Span(middle, self.stop)


def _descend(size: int, index: int) -> Iterator[tuple[_Span, _Span]]:
    """From the root to a leaf: each subtree that holds the leaf, with its sibling."""
    span = _Span(0, size)
    while span.stop - span.start > 1:
        left, right = span.halves()
        span, sibling = (left, right) if index < left.stop else (right, left)
        yield span, sibling


def _inclusion_spans(index: int, size: int) -> list[_Span]:
    return [sibling for _, sibling in _descend(size, index)][::-1]


def _consistency_spans(old_size: int, size: int) -> list[_Span]:
    """The largest subtree that ends where the old tree does, then its siblings up to the root."""
    siblings = []
    for span, sibling in _descend(size, old_size - 1):
        siblings.append(sibling)
        if span.stop == old_size:
            return [span, *reversed(siblings)]
    raise AssertionError


class Tree:
    """Keeps every perfect subtree's root, 64 bytes a leaf, to prove things of any earlier size."""

    def __init__(self) -> None:
        self.size = 0
        self._levels = [bytearray() for _ in range(64)]

    def append(self, leaf_hash: bytes) -> None:
        self._levels[0] += leaf_hash
        level, carry = 0, self.size
        while carry & 1:
            pair = bytes(self._levels[level][-2 * HASH_BYTES :])
            self._levels[level + 1] += node_hash(pair[:HASH_BYTES], pair[HASH_BYTES:])
            level, carry = level + 1, carry >> 1
        self.size += 1

    def root(self, size: int) -> bytes:
        return self._hash(_Span(0, size)) if size else Frontier().root()

    def inclusion(self, index: int, size: int) -> list[bytes]:
        return [self._hash(span) for span in _inclusion_spans(index, size)]

    def consistency(self, old_size: int, size: int) -> list[bytes]:
        if old_size in (0, size):
            return []
        # The verifier has the old root already.
        spans = _consistency_spans(old_size, size)
        return [self._hash(span) for span in spans if span != (0, old_size)]

    def _hash(self, span: _Span) -> bytes:
        width = span.stop - span.start
        if width.bit_count() > 1:
            return node_hash(*map(self._hash, span.halves()))
        offset = span.start // width * HASH_BYTES
        return bytes(self._levels[width.bit_length() - 1][offset : offset + HASH_BYTES])


def verify_inclusion(
    leaf_hash: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes
) -> None:
    """Raises `ProofError` unless the tree of this size and root has this leaf at `index`."""
    if not 0 <= index < size:
        raise ProofError(f"A tree of {size} leaves has no leaf {index}.")
    spans = _inclusion_spans(index, size)
    _require_shape([leaf_hash, *proof], len(spans) + 1)
    node = leaf_hash
    for span, sibling in zip(spans, proof, strict=True):
        node = node_hash(sibling, node) if span.start < index else node_hash(node, sibling)
    if node != root:
        raise ProofError("The leaf is not in the tree.")


def verify_consistency(
    old_size: int, size: int, proof: Sequence[bytes], old_root: bytes, root: bytes
) -> None:
    """Raises `ProofError` unless the newer tree only adds leaves to the older one."""
    if not 0 < old_size <= size:
        raise ProofError(f"A tree of {size} leaves cannot be shown to extend one of {old_size}.")
    if old_size == size:
        _require_shape(proof, 0)
        old = new = old_root
    else:
        spans = _consistency_spans(old_size, size)
        hashes = [old_root, *proof] if spans[0] == (0, old_size) else proof
        _require_shape(hashes, len(spans))
        old = new = hashes[0]
        for span, sibling in zip(spans[1:], hashes[1:], strict=True):
            if span.start < old_size:
                old, new = node_hash(sibling, old), node_hash(sibling, new)
            else:
                new = node_hash(new, sibling)
    if (old, new) != (old_root, root):
        raise ProofError("The newer tree does not extend the older one: history was rewritten.")


def _require_shape(hashes: Sequence[bytes], count: int) -> None:
    if len(hashes) != count or any(len(each) != HASH_BYTES for each in hashes):
        raise ProofError("The proof has the wrong shape for these sizes.")
