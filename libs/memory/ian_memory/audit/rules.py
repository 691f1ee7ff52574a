"""Each step of a session is a thought, written by `append` like any other, and then linked."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from ian_common.errors import Conflict
from ian_common.log.commands import Command, Decision
from ian_common.log.state import State
from ian_memory.audit.events import ActionLogged, Link, Outcome, SessionCompleted, SessionStarted
from ian_memory.audit.session import (
    AuditBlock,
    AuditSession,
    block_keys,
    no_such_session,
    session_hash,
)
from ian_memory.thoughts.draft import Draft, Stored
from ian_memory.thoughts.rules import append
from ian_memory.thoughts.thought import Thought
from ian_memory.thoughts.vocabulary import peers_among


class Step(msgspec.Struct, frozen=True):
    session_id: str
    thought: Stored
    session: AuditSession
    """As the step left it."""


class StartSession(Command[Step]):
    session_id: str
    draft: Draft

    def decide(self, state: State) -> Decision[Step]:
        stored = yield from _write(state, self.session_id, self.draft)
        yield SessionStarted(
            session_id=self.session_id,
            agent_id=self.draft.agent_id,
            thought=_link(stored),
            has_peer=bool(peers_among(self.draft.text.tags)),
        )
        return _step(state, self.session_id, stored)


class LogAction(Command[Step]):
    session_id: str
    draft: Draft
    """An empty `agent_id` stands for the agent that started the session."""

    def decide(self, state: State) -> Decision[Step]:
        session = _open_session(state, self.session_id)
        draft = _within(state, session, self.draft, {"sequence": session.action_count + 1})
        stored = yield from _write(state, self.session_id, draft)
        yield ActionLogged(session_id=self.session_id, thought=_link(stored))
        return _step(state, self.session_id, stored)


class CompleteSession(Command[Step]):
    session_id: str
    outcome: Outcome
    draft: Draft

    def decide(self, state: State) -> Decision[Step]:
        session = _open_session(state, self.session_id)
        blocks = [state.record(AuditBlock, key) for key in block_keys(self.session_id, session)]
        digest = session_hash(action for block in blocks for action in block.actions)
        facts = {"action_count": session.action_count, "session_hash": digest}
        stored = yield from _write(
            state, self.session_id, _within(state, session, self.draft, facts)
        )
        yield SessionCompleted(
            session_id=self.session_id,
            thought=_link(stored),
            outcome=self.outcome,
            session_hash=digest,
        )
        return _step(state, self.session_id, stored)


class SaveTranscript(Command[Stored]):
    """It may name any session. It takes the peer of an audit session, open or completed."""

    session_id: str | None
    draft: Draft

    def decide(self, state: State) -> Decision[Stored]:
        session = state.record(AuditSession, self.session_id or "")
        draft = _within(state, session, self.draft, {}) if session.start else self.draft
        return (yield from _write(state, self.session_id, draft))


def _open_session(state: State, session_id: str) -> AuditSession:
    session = state.record(AuditSession, session_id)
    if session.start is None:
        raise no_such_session()
    if session.end is not None:
        raise Conflict(
            "This audit session is complete. Start a new one.",
            code="session_completed",
            field="session_id",
        )
    return session


def _within(state: State, session: AuditSession, draft: Draft, facts: Mapping[str, Any]) -> Draft:
    """Peers are read from the first thought each time, so that erasing it leaves no copy."""
    tags = draft.text.tags
    if session.has_peer and session.start:
        start = state.subject(Thought, session.start.uuid)
        if start is None:
            raise Conflict(
                "The start of this session was erased, and its peer with it. Start a new one.",
                code="session_erased",
                field="session_id",
            )
        others = peers_among(tags)
        tags = (*(tag for tag in tags if tag not in others), *sorted(start.peers))
    text = replace(draft.text, tags=tags, details={**(draft.text.details or {}), **facts})
    return replace(draft, agent_id=draft.agent_id or session.agent_id, text=text)


def _write(state: State, session_id: str | None, draft: Draft) -> Decision[Stored]:
    text = replace(draft.text, session_id=session_id)
    stored = yield from append(state, replace(draft, text=text, dedup=False))
    assert isinstance(stored, Stored)
    return stored


def _link(stored: Stored) -> Link:
    return Link(stored.uuid, stored.position, stored.chain_hash)


def _step(state: State, session_id: str, stored: Stored) -> Step:
    return Step(session_id, stored, state.record(AuditSession, session_id))
