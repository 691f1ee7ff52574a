"""Finds a session's thoughts, at a cost that depends on the session and not on the chain."""

from typing import NamedTuple

from ian_common.log.reader import PAGE, ChainLog
from ian_memory.audit.events import Link
from ian_memory.audit.session import AuditBlock, AuditSession, block_keys, no_such_session
from ian_memory.thoughts.thought import Thought


class Trail(NamedTuple):
    session_id: str
    session: AuditSession
    actions: list[Link]

    @property
    def links(self) -> list[Link]:
        """The start, the actions and the end. `fetch` gives their thoughts, less any erased."""
        return list(filter(None, [self.session.start, *self.actions, self.session.end]))


async def read_trail(log: ChainLog, session_id: str, peer_tag: str | None = None) -> Trail:
    session = await log.record(AuditSession, session_id)
    if session.start is None:
        raise no_such_session()
    if peer_tag is not None and session.has_peer:
        start = (await log.subjects(Thought, [session.start.uuid])).get(session.start.uuid)
        if start is None or not start.is_visible_to(peer_tag):
            raise no_such_session()
    slots = [(AuditBlock, key) for key in block_keys(session_id, session)]
    actions: list[Link] = []
    for first in range(0, len(slots), PAGE):
        blocks = (await log.records(slots[first : first + PAGE])).values()
        actions += [each for b in blocks if isinstance(b, AuditBlock) for each in b.actions]
    # The last block may have grown since the session was read.
    return Trail(session_id, session, actions[: session.action_count])
