"""The names under which events are subscribed to and sent."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from ian_common.log.events import Event
from ian_memory.api.models import Label
from ian_memory.thoughts import events
from ian_memory.thoughts.vocabulary import TYPES, Vocabulary

EVERYTHING = "*"
CREATED = "thought.created"
CHECKPOINT = "checkpoint.signed"
"""Sent only to those who ask for it by name."""
_PREFIX = "thought."

ANNOUNCED: dict[type[Event], str] = {
    events.ThoughtAppended: CREATED,
    events.ThoughtSuperseded: "thought.superseded",
    events.ThoughtUnsuperseded: "thought.unsuperseded",
    events.ThoughtArchived: "thought.archived",
    events.ThoughtUnarchived: "thought.unarchived",
    events.ThoughtExpired: "thought.expired",
    events.ThoughtTtlSet: "thought.ttl_set",
    events.ThoughtPinned: "thought.pinned",
    events.ThoughtUnpinned: "thought.unpinned",
    events.ThoughtErased: "thought.deleted",
}

_known = Vocabulary(
    [
        *(name for names in TYPES.values() for name in names),
        *(name.removeprefix(_PREFIX) for name in ANNOUNCED.values()),
    ]
)


def name_for(event: Event, wanted: Collection[str]) -> str | None:
    """The most specific of the wanted names that fits, so that an event is sent once."""
    if isinstance(event, events.ThoughtAppended):
        by_type = _spelt(event.thought_type)
        # A type of the user's own that is called Deleted must not pass for a deletion.
        if by_type in wanted and by_type not in ANNOUNCED.values():
            return by_type
    name = ANNOUNCED[type(event)]
    return name if name in wanted or EVERYTHING in wanted else None


@lru_cache(maxsize=1024)
def _spelt(word: str) -> str:
    return _PREFIX + re.sub(r"[\s_-]+|(?<=[a-z])(?=[A-Z])", "_", word).casefold()


def _canonical(name: str) -> str:
    if name in (EVERYTHING, _PREFIX + EVERYTHING):
        return EVERYTHING
    if name in (*ANNOUNCED.values(), CHECKPOINT):
        return name
    if not name.startswith(_PREFIX) or name == _PREFIX:
        raise ValueError(f"use thought.<type>, {', '.join(ANNOUNCED.values())}, {CHECKPOINT} or *")
    return _spelt(_known.canonical(name.removeprefix(_PREFIX)))


EventName = Annotated[Label, AfterValidator(_canonical)]
