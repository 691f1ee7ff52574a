"""A session as its events have left it."""

from collections.abc import Iterable

from msgspec.structs import replace

from ian_common.errors import NotFound
from ian_common.log.state import Record, State, evolves
from ian_memory.audit.events import ActionLogged, Link, Outcome, SessionCompleted, SessionStarted
from ianagents.proofs import sessions

START_TYPE = "AuditSession"
ACTION_TYPE = "AuditAction"
END_TYPE = "AuditOutcome"
TRANSCRIPT_TYPE = "Transcript"

# Logging an action rewrites one block, and this many keep it within a Postgres page's inline limit.
_BLOCK = 16


class AuditSession(Record, frozen=True):
    """Under the session's id. There is no such session while `start` is None."""

    start: Link | None = None
    agent_id: str = ""
    has_peer: bool = False
    started_at: int = 0
    action_count: int = 0
    end: Link | None = None
    completed_at: int | None = None
    outcome: Outcome | None = None
    session_hash: str | None = None


class AuditBlock(Record, frozen=True):
    """Some of a session's actions, in order."""

    actions: tuple[Link, ...] = ()


def block_keys(session_id: str, session: AuditSession) -> list[str]:
    return [_block_key(session_id, first) for first in range(0, session.action_count, _BLOCK)]


def _block_key(session_id: str, earlier_actions: int) -> str:
    return f"{session_id}/{earlier_actions // _BLOCK}"


def session_hash(actions: Iterable[Link]) -> str:
    return sessions.session_hash(action.chain_hash for action in actions)


def no_such_session() -> NotFound:
    return NotFound(
        "This chain has no such audit session. GET /v1/audit/sessions lists them.",
        code="session_not_found",
        field="session_id",
    )


@evolves(SessionStarted)
def _start(state: State, event: SessionStarted) -> None:
    state.put(
        AuditSession(event.thought, event.agent_id, event.has_peer, event.at), event.session_id
    )


@evolves(ActionLogged)
def _log(state: State, event: ActionLogged) -> None:
    session = state.record(AuditSession, event.session_id)
    key = _block_key(event.session_id, session.action_count)
    state.put(AuditBlock((*state.record(AuditBlock, key).actions, event.thought)), key)
    state.put(replace(session, action_count=session.action_count + 1), event.session_id)


@evolves(SessionCompleted)
def _complete(state: State, event: SessionCompleted) -> None:
    session = replace(
        state.record(AuditSession, event.session_id),
        end=event.thought,
        completed_at=event.at,
        outcome=event.outcome,
        session_hash=event.session_hash,
    )
    state.put(session, event.session_id)
