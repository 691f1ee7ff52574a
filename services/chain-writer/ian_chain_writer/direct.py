"""Writes to a log without the bus, for an operator's commands."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

from ian_chain_writer.changes import Changes, HeadMove
from ian_chain_writer.open_chain import OpenChain
from ian_common.log import events, rows
from ian_common.log.commands import Command
from ian_common.log.reader import PAGE, ChainLog
from ian_common.log.rows import Body
from ian_common.log.state import Record, Slot, State, evolve
from ian_memory.admin.outbox import OPERATOR


async def execute(log: ChainLog, command: Command[Any]) -> None:
    """A running writer finds the chain moved at its next commit, and loads it afresh."""
    chain, changes = await OpenChain.load(log), Changes()
    await chain.execute(command, OPERATOR)
    chain.hand_over(changes)
    await changes.commit(log.db)


async def replace_state(
    log: ChainLog, records: Mapping[Slot, Record | None], erasures: int
) -> None:
    """Put what a fold of the whole log gave in place of what is stored beside it."""
    await log.db.execute("UPDATE chains SET erasures = $2 WHERE id = $1", log.chain_id, erasures)
    await log.db.execute("DELETE FROM records WHERE chain_id = $1", log.chain_id)
    sealed = [rows.seal_record(log.key, log.chain_id, *each) for each in records.items()]
    await Changes(records=sealed).commit(log.db)


async def fill(log: ChainLog, bodies: Iterable[Body]) -> None:
    """Give an empty chain events that were decided elsewhere. It must stay hidden meanwhile."""
    state, leaf, remaining = State(), b"", iter(bodies)
    erased: set[int] = set()
    while page := list(itertools.islice(remaining, PAGE)):
        changes = Changes(heads=[HeadMove(log.chain_id, state.size, state.size + len(page), 0)])
        for body in page:
            event = events.decode(events.kind_in(body.skeleton), body.skeleton, body.payload)
            if isinstance(event, events.Erasure):
                erased.update(event.positions)
            changes.appended.append(rows.seal_event(log.key, log.chain_id, event, body, leaf))
            leaf = changes.appended[-1].leaf
            state.begin()
            evolve(state, event)
            state.size += 1
        await changes.commit(log.db)
    # Text that was erased while the bundle was being written is still in it.
    emptied = [rows.erase_payload(log.key, row) for row in await log.rows_at(erased)]
    await Changes(erased=emptied).commit(log.db)
    await replace_state(log, state.loaded_records, len(erased))
