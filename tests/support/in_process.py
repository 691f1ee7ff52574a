"""A platform inside the test's own process, on a real Postgres."""

from contextlib import asynccontextmanager

from ian_common import database
from ian_common.access_cache import AccessCache
from ian_common.bus.local import LocalBus
from ian_common.checkpoints.notary import Notary
from ian_common.checkpoints.witness import FileWitness
from ian_common.ids import new_uuid
from ian_common.keyring import open_keyring
from ian_common.log.reader import ChainLog
from ian_common.platform import Platform
from ian_common.sealing import Key
from ian_common.settings import Settings
from tests.support.servers import new_database


@asynccontextmanager
async def new_platform(server_url, folder):
    url = new_database(server_url)
    async with database.connect(url) as pool:
        keyring = await open_keyring(pool, Key.generate())
        notary = Notary(pool, keyring.server, FileWitness(folder / "checkpoints"))
        settings = Settings(database_url=url)
        yield Platform(settings, pool, keyring, LocalBus(), AccessCache(url), notary)


async def new_log(platform):
    uuid = new_uuid()
    chain_id = await platform.pool.fetchval(
        "INSERT INTO chains (uuid, wrapped_key) VALUES ($1, $2) RETURNING id",
        uuid,
        platform.keyring.wrap(Key.generate(), uuid),
    )
    return await ChainLog.open(platform.pool, platform.keyring, chain_id)
