"""Runs every check that applies. One that fails stops only those that depend on it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack
from pathlib import Path

from asyncpg import PostgresError

from ian_common import database
from ian_common.errors import CannotStart
from ian_common.settings import Settings
from ian_server import platforms
from ian_server.data_folder import DataFolder
from ian_server.doctor import configuration, outside, storage
from ian_server.doctor.findings import Finding

_CHECK_SECONDS = 60

Findings = AsyncIterator[tuple[str, Finding]]


async def examine(data_dir: Path) -> Findings:
    """The cluster if a database is set, or else the folder."""
    settings = Settings.load()
    folder = None if settings.database_url else DataFolder(data_dir)
    async for found in _run("settings", configuration.check_settings(is_cluster=not folder)):
        yield found
    try:
        async for found in _examine_storage(settings, folder):
            yield found
    except (CannotStart, OSError, PostgresError) as error:
        yield "data", Finding("failed", str(error))

    checks = {"qdrant": outside.check_qdrant(), "embedding": outside.check_embedding()}
    if not folder:
        checks["kafka"] = outside.check_kafka()
    if settings.redis_url:
        checks["redis"] = outside.check_redis(settings.redis_url.get_secret_value())
    for subject, check in checks.items():
        async for found in _run(subject, check):
            yield found


async def _examine_storage(settings: Settings, folder: DataFolder | None) -> Findings:
    async with AsyncExitStack() as stack:
        if folder is None:
            assert settings.database_url is not None
            url = settings.database_url.get_secret_value()
        elif folder.postgres.exists():
            yield "disk", await storage.check_disk(folder)
            url = await stack.enter_async_context(platforms.postgres_of(folder, beside_server=True))
        else:
            raise CannotStart(
                f"No server has run on {folder.path}. Name its folder with --data-dir."
            )
        pool = await stack.enter_async_context(database.connect(url, migrating=False))
        yield "postgres", (postgres := await storage.check_postgres(pool))
        if postgres.verdict == "ok":
            key = platforms.master_key(settings, folder)
            async for found in _run("master key", storage.check_master_key(pool, key)):
                yield found
            yield "workers", await storage.check_workers(pool)


async def _run(subject: str, check: Awaitable[Finding | None]) -> Findings:
    try:
        finding = await asyncio.wait_for(check, _CHECK_SECONDS)
    except TimeoutError:
        finding = Finding("failed", f"There was no answer in {_CHECK_SECONDS} seconds.")
    except Exception as error:
        finding = Finding("failed", str(error) or repr(error))
    if finding:
        yield subject, finding
