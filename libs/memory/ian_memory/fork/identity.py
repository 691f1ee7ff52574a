"""A copy's UUID follows from its chain and its origin, so copies can be found without an index."""

from uuid import UUID, uuid5

from ian_memory.thoughts.events import ThoughtAppended


def origin_of(event: ThoughtAppended) -> str:
    return event.copied_from or event.subject


def copy_uuid(chain_uuid: str, origin: str) -> str:
    return str(uuid5(UUID(chain_uuid), origin))
