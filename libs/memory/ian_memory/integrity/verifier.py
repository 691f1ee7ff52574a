"""Walks a log's rows in order, and stops at the first that is not as it was written."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ian_common.checkpoints.epochs import Epoch
from ian_common.checkpoints.notary import TreeHead
from ian_common.errors import Damaged
from ian_common.log import events
from ian_common.log.events import Erasure
from ian_common.log.reader import ChainLog
from ian_common.log.rows import EventRow
from ian_common.log.state import Record, Slot, State, evolve
from ian_common.pacing import paced
from ian_common.platform import Platform
from ian_common.sealing import Key
from ian_memory.thoughts.events import ThoughtAppended
from ianagents import proofs

STATE_MISMATCH = "state_mismatch"
"""The one issue that leaves the log itself sound, and so can be repaired from it."""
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

    async def walk(self, log: ChainLog) -> Break | None:
        """Check the rows that it has not seen yet."""
        rows = await log.rows_from(self.size or -(2**63))
        while rows:
            # Postgres reads the next page while this one is checked.
            upcoming = asyncio.create_task(log.rows_from(min(rows[-1].position + 1, 2**62)))
            try:
                await asyncio.sleep(0)
                async for row in paced(rows):
                    if broken := self._check(row):
                        return broken
            finally:
                rows = await upcoming
            self._state.begin()  # Or it would keep all that it needs to roll back.
        size = (await log.head()).size
        if size != self.size:
            issue = "event_missing" if size > self.size else "event_added"
            return Break(min(size, self.size), issue)
        return None

    async def compare(self, log: ChainLog) -> Break | None:
        """Hold a whole walk against the checkpoint, and against the state that is stored."""
        if unexplained := self._without_payload ^ self._named_by_erasures:
            position = min(unexplained)
            is_missing = position in self._without_payload
            return Break(position, "payload_missing" if is_missing else "erasure_undone")
        if broken := self._against_checkpoint():
            return broken
        with suppress(Damaged):
            stored = (await log.head()).erasures, await log.every_record()
            if stored == (self.erasures, self.records):
                return None
        return Break(self.size, STATE_MISMATCH)

    @property
    def erasures(self) -> int:
        return len(self._named_by_erasures)

    @property
    def records(self) -> dict[Slot, Record]:
        return {slot: each for slot, each in self._state.loaded_records.items() if each}

    @property
    def epoch(self) -> Epoch:
        return self._state.record(Epoch)

    def _check(self, row: EventRow) -> Break | None:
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
        evolve(self._state, event)
        self.size, self._leaf = self.size + 1, row.leaf
        if self._signed and self.size <= self._signed.size:
            self._frontier.append(row.leaf)
        return None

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


async def examine(platform: Platform, log: ChainLog) -> tuple[Verifier, Break | None]:
    try:
        verifier = Verifier(log.key, await platform.notary.witnessed(log.uuid))
    except Damaged:
        return Verifier(log.key), Break(0, "checkpoint_altered")
    # One snapshot, so that writes and erasures made meanwhile raise no false alarm.
    async with (
        platform.pool.acquire() as db,
        db.transaction(isolation="repeatable_read", readonly=True),
    ):
        log = replace(log, db=db)
        return verifier, await verifier.walk(log) or await verifier.compare(log)
