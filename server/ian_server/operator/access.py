"""How an operator's command reaches a server's data, in either mode."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

import ian_memory.catalogue  # noqa: F401 - defines every command and event
from ian_common.access_cache import listening_processes
from ian_common.errors import CannotStart
from ian_common.settings import Settings
from ian_server import platforms
from ian_server.data_folder import DataFolder
from ian_server.platforms import Site

T = TypeVar("T")


async def on_site(
    data_dir: Path, work: Callable[..., Awaitable[T]], *arguments: Any, new: bool = False
) -> T:
    """Run `work(site, *arguments)` on the cluster if a database is set, or else on the folder."""
    settings, folder = Settings.load(), DataFolder(data_dir)
    if settings.database_url:
        opening = platforms.cluster(settings)
    elif new or folder.postgres.exists():
        opening = platforms.embedded(settings, folder, beside_server=True)
    else:
        raise CannotStart(f"No server has run on {data_dir}. Name its folder with --data-dir.")
    async with opening as site:
        return await work(site, *arguments)


async def on_platform(data_dir: Path, work: Callable[..., Awaitable[T]], *arguments: Any) -> T:
    async def with_keys(site: Site) -> T:
        return await work(await platforms.platform_at(site), *arguments)

    return await on_site(data_dir, with_keys)


async def require_stopped(site: Site) -> None:
    """For a change that would leave a running service with keys or caches that are out of date."""
    if await listening_processes(site.pool):
        raise CannotStart("Stop the server first (in a cluster, every service). Nothing changed.")
