"""How a client without a key gets from the MCP endpoint to OAuth."""

from collections.abc import Iterable
from urllib.parse import urlencode

RESOURCE_METADATA = "/.well-known/oauth-protected-resource/mcp"


def connection_query(query: Iterable[tuple[str, str]]) -> str:
    """A client checks that the metadata names the very URL it was given. A key is left out."""
    kept = [(name, value) for name, value in query if name in ("profile", "chain", "agent")]
    return f"?{urlencode(kept, errors='replace')}" if kept else ""
