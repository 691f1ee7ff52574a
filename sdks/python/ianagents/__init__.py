"""The ianagents client. Replies' types are in `ianagents.types`."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["AgentKey", "ApiError", "AsyncIanClient", "IanClient", "IanError", "Pin", "Unreachable"]

from ianagents.errors import ApiError, IanError, Unreachable
from ianagents.signing import AgentKey

if TYPE_CHECKING:
    from ianagents.client import AsyncIanClient, IanClient
    from ianagents.history import Pin
else:
    # The server imports `ianagents.proofs`, and must not need the code that is generated from it.
    _HOMES = {"AsyncIanClient": "client", "IanClient": "client", "Pin": "history"}

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'ianagents' has no attribute {name!r}")
        return getattr(import_module(f"ianagents.{_HOMES[name]}"), name)
