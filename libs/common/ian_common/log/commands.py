"""A command asks for a change. Deciding it gives events and a result, or a refusal."""

from collections.abc import Awaitable, Callable, Generator, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Generic, TypeAlias, TypeVar, get_args, get_type_hints

import msgspec

from ian_common.log.events import Event, descendants
from ian_common.log.state import State

T = TypeVar("T")
Decision: TypeAlias = Generator[Event, None, T]


class Command(msgspec.Struct, Generic[T], kw_only=True, omit_defaults=True):
    def decide(self, state: State) -> Decision[T]:
        """Yield events and return a result, or raise a `Refusal`, which undoes what was yielded.

        Each event is stamped and folded into `state` before the yield returns. This may be run
        more than once, so it must be pure. The result is kept for retries, also after an erasure:
        it holds references, not text.
        """
        raise NotImplementedError


Execute: TypeAlias = Callable[[Command[Any]], Awaitable[None]]
"""Commits a command to a chain that the caller has chosen."""


@dataclass(slots=True)
class Run(Generic[T]):
    """Iterating it decides `command`, and gives each event once it is folded into `state`."""

    command: Command[T]
    state: State
    actor: str
    result: T = field(init=False)

    def __iter__(self) -> Iterator[Event]:
        state = self.state
        decision = self.command.decide(state)
        while True:
            try:
                event = next(decision)
            except StopIteration as decided:
                self.result = decided.value
                return
            event.position, event.at, event.actor = state.size, state.now, self.actor
            state.apply(event)
            yield event


@cache
def command_decoder(name: str) -> "msgspec.json.Decoder[Command[Any]]":
    return msgspec.json.Decoder({known.__name__: known for known in descendants(Command)}[name])


@cache
def result_decoder(command_type: type) -> "msgspec.json.Decoder[Any]":
    assert issubclass(command_type, Command)
    return msgspec.json.Decoder(get_args(get_type_hints(command_type.decide)["return"])[-1])
