"""Reading the trail."""

from typing import Literal

from ian_accounts.access import READ
from ian_memory.api.call import Call
from ian_memory.api.models import MAX_PAGE, InChain, Instant, Label, Offset, Output, PageSize
from ian_memory.api.operation import operation
from ian_memory.audit.events import Outcome
from ian_memory.audit.operations import SESSION
from ian_memory.audit.reading import read_trail
from ian_memory.audit.session import AuditSession, session_hash
from ian_memory.audit.verifier import Problem, inspect
from ian_memory.audit.view import SessionIndex
from ian_memory.chains.directory import Chain
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.reading import ForPeer
from ian_memory.thoughts.thought import Thought


class VerifySession(ForPeer, InChain):
    session_id: Label


class SessionVerdict(Output):
    verified: bool
    session_id: str
    status: Literal["active", "completed"]
    action_count: int
    tampered: int
    erased: int
    """Thoughts whose text was erased through the API. Their hashes still count."""
    session_hash: str
    """Compare it with the one that completing gave. It changes while the session is active."""
    problems: list[Problem]
    """The first hundred."""


@operation("GET /v1/audit/session/verify", READ, tool="ianagents_audit_verify", example=SESSION)
async def verify_audit_session(call: Call, request: VerifySession) -> SessionVerdict:
    """Check that no action of an audit session was altered, removed, added or moved."""
    chain = await call.chain(request.chain_key)
    trail = await read_trail(chain.log, request.session_id, request.peer_id)
    problems, erased = await inspect(call, chain, trail)
    digest = session_hash(trail.actions)
    if not problems and trail.session.session_hash not in (None, digest):
        problems = [Problem(issue="altered")]
    return SessionVerdict(
        verified=not problems,
        session_id=request.session_id,
        status="completed" if trail.session.end else "active",
        action_count=trail.session.action_count,
        tampered=len(problems),
        erased=erased,
        session_hash=digest,
        problems=problems[:MAX_PAGE],
    )


class ListSessions(ForPeer, InChain):
    status: Literal["active", "completed"] | None = None
    limit: PageSize = 25
    offset: Offset = 0


class SessionSummary(Output):
    session_id: str
    status: Literal["active", "completed"]
    task: str | None
    """Null once erased, like `source` and `summary`."""
    source: str | None
    agent_id: str
    started_at: Instant
    completed_at: Instant | None
    duration_seconds: float | None
    outcome: Outcome | None
    summary: str | None
    action_count: int
    session_hash: str | None


class Sessions(Output):
    sessions: list[SessionSummary]
    total: int
    limit: int
    offset: int


@operation("GET /v1/audit/sessions", READ, tool="ianagents_audit_sessions")
async def list_audit_sessions(call: Call, request: ListSessions) -> Sessions:
    """A chain's audit sessions, newest first."""
    chain = await call.chain(request.chain_key)
    found = await _session_ids(call, chain, request)
    page = found[request.offset : request.offset + request.limit]
    records = await chain.log.records([(AuditSession, session_id) for session_id in page])
    sessions = {key: each for (_, key), each in records.items() if isinstance(each, AuditSession)}
    ends = [link.uuid for each in sessions.values() for link in (each.start, each.end) if link]
    thoughts = await chain.log.subjects(Thought, ends)
    return Sessions(
        sessions=[_summary(key, session, thoughts) for key, session in sessions.items()],
        total=len(found),
        limit=request.limit,
        offset=request.offset,
    )


async def _session_ids(call: Call, chain: Chain, request: ListSessions) -> list[str]:
    listed = list(reversed((await call.view(chain, SessionIndex)).sessions.items()))
    if request.status is not None:
        wanted = request.status == "completed"
        listed = [(key, each) for key, each in listed if each.is_complete == wanted]
    if request.peer_id is None:
        return [key for key, _ in listed]
    index = await call.view(chain, ThoughtIndex)
    own = index.labelled("tag", [request.peer_id])
    return [key for key, each in listed if not each.has_peer or own[index.rows[each.start_uuid]]]


def _summary(
    session_id: str, session: AuditSession, thoughts: dict[str, Thought]
) -> SessionSummary:
    start, end = (
        thoughts.get(link.uuid) if link else None for link in (session.start, session.end)
    )
    ended_at = session.completed_at
    return SessionSummary(
        session_id=session_id,
        status="completed" if session.end else "active",
        task=start.text.content if start else None,
        source=_detail(start, "source"),
        agent_id=session.agent_id,
        started_at=session.started_at,
        completed_at=ended_at,
        duration_seconds=None if ended_at is None else (ended_at - session.started_at) / 1000,
        outcome=session.outcome,
        summary=_detail(end, "summary"),
        action_count=session.action_count,
        session_hash=session.session_hash,
    )


def _detail(thought: Thought | None, name: str) -> str | None:
    return (thought.text.details or {}).get(name) if thought else None
