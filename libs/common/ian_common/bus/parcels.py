"""Seals bus messages, and parks in Postgres those that are too large for Kafka."""

from typing import TypeVar

import msgspec

from ian_common.database import Pool
from ian_common.ids import new_uuid
from ian_common.sealing import Key

T = TypeVar("T")

# Well under the 1 MiB that brokers and clients allow by default.
_MAX_INLINE_BYTES = 512 * 1024
_INLINE, _PARKED = b"i", b"p"


class Parcels:
    def __init__(self, pool: Pool, server_key: Key) -> None:
        self._pool = pool
        self._key = Key(server_key.derive("bus"))

    async def pack(self, topic: str, message: object) -> bytes:
        sealed = self._key.seal(msgspec.msgpack.encode(message), topic.encode())
        if len(sealed) <= _MAX_INLINE_BYTES:
            return _INLINE + sealed
        parcel_id = new_uuid()
        await self._pool.execute("INSERT INTO bus_parcels VALUES ($1, $2)", parcel_id, sealed)
        return _PARKED + self._key.seal(parcel_id.encode(), _PARKED)

    async def unpack(self, topic: str, packed: bytes, message_type: type[T]) -> T:
        """Raises `Damaged` for a message that is not ours, or whose parcel has been cleared."""
        sealed = packed[1:]
        if packed.startswith(_PARKED):
            parcel_id = self._key.open(sealed, _PARKED).decode()
            query = "SELECT sealed FROM bus_parcels WHERE id = $1"
            sealed = await self._pool.fetchval(query, parcel_id) or b""
        return msgspec.msgpack.decode(self._key.open(sealed, topic.encode()), type=message_type)

    async def clear_old(self) -> None:
        await self._pool.execute(
            "DELETE FROM bus_parcels WHERE created_at < now() - interval '10 minutes'"
        )
