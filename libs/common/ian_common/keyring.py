"""The master key, which is never in the database, and the keys that it wraps."""

import base64
from dataclasses import dataclass
from pathlib import Path

from ian_common.database import Database
from ian_common.durable_files import write_durably
from ian_common.errors import CannotStart, Damaged
from ian_common.sealing import KEY_BYTES, Key

_SERVER_KEY = b"server key"


@dataclass(frozen=True)
class Keyring:
    master: Key
    server: Key
    """Seals and tags what belongs to no chain: accounts, sessions and bus messages."""

    def wrap(self, key: Key, chain_uuid: str) -> bytes:
        return self.master.seal(key.secret, chain_uuid.encode())

    def unwrap(self, wrapped: bytes, chain_uuid: str) -> Key:
        return Key(self.master.open(wrapped, chain_uuid.encode()))


def format_master_key(key: Key) -> str:
    return base64.b64encode(key.secret).decode()


def parse_master_key(text: str, source: str) -> Key:
    try:
        secret = base64.b64decode(text)
    except ValueError:
        secret = b""
    if len(secret) != KEY_BYTES:
        raise CannotStart(f"The master key in {source} is not {KEY_BYTES} bytes of base64.")
    return Key(secret)


def read_master_key(file: Path) -> Key:
    return parse_master_key(file.read_text(encoding="utf-8-sig", errors="replace"), str(file))


def write_master_key(file: Path, key: Key) -> None:
    write_durably(file, f"{format_master_key(key)}\n".encode())


async def is_keyed(db: Database) -> bool:
    """Whether this database already depends on some master key."""
    return bool(await db.fetchval("SELECT EXISTS (SELECT FROM keyring)"))


async def open_keyring(db: Database, master: Key) -> Keyring:
    """Bind a new database to `master`, or check that it is the key of an old one."""
    await db.execute(
        "INSERT INTO keyring (wrapped_server_key) VALUES ($1) ON CONFLICT DO NOTHING",
        master.seal(Key.generate().secret, _SERVER_KEY),
    )
    return unlock(await db.fetchval("SELECT wrapped_server_key FROM keyring"), master)


def unlock(wrapped_server_key: bytes, master: Key) -> Keyring:
    try:
        return Keyring(master, Key(master.open(wrapped_server_key, _SERVER_KEY)))
    except Damaged:
        raise CannotStart(
            "Wrong master key: this data was sealed under another one. "
            "Put the original key back. Nothing has been changed."
        ) from None


async def chain_keys(db: Database, keyring: Keyring) -> dict[str, Key | None]:
    """By the chain's UUID. None is one that is damaged."""
    keys: dict[str, Key | None] = {}
    for uuid, wrapped in await db.fetch("SELECT uuid, wrapped_key FROM chains"):
        try:
            keys[uuid] = keyring.unwrap(wrapped, uuid)
        except Damaged:
            keys[uuid] = None
    return keys


async def damaged_keys(db: Database, keyring: Keyring) -> list[str]:
    """A line for the operator about each chain whose key does not open."""
    return [
        f"Chain {uuid} cannot be read: its key is damaged."
        for uuid, key in (await chain_keys(db, keyring)).items()
        if key is None
    ]


async def rewrap(transaction: Database, old: Keyring, master: Key) -> None:
    """Put every key that `old` opens under another master key. A damaged one is left as it is."""
    new, keys = Keyring(master, old.server), await chain_keys(transaction, old)
    await transaction.executemany(
        "UPDATE chains SET wrapped_key = $2 WHERE uuid = $1",
        [(uuid, new.wrap(key, uuid)) for uuid, key in keys.items() if key],
    )
    wrapped_server_key = master.seal(old.server.secret, _SERVER_KEY)
    await transaction.execute("UPDATE keyring SET wrapped_server_key = $1", wrapped_server_key)
