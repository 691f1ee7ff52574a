"""Backs up a server while it runs, and restores one that is stopped."""

import asyncio
from datetime import datetime
from pathlib import Path

from ian_common import clock, database
from ian_common.checkpoints.notary import Notary
from ian_common.database import Connection
from ian_common.durable_files import writing_durably
from ian_common.errors import CannotStart
from ian_common.keyring import (
    Keyring,
    format_master_key,
    is_keyed,
    parse_master_key,
    read_master_key,
    rewrap,
    unlock,
    write_master_key,
)
from ian_common.platform import Platform
from ian_common.sealing import Key
from ian_memory.admin import outbox
from ian_server.operator import aftermath, archive
from ian_server.operator.access import require_stopped
from ian_server.operator.aftermath import Settled
from ian_server.operator.archive import Archive
from ian_server.platforms import Site, platform_at

_GIVE_THE_KEY = "Give the one that its server had at the time, with --master-key-file."


async def back_up(platform: Platform, path: Path, with_master_key: bool) -> None:
    master_key = format_master_key(platform.keyring.master) if with_master_key else None
    async with platform.pool.acquire() as db:
        with writing_durably(path) as file:
            await archive.write(db, file, master_key)
        await outbox.note(db, outbox.OPERATOR, "backup.made", with_master_key=int(with_master_key))


async def restore(site: Site, backup: Archive, key_file: Path | None, replace: bool) -> Settled:
    """All or nothing."""
    await require_stopped(site)
    if await is_keyed(site.pool) and not replace:
        raise CannotStart(
            "There is data here already. To put the backup in its place, add --replace."
        )
    key = _key_of(backup, key_file, site)
    try:
        keyring = unlock(backup.manifest.wrapped_server_key, key)
    except CannotStart:
        raise CannotStart(f"Wrong master key for this backup. {_GIVE_THE_KEY}") from None
    await _outwait_commands(site)
    master = site.master_key()
    if master is None:
        if site.folder is None:
            raise CannotStart("Set IANAGENTS_MASTER_KEY to the key that the cluster is to use.")
        write_master_key(site.folder.master_key_file, master := keyring.master)
    notary = Notary(site.pool, keyring.server, site.witness)
    await aftermath.save_last_retractions(site.pool, master, keyring.server, notary)
    async with outbox.acting(site.pool, outbox.OPERATOR) as db:
        await _load(db, backup)
        await rewrap(db, keyring, master)
        restored = Keyring(master, keyring.server)
        return await aftermath.settle(db, restored, notary, backup.manifest.created_at)


async def mark_restored(site: Site, backed_up_at: datetime) -> Settled:
    if (since := clock.from_datetime(backed_up_at)) > clock.now():
        raise CannotStart("That time is still to come. Give the time restored to, in UTC.")
    await require_stopped(site)
    await _outwait_commands(site)
    platform = await platform_at(site)
    async with outbox.acting(site.pool, outbox.OPERATOR) as db:
        return await aftermath.settle(db, platform.keyring, platform.notary, since)


async def _outwait_commands(site: Site) -> None:
    """Kafka may deliver the last ones again, and a restored database would take them for new."""
    if site.folder is None:
        await asyncio.sleep(site.settings.command_timeout_seconds)


def _key_of(backup: Archive, key_file: Path | None, site: Site) -> Key:
    if key_file is not None:
        return read_master_key(key_file)
    if backup.master_key is not None:
        return parse_master_key(backup.master_key, "the backup")
    if key := site.master_key():
        return key
    raise CannotStart(f"This backup does not hold its master key. {_GIVE_THE_KEY}")


async def _load(db: Connection, backup: Archive) -> None:
    schema = await db.fetchval("SELECT quote_ident(current_schema())")
    before = await _contents(db)
    await db.execute(f"DROP SCHEMA {schema} CASCADE; CREATE SCHEMA {schema}")
    await db.reload_schema_state()
    await database.migrate(db, only=backup.manifest.migrations)
    await backup.load_into(db)
    await database.migrate(db)
    if foreign := before - await _contents(db):
        raise CannotStart(
            f"Restoring would drop what is another program's: {', '.join(sorted(foreign))}. "
            "Give ianagents a database of its own. Nothing changed."
        )


async def _contents(db: Connection) -> set[str]:
    """The schema's tables, views, functions and so on, by kind and name."""
    rows = await db.fetch(
        "SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend"
        " WHERE refclassid = 'pg_namespace'::regclass AND refobjid = current_schema()::regnamespace"
    )
    return {name for (name,) in rows}
