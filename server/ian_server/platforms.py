"""Builds the platform for each mode. This is the only place where the two differ."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from pydantic import SecretStr

from ian_common import database
from ian_common.access_cache import AccessCache
from ian_common.bus.local import LocalBus
from ian_common.checkpoints.notary import Notary
from ian_common.checkpoints.witness import FileWitness
from ian_common.errors import CannotStart
from ian_common.keyring import is_keyed, open_keyring, parse_master_key
from ian_common.platform import Platform
from ian_common.sealing import Key
from ian_common.settings import Settings
from ian_common.tasks import repeating
from ian_server.data_folder import DataFolder, FolderInUse
from ian_server.private_postgres import private_postgres, running_url


@asynccontextmanager
async def embedded(
    settings: Settings, folder: DataFolder, beside_server: bool = False
) -> AsyncIterator[Platform]:
    """With `beside_server`, an operator's command shares the Postgres of a running server."""
    async with AsyncExitStack() as stack:
        try:
            stack.enter_context(folder.claimed())
            url = await stack.enter_async_context(private_postgres(folder.postgres))
        except FolderInUse:
            if not beside_server:
                raise
            url = running_url(folder.postgres)
        pool = await stack.enter_async_context(database.connect(url))
        master = _master_key(settings) or folder.master_key(await is_keyed(pool))
        keyring = await open_keyring(pool, master)
        cache = AccessCache(url)
        await stack.enter_async_context(repeating(cache.listen))
        settings = settings.model_copy(update={"database_url": SecretStr(url)})
        notary = Notary(pool, keyring.server, FileWitness(folder.checkpoints))
        yield Platform(settings, pool, keyring, LocalBus(), cache, notary)


@asynccontextmanager
async def cluster(settings: Settings) -> AsyncIterator[Platform]:
    # Imported here because the Kafka client would slow every embedded start.
    from ian_common.bus.kafka import KafkaBus
    from ian_common.bus.parcels import Parcels
    from ian_common.bus.topics import KafkaSettings, connected_broker
    from ian_common.checkpoints.kafka_witness import KafkaWitness

    kafka, master = KafkaSettings.load(), _master_key(settings)
    if master is None:
        raise CannotStart(
            "The master key is missing. Set IANAGENTS_MASTER_KEY: for a new cluster, "
            "to the output of `openssl rand -base64 32`."
        )
    if settings.database_url is None:
        raise CannotStart("Set IANAGENTS_DATABASE_URL to the cluster's Postgres.")
    url = settings.database_url.get_secret_value()
    async with database.connect(url) as pool:
        keyring, cache = await open_keyring(pool, master), AccessCache(url)
        async with connected_broker(kafka) as broker, repeating(cache.listen):
            bus = KafkaBus(broker, kafka, Parcels(pool, keyring.server))
            notary = Notary(pool, keyring.server, KafkaWitness(broker, kafka))
            yield Platform(settings, pool, keyring, bus, cache, notary)


def _master_key(settings: Settings) -> Key | None:
    if settings.master_key is None:
        return None
    return parse_master_key(settings.master_key.get_secret_value(), "IANAGENTS_MASTER_KEY")
