"""Which events offer text to be embedded, and which of them speaks for each subject now."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from ian_common.log.events import Event
from ian_common.log.reader import ChainLog
from ian_memory.thoughts.events import ThoughtAppended
from ian_memory.views.view import View

E = TypeVar("E", bound=Event)


class Offer(NamedTuple):
    space: str
    text: Callable[[Any], str]


OFFERS: dict[type[Event], Offer] = {}


def embeds(event_type: type[E], space: str) -> Callable[[Callable[[E], str]], Callable[[E], str]]:
    """Declare the whole text of an event's subject. It is asked only of events with a payload.

    A later event of the same subject replaces it. Spaces are searched apart.
    """

    def declare(text: Callable[[E], str]) -> Callable[[E], str]:
        OFFERS[event_type] = Offer(space, text)
        return text

    return declare


@embeds(ThoughtAppended, "thoughts")
def _thought_text(event: ThoughtAppended) -> str:
    assert event.payload is not None
    return event.payload.content


async def texts_between(log: ChainLog, start: int, stop: int) -> dict[int, str]:
    """By position."""
    return {
        event.position: text
        async for page in log.pages(start, stop, OFFERS)
        for event in page
        if event.payload is not None and (text := OFFERS[type(event)].text(event)).strip()
    }


class EmbeddedSubjects(View):
    """The position of each subject's latest text, in every space but that of thoughts."""

    follows = ()
    is_snapshotted = True

    def __init__(self) -> None:
        self.spaces: dict[str, dict[str, int]] = defaultdict(dict)

    async def catch_up(self, log: ChainLog, start: int, stop: int) -> None:
        async for page in log.pages(start, stop, OFFERS.keys() - {ThoughtAppended}):
            for event in page:
                self.apply(event)

    def apply(self, event: Event) -> None:
        if event.subject and event.payload is not None:
            self.spaces[OFFERS[type(event)].space][event.subject] = event.position

    def erase(self, erased: Sequence[Event]) -> bool:
        return OFFERS.keys() & map(type, erased) <= {ThoughtAppended}

    def nbytes(self) -> int:
        return 1024 + 200 * sum(map(len, self.spaces.values()))
