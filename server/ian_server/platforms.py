"""Builds the platform for each mode. This is the only place where the two differ."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from pydantic import SecretStr

from ian_common import database
from ian_common.access_cache import AccessCache
from ian_common.bus.local import LocalBus
from ian_common.bus.port import Bus
from ian_common.checkpoints.notary import Notary
from ian_common.checkpoints.witness import FileWitness, Witness
from ian_common.database import Pool
from ian_common.errors import CannotStart
from ian_common.keyring import is_keyed, open_keyring, parse_master_key, write_master_key
from ian_common.platform import Platform
from ian_common.sealing import Key
from ian_common.settings import Settings
from ian_server.data_folder import DataFolder, FolderInUse
from ian_server.private_postgres import private_postgres, running_url


@dataclass(frozen=True)
class Site:
    """A mode's outside parts, before any key has been checked."""

    settings: Settings
    database_url: str
    pool: Pool
    witness: Witness
    make_bus: Callable[[Key], Bus]
    folder: DataFolder | None = None

    def master_key(self) -> Key | None:
        return master_key(self.settings, self.folder)


def master_key(settings: Settings, folder: DataFolder | None) -> Key | None:
    if key := settings.master_key:
        return parse_master_key(key.get_secret_value(), "IANAGENTS_MASTER_KEY")
    return folder.master_key() if folder else None


@asynccontextmanager
async def postgres_of(folder: DataFolder, beside_server: bool) -> AsyncIterator[str]:
    """With `beside_server`, an operator's command shares the Postgres of a running server."""
    async with AsyncExitStack() as stack:
        try:
            stack.enter_context(folder.claimed())
            url = await stack.enter_async_context(private_postgres(folder.postgres))
        except FolderInUse:
            if not beside_server:
                raise
            url = running_url(folder.postgres)
        yield url


@asynccontextmanager
async def embedded(
    settings: Settings, folder: DataFolder, beside_server: bool = False
) -> AsyncIterator[Site]:
    async with postgres_of(folder, beside_server) as url, database.connect(url) as pool:
        yield Site(
            settings, url, pool, FileWitness(folder.checkpoints), lambda _: LocalBus(), folder
        )


@asynccontextmanager
async def cluster(settings: Settings) -> AsyncIterator[Site]:
    # Imported here because the Kafka client would slow every embedded start.
    from ian_common.bus.kafka import KafkaBus
    from ian_common.bus.topics import KafkaSettings, connected_broker
    from ian_common.checkpoints.kafka_witness import KafkaWitness

    if settings.database_url is None:
        raise CannotStart("Set IANAGENTS_DATABASE_URL to the cluster's Postgres.")
    url, kafka = settings.database_url.get_secret_value(), KafkaSettings.load()
    async with database.connect(url) as pool, connected_broker(kafka) as broker:
        make_bus = partial(KafkaBus, broker, kafka, pool)
        yield Site(settings, url, pool, KafkaWitness(broker, kafka), make_bus)


async def platform_at(site: Site) -> Platform:
    keyring = await open_keyring(site.pool, site.master_key() or await _first_master_key(site))
    settings = site.settings.model_copy(update={"database_url": SecretStr(site.database_url)})
    cache, notary = AccessCache(site.database_url), Notary(site.pool, keyring.server, site.witness)
    return Platform(settings, site.pool, keyring, site.make_bus(keyring.server), cache, notary)


async def _first_master_key(site: Site) -> Key:
    """Made only for a folder whose database has never had one."""
    if site.folder is None:
        raise CannotStart(
            "The master key is missing. Set IANAGENTS_MASTER_KEY: for a new cluster, "
            "to the output of `openssl rand -base64 32`."
        )
    if await is_keyed(site.pool):
        raise CannotStart(
            "The master key is missing, and this data cannot be read without it. Put "
            f"{site.folder.master_key_file} back from your backup, or set IANAGENTS_MASTER_KEY. "
            "Nothing has been changed."
        )
    write_master_key(site.folder.master_key_file, key := Key.generate())
    return key
