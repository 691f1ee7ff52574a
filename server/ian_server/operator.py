"""How an operator's command reaches a server's data, in either mode."""

from contextlib import AbstractAsyncContextManager

from ian_common.errors import CannotStart
from ian_common.platform import Platform
from ian_common.settings import Settings
from ian_server import platforms
from ian_server.data_folder import DataFolder


def existing_platform(folder: DataFolder) -> AbstractAsyncContextManager[Platform]:
    """The cluster's if a database is set, and otherwise the folder's, running or not."""
    settings = Settings.load()
    if settings.database_url:
        return platforms.cluster(settings)
    if not folder.postgres.exists():
        raise CannotStart(f"No server has run on {folder.path}. Name its folder with --data-dir.")
    return platforms.embedded(settings, folder, beside_server=True)
