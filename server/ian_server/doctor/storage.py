"""Checks the disk, the database and the key that opens it."""

import asyncio
import shutil

from ian_common import disk
from ian_common.access_cache import listening_processes
from ian_common.consumer import lag
from ian_common.database import Pool
from ian_common.keyring import damaged_keys, unlock
from ian_common.sealing import Key
from ian_server.data_folder import DataFolder
from ian_server.doctor.findings import Finding

_LITTLE_ROOM = 2**30
_CONSUMERS = ("checkpoints", "embedder", "graph", "webhooks")
_LOOKS, _LOOK_SECONDS = 15, 0.2


async def check_disk(folder: DataFolder) -> Finding:
    free = shutil.disk_usage(folder.path).free
    room = f"{free >> 20:,} MiB free"
    if free < disk.RESERVE_BYTES:
        return Finding("failed", f"{room}. Writes are refused until you make room.")
    return Finding("warning" if free < _LITTLE_ROOM else "ok", room)


async def check_postgres(pool: Pool) -> Finding:
    ((version, size, is_durable, is_standby),) = await pool.fetch(
        "SELECT current_setting('server_version'),"
        " pg_size_pretty(pg_database_size(current_database())),"
        " current_setting('fsync')::boolean, pg_is_in_recovery()"
    )
    if is_standby:
        return Finding("failed", "This is a standby. Point IANAGENTS_DATABASE_URL at the primary.")
    if not is_durable:
        return Finding("failed", "fsync is off, so a power cut would lose writes. Turn it on.")
    if not await pool.fetchval("SELECT to_regclass('keyring') IS NOT NULL"):
        return Finding("failed", "This database is empty. Run `ianagents migrate`.")
    return Finding("ok", f"version {version}, {size}")


async def check_master_key(pool: Pool, key: Key | None) -> Finding:
    if key is None:
        return Finding("failed", "It is missing. Restore master.key, or set IANAGENTS_MASTER_KEY.")
    wrapped = await pool.fetchval("SELECT wrapped_server_key FROM keyring")
    if wrapped and (damaged := await damaged_keys(pool, unlock(wrapped, key))):
        return Finding("failed", f"{' '.join(damaged)} Restore a backup from before the damage.")
    return Finding("ok", "it opens this data")


async def check_workers(pool: Pool) -> Finding:
    if not await listening_processes(pool):
        return Finding("warning", "The server is not running.")
    before = {name: await lag(pool, name) for name in _CONSUMERS}
    for _ in range(_LOOKS):
        before = {name: was for name, was in before.items() if 0 < was <= await lag(pool, name)}
        if not before:
            return Finding("ok", "caught up, or catching up")
        await asyncio.sleep(_LOOK_SECONDS)
    stuck = ", ".join(f"{name} is {events:,} events behind" for name, events in before.items())
    return Finding("warning", f"{stuck}, and not gaining. Read the log.")
