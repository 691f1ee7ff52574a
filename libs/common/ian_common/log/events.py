"""An event is a permanent skeleton and an erasable payload."""

from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar, TypeVar

import msgspec

T = TypeVar("T")


class Event(msgspec.Struct, kw_only=True, omit_defaults=True, tag_field="kind", gc=False):
    """Subclass with `tag="noun.verbed"`. Tags, field names and defaults are a stored format.

    Every field is skeleton but `payload`. An event that holds text a user may want erased narrows
    `payload` to `SomeStruct | None`, and its readers must expect None.
    """

    begins_subject: ClassVar[bool] = False
    """Whether `subject` is a new UUID, so that there is no history to load for it."""

    subject: str | None = None
    """The UUID of what this is about. A subject's state is the fold of its events."""
    payload: Any = None

    # The writer stamps these. `at` never decreases along a chain.
    position: int = -1
    at: int = 0
    actor: str = ""


class Erasure(Event, kw_only=True):
    """Committing one destroys the payloads of the events at `positions`."""

    positions: tuple[int, ...]


def kind_of(event_type: type[Event]) -> str:
    return str(event_type.__struct_config__.tag)


class _Kind(msgspec.Struct):
    kind: str


def kind_in(skeleton: bytes) -> str:
    return msgspec.json.decode(skeleton, type=_Kind).kind


def descendants(base: type[T]) -> Iterator[type[T]]:
    for child in base.__subclasses__():
        yield child
        yield from descendants(child)


def encode(event: Event) -> tuple[bytes, bytes]:
    """The skeleton and the payload as JSON. Having no payload gives empty bytes."""
    if event.payload is None:
        return msgspec.json.encode(event), b""
    skeleton = msgspec.structs.replace(event, payload=None)
    return msgspec.json.encode(skeleton), msgspec.json.encode(event.payload)


def decode(kind: str, skeleton: bytes, payload: bytes) -> Event:
    skeletons, payloads = _decoders(kind)
    event = skeletons.decode(skeleton)
    if payload:
        event.payload = payloads.decode(payload)
    return event


@cache
def _decoders(kind: str) -> tuple["msgspec.json.Decoder[Event]", "msgspec.json.Decoder[Any]"]:
    event_type = {kind_of(known): known for known in descendants(Event)}[kind]
    types = {field.name: field.type for field in msgspec.structs.fields(event_type)}
    return msgspec.json.Decoder(event_type), msgspec.json.Decoder(types["payload"])
