"""A call of an operation, and the flows that are made of calls. Nothing here does I/O."""

from collections.abc import Generator
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

R = TypeVar("R")
Effect: TypeAlias = Literal["read", "keyed", "once"]
"""A `keyed` write is safe to repeat under its idempotency key. Other writes are sent `once`."""


class Call(NamedTuple):
    route: str
    effect: Effect
    arguments: dict[str, Any]
    signed: bool = False


Flow: TypeAlias = Generator[Call, Any, R]
"""Yields calls and is sent their replies, so that it is written once for both clients."""

Part: TypeAlias = dict[str, Any]
"""A piece of a streamed reply, of the kind that its `event` names."""
