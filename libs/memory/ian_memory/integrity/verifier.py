"""Walks a log's rows in order, and stops at the first that is not as it was written."""

from collections.abc import Mapping
from typing import NamedTuple

from ian_common.checkpoints.epochs import Epoch
from ian_common.checkpoints.notary import TreeHead
from ian_common.errors import Damaged
from ian_common.log import events
from ian_common.log.events import Erasure
from ian_common.log.rows import EventRow
from ian_common.log.state import Record, Slot, State, evolve
from ian_common.sealing import Key
from ian_memory.thoughts.events import ThoughtAppended
from ianagents import proofs

_APPENDED = events.kind_of(ThoughtAppended)


class Break(NamedTuple):
    position: int
    issue: str
    thought_id: int | None = None
    uuid: str | None = None
    expected_hash: str | None = None
    actual_hash: str | None = None


class Verifier:
    def __init__(self, key: Key, signed: TreeHead | None = None) -> None:
        """`signed` is a checkpoint that the log must agree with, taken before the log was read."""
        self._key = key
        self._signed = signed
        self._frontier = proofs.Frontier()
        self.size = 0
        self.thoughts = 0
        self.erased_thoughts = 0
        self._leaf = b""
        self._chain_hash: str | None = None
        self._state = State()
        self._without_payload: set[int] = set()
        self._named_by_erasures: set[int] = set()

    def check(self, row: EventRow) -> Break | None:
        if row.position != self.size:
            return Break(self.size, "event_missing")
        if row.prev_leaf != self._leaf:
            return self._at(row, "order_changed", self._leaf.hex(), row.prev_leaf.hex())
        try:
            body = row.body(self._key)
        except Damaged:
            return self._at(row, "event_altered")
        if (leaf := proofs.leaf_hash(body.leaf())) != row.leaf:
            return self._at(row, "leaf_mismatch", leaf.hex(), row.leaf.hex())
        event = events.decode(row.kind, body.skeleton, body.payload)
        if body.erased_commitment:
            self._without_payload.add(row.position)
        if isinstance(event, ThoughtAppended):
            if broken := self._check_thought(row, event):
                return broken
        elif isinstance(event, Erasure):
            self._named_by_erasures.update(event.positions)
        self._state.begin()
        evolve(self._state, event)
        self.size, self._leaf = self.size + 1, row.leaf
        if self._signed and self.size <= self._signed.size:
            self._frontier.append(row.leaf)
        return None

    def finish(self, size: int, records: Mapping[Slot, Record] | None) -> Break | None:
        """Compare the walk with the chain's stored size and records. None is unreadable records."""
        if size != self.size:
            return Break(
                min(size, self.size), "event_missing" if size > self.size else "event_added"
            )
        if unexplained := self._without_payload ^ self._named_by_erasures:
            position = min(unexplained)
            is_missing = position in self._without_payload
            return Break(position, "payload_missing" if is_missing else "erasure_undone")
        replayed = {slot: each for slot, each in self._state.loaded_records.items() if each}
        if replayed != records:
            return Break(size, "state_mismatch")
        return self._against_checkpoint()

    @property
    def epoch(self) -> Epoch:
        return self._state.record(Epoch)

    def _against_checkpoint(self) -> Break | None:
        signed = self._signed
        if signed is None or signed.epoch < self.epoch.number:
            return None
        if signed.epoch > self.epoch.number or signed.size > self.size:
            return Break(self.size, "rolled_back")
        if (root := self._frontier.root()) == signed.root:
            return None
        # The checkpoint keeps one hash for each perfect subtree: name the first that differs.
        position = 0
        for ours, theirs in zip(self._frontier.hashes, signed.frontier, strict=True):
            if ours != theirs:
                break
            position += 1 << (signed.size - position).bit_length() - 1
        return Break(position, "history_rewritten", None, None, signed.root.hex(), root.hex())

    def _check_thought(self, row: EventRow, event: ThoughtAppended) -> Break | None:
        if event.payload is None:
            self.erased_thoughts += 1
        elif (digest := proofs.content_hash(event.payload.content)) != event.content_hash:
            return self._at(row, "content_hash_mismatch", digest, event.content_hash)
        expected = proofs.chain_hash(self._chain_hash, event.content_hash)
        if event.chain_hash != expected or event.prev_hash != self._chain_hash:
            return self._at(row, "chain_hash_mismatch", expected, event.chain_hash)
        self.thoughts, self._chain_hash = self.thoughts + 1, expected
        return None

    def _at(
        self, row: EventRow, issue: str, expected: str | None = None, actual: str | None = None
    ) -> Break:
        thought_id = self.thoughts + 1 if row.kind == _APPENDED else None
        return Break(row.position, issue, thought_id, row.subject, expected, actual)
