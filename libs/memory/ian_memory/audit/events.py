"""The text of a session is in thoughts. These events say which thoughts, and in what order."""

from typing import Literal, TypeAlias

import msgspec

from ian_common.log.events import Event

Outcome: TypeAlias = Literal["completed", "failed", "stopped"]


class Link(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A thought of a session, as it was written."""

    uuid: str
    position: int
    chain_hash: str


class SessionStarted(Event, kw_only=True, tag="audit.started"):
    session_id: str
    agent_id: str
    thought: Link
    has_peer: bool = False


class ActionLogged(Event, kw_only=True, tag="audit.logged"):
    session_id: str
    thought: Link


class SessionCompleted(Event, kw_only=True, tag="audit.completed"):
    session_id: str
    thought: Link
    outcome: Outcome
    session_hash: str
