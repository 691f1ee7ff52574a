"""The backup file: a zip of every table in Postgres's binary COPY format, and a manifest."""

import graphlib
import zipfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import BinaryIO, cast

import msgspec

from ian_common import clock
from ian_common.database import Connection
from ian_common.errors import CannotStart

_MANIFEST = "manifest.json"
_MASTER_KEY = "master.key"
# What is in flight or is only a cache belongs to one running server.
_LEFT_OUT = {"migrations", "bus_offsets", "bus_parcels", "view_snapshots"}
_CHUNK_BYTES = 2**20


class Manifest(msgspec.Struct):
    created_at: int
    migrations: list[str]
    wrapped_server_key: bytes


async def write(db: Connection, file: BinaryIO, master_key: str | None) -> None:
    """One snapshot of the database, which goes on serving."""
    async with db.transaction(isolation="repeatable_read", readonly=True):
        manifest = Manifest(
            created_at=clock.now(),
            migrations=[name for (name,) in await db.fetch("SELECT name FROM migrations")],
            wrapped_server_key=await db.fetchval("SELECT wrapped_server_key FROM keyring"),
        )
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
            if master_key is not None:
                archive.writestr(_MASTER_KEY, master_key)
            for table in await _tables(db):
                with archive.open(f"{table}.copy", "w", force_zip64=True) as member:
                    await db.copy_from_table(table, output=cast(BinaryIO, member), format="binary")


async def _tables(db: Connection) -> list[str]:
    """Each after those that it refers to."""
    rows = await db.fetch(
        "SELECT relname, array("
        "    SELECT confrelid::regclass::text FROM pg_constraint"
        "    WHERE conrelid = pg_class.oid AND contype = 'f' AND confrelid <> conrelid"
        ") FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"
    )
    ordered = graphlib.TopologicalSorter({row[0]: row[1] for row in rows}).static_order()
    return [table for table in ordered if table not in _LEFT_OUT]


class Archive:
    def __init__(self, path: Path) -> None:
        """Reads it all once, so that a damaged backup is refused before anything changes."""
        try:
            self._zip = zipfile.ZipFile(path)
            if damaged := self._zip.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
            self.manifest = msgspec.json.decode(self._zip.read(_MANIFEST), type=Manifest)
        except Exception as error:  # Each decompressor has errors of its own.
            raise CannotStart(f"{path} is not a whole ianagents backup: {error}") from None

    @property
    def master_key(self) -> str | None:
        return self._zip.read(_MASTER_KEY).decode() if _MASTER_KEY in self._zip.namelist() else None

    async def load_into(self, db: Connection) -> None:
        """The tables must be as the manifest's migrations leave them."""
        # Another program's tables in the same schema are in the file too, but are not ours to load.
        ours = await _tables(db)
        if absent := {f"{table}.copy" for table in ours}.difference(self._zip.namelist()):
            raise CannotStart(f"This backup is not whole: it lacks {min(absent)}. Nothing changed.")
        await db.execute(f"TRUNCATE {', '.join(ours)} CASCADE")
        for table in ours:
            await db.execute(f'ALTER TABLE "{table}" DISABLE TRIGGER USER')
            await db.copy_to_table(table, source=self._chunks(table), format="binary")
            await db.execute(f'ALTER TABLE "{table}" ENABLE TRIGGER USER')

    async def _chunks(self, table: str) -> AsyncIterator[bytes]:
        with self._zip.open(f"{table}.copy") as member:
            while chunk := member.read(_CHUNK_BYTES):
                yield chunk
