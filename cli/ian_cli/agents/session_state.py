"""What the hooks remember from one event of a session to the next. It holds no user's text."""

import fcntl
import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import platformdirs

_KEPT_SECONDS = 30 * 24 * 3600


@dataclass
class SessionState:
    has_warned: bool = False
    paused_until: float = 0
    shown: list[str] = field(default_factory=list)
    """The thoughts that the agent already has."""
    trail: str | None = None
    """The open audit session."""
    actions: int = 0
    """Logged or not."""


@contextmanager
def session_state(chain: str, session_id: str) -> Iterator[SessionState]:
    """Held under a lock, since the hooks of parallel tool calls run at once."""
    _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    name = hashlib.sha256(f"{chain} {session_id}".encode()).hexdigest()
    with (_folder() / name).open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        state = SessionState()
        with suppress(ValueError, TypeError):
            state = SessionState(**json.load(file))
        yield state
        file.truncate(0)
        json.dump(asdict(state), file)


def forget_old_sessions() -> None:
    for file in _folder().iterdir():
        with suppress(FileNotFoundError):
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()


def _folder() -> Path:
    return platformdirs.user_cache_path("ianagents") / "hooks"
