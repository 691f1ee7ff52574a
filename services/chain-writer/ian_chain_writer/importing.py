"""Fills a new chain with events that were decided elsewhere."""

import itertools
from collections.abc import Iterable

from ian_chain_writer.changes import Changes, HeadMove
from ian_common.log import events, rows
from ian_common.log.reader import PAGE, ChainLog
from ian_common.log.rows import Body
from ian_common.log.state import State, evolve


async def fill(log: ChainLog, bodies: Iterable[Body]) -> None:
    """The chain must be empty and hidden: it is not whole until this returns."""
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
    await Changes(
        # Text that was erased while the bundle was being written is still in it.
        erased=[rows.erase_payload(log.key, row) for row in await log.rows_at(erased)],
        records=[
            rows.seal_record(log.key, log.chain_id, *each) for each in state.loaded_records.items()
        ],
    ).commit(log.db)
