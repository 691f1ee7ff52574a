"""Claude Code's use of tools, as an audit session. No file's content or tool's output is kept."""

from typing import Any

from ian_cli.agents.masking import masked
from ian_cli.agents.session_state import SessionState
from ianagents import ApiError, IanClient

_ACTIONS = {
    "Bash": "command",
    "Read": "file_read",
    "Glob": "file_read",
    "Grep": "file_read",
    "Write": "file_write",
    "Edit": "file_write",
    "NotebookEdit": "file_write",
    "WebFetch": "navigate",
    "WebSearch": "navigate",
}
_TARGETS = ("command", "file_path", "notebook_path", "url", "path")
_MAX_TARGET = 2000


def audit_chain(chain: str) -> str:
    """Apart from memory, so that recall never has to choose between a decision and an `ls`."""
    return f"{chain}-audit"


def log_action(client: IanClient, chain: str, agent: str, event: Any, state: SessionState) -> None:
    chain, tool = audit_chain(chain), event["tool_name"]
    is_mcp = tool.startswith("mcp__")
    given = {} if is_mcp else event.get("tool_input") or {}
    if state.trail is None:
        task = f"Claude Code session {event['session_id']}"
        state.trail = client.start_audit_session(chain, task, agent, source="hook")["session_id"]
    target = next((given[name] for name in _TARGETS if isinstance(given.get(name), str)), "")
    try:
        client.log_audit_action(
            chain,
            state.trail,
            _ACTIONS.get(tool, "api_call" if is_mcp else "other"),
            app=tool,
            target=_recorded(target) or None,
            detail="failed" if event["hook_event_name"] == "PostToolUseFailure" else None,
        )
    except ApiError as error:
        if error.status in (404, 409):  # It was deleted or completed elsewhere.
            state.trail = None
        raise


def complete(client: IanClient, chain: str, state: SessionState) -> None:
    """Our count goes beside the server's, which shows any action that an outage lost."""
    if state.trail:
        client.complete_audit_session(audit_chain(chain), state.trail, actions_count=state.actions)
        state.trail, state.actions = None, 0


def _recorded(target: str) -> str:
    """Masked before the last cut, which could leave half a secret with no shape to know it by."""
    text = masked(target[: 2 * _MAX_TARGET]).encode(errors="replace").decode()
    if len(target) > 2 * _MAX_TARGET:
        return f"{text[: min(_MAX_TARGET, len(text) // 2)]}…"
    return text if len(text) <= _MAX_TARGET else f"{text[:_MAX_TARGET]}…"
