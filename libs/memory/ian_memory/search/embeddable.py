"""Which events offer text to be embedded."""

from collections.abc import Callable
from typing import Any, TypeVar

from ian_common.log.events import Event
from ian_common.log.reader import ChainLog
from ian_memory.thoughts.events import ThoughtAppended

E = TypeVar("E", bound=Event)

OFFERS: dict[type[Event], Callable[[Any], str]] = {}


def embeds(event_type: type[E]) -> Callable[[Callable[[E], str]], Callable[[E], str]]:
    """Declare the whole text of an event's subject. It is asked only of events with a payload."""

    def declare(text: Callable[[E], str]) -> Callable[[E], str]:
        OFFERS[event_type] = text
        return text

    return declare


@embeds(ThoughtAppended)
def _thought_text(event: ThoughtAppended) -> str:
    assert event.payload is not None
    return event.payload.content


async def texts_between(log: ChainLog, start: int, stop: int) -> dict[int, str]:
    """By position."""
    return {
        event.position: text
        async for page in log.pages(start, stop, OFFERS)
        for event in page
        if event.payload is not None and (text := OFFERS[type(event)](event)).strip()
    }
