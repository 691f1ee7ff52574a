"""How events and records are sealed into rows. docs/architecture.md describes the format."""

import os
from functools import cache
from typing import Any, NamedTuple

import msgspec

from ian_common.log import events
from ian_common.log.events import Event
from ian_common.log.state import R, Record, Slot
from ian_common.sealing import Key
from ianagents import proofs


class Body(msgspec.Struct, array_like=True, gc=False):
    """What an event's seal holds. Erasing keeps only the commitment to the payload."""

    skeleton_salt: bytes
    skeleton: bytes
    payload_salt: bytes
    payload: bytes
    erased_commitment: bytes | None = None

    def leaf(self) -> bytes:
        """The event's Merkle leaf. It does not depend on the key, and survives erasure."""
        return proofs.commitment(self.skeleton_salt, self.skeleton) + self._payload_commitment()

    def erased(self) -> "Body":
        return Body(self.skeleton_salt, self.skeleton, b"", b"", self._payload_commitment())

    def _payload_commitment(self) -> bytes:
        return self.erased_commitment or proofs.commitment(self.payload_salt, self.payload)


_bodies = msgspec.msgpack.Decoder(Body)


class EventRow(NamedTuple):
    """The seal is bound to every other column, so it opens only where it was written."""

    chain_id: int
    position: int
    kind: str
    subject: str | None
    prev_leaf: bytes
    leaf: bytes
    sealed: bytes

    def body(self, key: Key) -> Body:
        """Raises `Damaged` if any column has been changed."""
        return _bodies.decode(key.open(self.sealed, _context(*self[:6])))

    def event(self, key: Key) -> Event:
        body = self.body(key)
        return events.decode(self.kind, body.skeleton, body.payload)


def new_body(event: Event) -> Body:
    skeleton, payload = events.encode(event)
    salts = os.urandom(2 * proofs.SALT_BYTES)
    return Body(salts[: proofs.SALT_BYTES], skeleton, salts[proofs.SALT_BYTES :], payload)


def seal_event(key: Key, chain_id: int, event: Event, body: Body, prev_leaf: bytes) -> EventRow:
    leaf = proofs.leaf_hash(body.leaf())
    header = (chain_id, event.position, events.kind_of(type(event)), event.subject, prev_leaf, leaf)
    return EventRow(*header, key.seal(msgspec.msgpack.encode(body), _context(*header)))


def erase_payload(key: Key, row: EventRow) -> EventRow:
    return seal_event(key, row.chain_id, row.event(key), row.body(key).erased(), row.prev_leaf)


def _context(*header: object) -> bytes:
    return msgspec.msgpack.encode(header)


class RecordRow(NamedTuple):
    chain_id: int
    kind: str
    key_tag: bytes
    sealed: bytes | None
    """None deletes the record."""


def record_address(key: Key, slot: Slot) -> tuple[str, bytes]:
    record_type, record_key = slot
    return record_type.__name__, key.tag("record", record_key)


def seal_record(key: Key, chain_id: int, slot: Slot, record: Record | None) -> RecordRow:
    address = record_address(key, slot)
    if record is None:
        return RecordRow(chain_id, *address, None)
    plain = msgspec.json.encode((slot[1], record))
    return RecordRow(chain_id, *address, key.seal(plain, _context(*address)))


def open_record(key: Key, record_type: type[R], key_tag: bytes, sealed: bytes) -> tuple[str, R]:
    """The record's key, and the record."""
    plain = key.open(sealed, _context(record_type.__name__, key_tag))
    opened: tuple[str, R] = _record_decoder(record_type).decode(plain)
    return opened


@cache
def _record_decoder(record_type: Any) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(tuple[str, record_type])
