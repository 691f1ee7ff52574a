"""What the two buses have in common."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import msgspec

from ian_common import errors
from ian_common.errors import Refusal


class Request(msgspec.Struct, array_like=True, gc=False):
    """A command on its way to the writer."""

    id: int
    chain_id: int
    actor: str
    command_name: str
    command: bytes
    deadline: int
    """The writer does not start on it after this time, when its sender has stopped waiting."""
    idempotency_key: str
    key_is_new: bool
    """The sender made the key up just now, so there is no receipt to look for."""
    fingerprint: bytes
    """Tells a retry from another request under the same key."""
    request_id: str = ""
    """Of the HTTP request that sent it, for log lines."""


class Refused(msgspec.Struct, array_like=True):
    kind: str
    code: str
    message: str
    details: dict[str, Any]

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        kind = next(base for base in type(refusal).__mro__ if Refusal in (base, *base.__bases__))
        return cls(kind.__name__, refusal.code, refusal.message, refusal.details)

    def refusal(self) -> Refusal:
        kind: type[Refusal] = getattr(errors, self.kind)
        return kind(self.message, code=self.code, **self.details)


Outcome: TypeAlias = bytes | Refused
"""The command's result as JSON, or why it was refused."""


class Place(NamedTuple):
    partition: int
    offset: int


class Delivery(NamedTuple):
    request: Request
    place: Place | None = None
    """Where it stands on a bus that may deliver it again. Neighbours can share a place."""


OnReply: TypeAlias = Callable[[int, Outcome], None]
OnCommit: TypeAlias = Callable[[int], None]
Write: TypeAlias = Callable[[list[Delivery]], Awaitable[list[Outcome | None]]]
"""Commits a batch, and gives each delivery's outcome, or None where it has nothing to say."""


class Bus(Protocol):
    def submit(self, request: Request) -> None:
        """Queue a request. Those of one chain arrive in order. It may be lost, and never blocks."""

    def receiving_replies(self, on_reply: OnReply) -> AbstractAsyncContextManager[None]:
        """Hear the outcome of this process's requests, by their id. Enter before submitting."""

    def serving(self, write: Write) -> AbstractAsyncContextManager[None]:
        """Hand `write` whatever is waiting, one batch at a time. Then reply, and tell followers."""

    def following(self, group: str, on_commit: OnCommit) -> AbstractAsyncContextManager[None]:
        """Hear the id of each chain that may have grown. One member of a group hears each."""
