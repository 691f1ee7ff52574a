"""Notices that the data folder's disk is nearly full, before Postgres stops for lack of room."""

import logging
import shutil
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from ian_common.errors import Unavailable
from ian_common.tasks import repeating

logger = logging.getLogger(__name__)

# Four of Postgres's log segments: room to finish what is in hand, and to keep serving reads.
RESERVE_BYTES = 64 * 2**20
_CHECK_SECONDS = 0.5

is_full = False


class DiskFull(Unavailable):
    code = "disk_full"

    def __init__(self) -> None:
        super().__init__(
            "The server's disk is full. Writes resume once there is room.",
            retry_after=30,
        )


def watching(folder: Path) -> AbstractAsyncContextManager[None]:
    """Keeps `is_full` up to date."""

    async def check() -> None:
        global is_full
        was_full, is_full = is_full, shutil.disk_usage(folder).free < RESERVE_BYTES
        if is_full and not was_full:
            logger.error("The disk of %s is full. Writes are refused until there is room.", folder)
        elif was_full and not is_full:
            logger.info("The disk has room again.")

    return repeating(check, _CHECK_SECONDS)
