"""Compares a session with the rows that Postgres holds now, and not with any copy in memory."""

from collections import defaultdict
from typing import Literal, TypeAlias

from ian_common.errors import Damaged
from ian_common.log.events import kind_of
from ian_common.log.reader import PAGE, ChainLog
from ian_common.log.rows import EventRow
from ian_common.sealing import Key
from ian_memory.api.call import Call
from ian_memory.api.models import Output
from ian_memory.audit.events import Link
from ian_memory.audit.reading import Trail, read_trail
from ian_memory.audit.session import ACTION_TYPE
from ian_memory.chains.directory import Chain
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.events import ThoughtAppended, ThoughtErased
from ianagents import proofs

Issue: TypeAlias = Literal["altered", "missing", "added", "reordered", "chain_damaged"]

_APPENDED, _ERASED = kind_of(ThoughtAppended), kind_of(ThoughtErased)


class Problem(Output):
    issue: Issue
    uuid: str | None = None


async def inspect(call: Call, chain: Chain, trail: Trail) -> tuple[list[Problem], int]:
    """What is wrong, and how many of the session's thoughts were properly erased."""
    problems = [Problem(issue="missing")] * (trail.session.action_count - len(trail.actions))
    links, erased = trail.links, 0
    for first in range(0, len(links), PAGE):
        page = links[first : first + PAGE]
        rows = await _rows_about(chain.log, page)
        for link in page:
            finding = _judge(chain.log.key, link, rows[link.uuid])
            if finding == "erased":
                erased += 1
            elif finding is not None:
                problems.append(Problem(issue=finding, uuid=link.uuid))
    return problems or await _intruders(call, chain, trail.session_id), erased


async def _rows_about(log: ChainLog, links: list[Link]) -> dict[str | None, list[EventRow]]:
    """One statement, so that an erasure is seen whole or not at all."""
    by_subject = defaultdict(list)
    stored = await log.db.fetch(
        f"SELECT {', '.join(EventRow._fields)} FROM events"
        " WHERE subject = ANY($2) AND chain_id + 0 = $1",
        log.chain_id,
        [link.uuid for link in links],
    )
    for row in map(EventRow._make, stored):
        by_subject[row.subject].append(row)
    return by_subject


def _judge(key: Key, link: Link, rows: list[EventRow]) -> Issue | Literal["erased"] | None:
    appended = [row for row in rows if row.kind == _APPENDED]
    if len(appended) != 1:
        return "added" if appended else "missing"
    if appended[0].position != link.position:
        return "reordered"
    try:
        event = appended[0].event(key)
        erasures = [row.event(key) for row in rows if row.kind == _ERASED]
    except Damaged:
        return "altered"
    assert isinstance(event, ThoughtAppended)
    if proofs.chain_hash(event.prev_hash, event.content_hash) != link.chain_hash:
        return "altered"
    if event.payload is None:
        return "erased" if erasures else "altered"
    is_intact = proofs.content_hash(event.payload.content) == event.content_hash
    return None if is_intact and not erasures else "altered"


async def _intruders(call: Call, chain: Chain, session_id: str) -> list[Problem]:
    """Thoughts that readers would take for the session's actions, though it never logged them."""
    try:
        index = await call.view(chain, ThoughtIndex)
    except Damaged:
        return [Problem(issue="chain_damaged")]
    seeming = index.labelled("session", [session_id]) & index.labelled("type", [ACTION_TYPE])
    uuids = [index.uuids[row] for row in seeming.nonzero()[0]]
    # Read after the index, so that it has every action that was logged meanwhile.
    logged = {link.uuid for link in (await read_trail(chain.log, session_id)).actions}
    uuids += await chain.log.db.fetchval(
        "SELECT array(SELECT subject::text FROM events WHERE chain_id = $1 AND kind = $2"
        " AND position >= (SELECT size FROM chains WHERE id = $1) ORDER BY position LIMIT $3)",
        chain.id,
        _APPENDED,
        PAGE,
    )
    return [Problem(issue="added", uuid=uuid) for uuid in uuids if uuid not in logged]
