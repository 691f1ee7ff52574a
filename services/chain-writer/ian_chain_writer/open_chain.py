"""One chain in the writer's hands: its state, and the rows that await the next commit."""

import itertools
from typing import Any, Self

import msgspec

from ian_chain_writer.changes import Changes, HeadMove
from ian_common import clock
from ian_common.errors import Damaged
from ian_common.log import rows
from ian_common.log.commands import Command, Run
from ian_common.log.events import Erasure, Event
from ian_common.log.reader import ChainLog
from ian_common.log.rows import EventRow
from ian_common.log.state import State
from ian_common.pacing import paced

# Enough for the thoughts that dedup compares, and the agents at work.
_KEPT_LOADED = 48


class OpenChain:
    """Runs ahead of the database, so it must be dropped if a commit fails."""

    def __init__(self, log: ChainLog, state: State, last_leaf: bytes) -> None:
        self.log = log
        self._state = state
        self._last_leaf = last_leaf
        self._appended: list[EventRow] = []
        self._erased: dict[int, EventRow] = {}

    @classmethod
    async def load(cls, log: ChainLog) -> Self:
        # One statement, so that the size and the last row are of the same moment.
        size, last_position = await log.db.fetchrow(
            "SELECT size, (SELECT max(position) FROM events WHERE chain_id = $1)"
            " FROM chains WHERE id = $1",
            log.chain_id,
        ) or (0, None)
        if last_position != (size - 1 if size else None):
            raise Damaged("The end of this chain has been altered. Verify it.")
        if not size:
            return cls(log, State(), b"")
        (last,) = await log.rows_at([size - 1])
        return cls(log, State(size, last.event(log.key).at), last.leaf)

    async def execute(self, command: Command[Any], actor: str) -> bytes:
        """Decide a command and seal its events. If it raises, the chain is as it was."""
        state = self._state
        state.now = max(state.now, clock.now())
        while True:
            state.begin()
            try:
                run = Run(command, state, actor)
                events = [event async for event in paced(run)]
                if not (state.missed_records or state.missed_subjects):
                    encoded = msgspec.json.encode(run.result)
                    await self._seal(events)
                    return encoded
            except Exception:
                # What a rule makes of state that it could not see counts for nothing.
                if not (state.missed_records or state.missed_subjects):
                    state.roll_back()
                    raise
            state.roll_back()
            await self._load_missed()

    def hand_over(self, changes: Changes) -> None:
        """Add everything since the last call to `changes`."""
        state, log = self._state, self.log
        old_size = state.size - len(self._appended)
        changes.heads.append(HeadMove(log.chain_id, old_size, state.size, len(self._erased)))
        changes.appended += self._appended
        changes.erased += self._erased.values()
        changes.records += [
            rows.seal_record(log.key, log.chain_id, slot, state.loaded_records[slot])
            for slot in state.changed_records
            if slot in state.loaded_records
        ]
        self._appended, self._erased = [], {}
        state.changed_records.clear()
        _keep_newest(state.loaded_subjects)
        _keep_newest(state.loaded_records)

    async def _seal(self, events: list[Event]) -> None:
        key, chain_id = self.log.key, self.log.chain_id
        leaf, sealed = self._last_leaf, []
        doomed: set[int] = set()
        async for event in paced(events):
            row = rows.seal_event(key, chain_id, event, rows.new_body(event), leaf)
            leaf = row.leaf
            sealed.append(row)
            if isinstance(event, Erasure):
                doomed.update(event.positions)
        if doomed:
            stored = await self.log.rows_at(doomed)
            self._erased |= {
                row.position: rows.erase_payload(key, row)
                for row in (*stored, *self._appended, *sealed)
                if row.position in doomed and not row.body(key).erased_commitment
            }
        self._appended += sealed
        self._last_leaf = leaf

    async def _load_missed(self) -> None:
        state = self._state
        if state.missed_records:
            state.loaded_records |= await self.log.records(state.missed_records)
        if state.missed_subjects:
            found = await self.log.subjects(object, state.missed_subjects)
            state.loaded_subjects |= {uuid: found.get(uuid) for uuid in state.missed_subjects}


def _keep_newest(loaded: dict[Any, Any]) -> None:
    for key in list(itertools.islice(loaded, max(0, len(loaded) - _KEPT_LOADED))):
        del loaded[key]
