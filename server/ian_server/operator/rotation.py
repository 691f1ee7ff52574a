"""Replaces the master key. Only the keys that it wraps are sealed again, so this is quick."""

from contextlib import suppress

from pydantic import SecretStr

from ian_common import clock
from ian_common.errors import CannotStart
from ian_common.keyring import (
    damaged_keys,
    open_keyring,
    parse_master_key,
    read_master_key,
    rewrap,
    write_master_key,
)
from ian_common.sealing import Key
from ian_common.settings import FromEnvironment
from ian_memory.admin import outbox
from ian_server.operator.access import require_stopped
from ian_server.platforms import Site


class _Rotation(FromEnvironment):
    new_master_key: SecretStr | None = None


async def rotate_master_key(site: Site) -> list[str]:
    """Gives lines that say what was left out, and what the operator must do next."""
    await require_stopped(site)
    old, given = site.master_key(), _Rotation.load().new_master_key
    if old is None:
        raise CannotStart("The master key is missing, so it cannot be replaced.")
    new = parse_master_key(given.get_secret_value(), "IANAGENTS_NEW_MASTER_KEY") if given else None
    if new and new.secret == old.secret:
        raise CannotStart("IANAGENTS_NEW_MASTER_KEY is the key that is in use.")
    if site.folder is None or site.settings.master_key:
        if new is None:
            raise CannotStart("Set IANAGENTS_NEW_MASTER_KEY, to `openssl rand -base64 32`.")
        return [
            *await _rewrap(site, old, new),
            "Set IANAGENTS_MASTER_KEY to the new key. Keep the old one for the backups it opens.",
        ]

    # Both keys are on disk throughout, and running this again finishes an interrupted rotation.
    current = site.folder.master_key_file
    upcoming = current.with_name("next-master.key")
    if not upcoming.exists() or await _opens(site, old):
        write_master_key(upcoming, new or Key.generate())
    warnings = await _rewrap(site, old, read_master_key(upcoming))
    retired = current.with_name(f"retired-{clock.now()}-master.key")
    write_master_key(retired, old)
    write_master_key(current, read_master_key(upcoming))
    upcoming.unlink()
    return [
        *warnings,
        f"Back up the new {current}. Delete {retired} once you keep no backup from before now.",
    ]


async def _opens(site: Site, key: Key) -> bool:
    with suppress(CannotStart):
        await open_keyring(site.pool, key)
        return True
    return False


async def _rewrap(site: Site, old: Key, new: Key) -> list[str]:
    if not await _opens(site, new):
        async with outbox.acting(site.pool, outbox.OPERATOR) as db:
            await rewrap(db, await open_keyring(db, old), new)
            await outbox.note(db, outbox.OPERATOR, "master_key.rotated")
    return await damaged_keys(site.pool, await open_keyring(site.pool, new))
