"""The sessions of a chain, in the order in which they started."""

from dataclasses import dataclass

from ian_common.log.events import Event
from ian_memory.audit.events import SessionCompleted, SessionStarted
from ian_memory.views.view import View

_SESSION_BYTES = 400


@dataclass(slots=True)
class Listed:
    start_uuid: str
    has_peer: bool
    is_complete: bool = False


class SessionIndex(View):
    follows = (SessionStarted, SessionCompleted)

    def __init__(self) -> None:
        self.sessions: dict[str, Listed] = {}

    def apply(self, event: Event) -> None:
        if isinstance(event, SessionStarted):
            self.sessions[event.session_id] = Listed(event.thought.uuid, event.has_peer)
        elif isinstance(event, SessionCompleted):
            self.sessions[event.session_id].is_complete = True

    def nbytes(self) -> int:
        return _SESSION_BYTES * (1 + len(self.sessions))
