"""Background work that lives as long as a `with` block."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from ian_common.database import OUTAGES
from ian_common.errors import Refusal

logger = logging.getLogger(__name__)

_PAUSE_AFTER_FAILURE_SECONDS = 1


@asynccontextmanager
async def repeating(step: Callable[[], Awaitable[object]], pause: float = 0) -> AsyncIterator[None]:
    """Run `step` over and over, `pause` seconds apart. A failure is logged, and it runs again."""

    async def repeat() -> None:
        while True:
            try:
                await step()
                if pause:
                    await asyncio.sleep(pause)
            except Exception as error:
                log_failure(getattr(step, "__qualname__", "background work"), error)
                await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS)

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


def log_failure(what: str, error: Exception) -> None:
    """An outage or a refusal gets one line. Anything else is a bug, and gets its traceback."""
    if isinstance(error, (*OUTAGES, Refusal)):
        logger.warning(
            "%s failed: %s", what, error.code if isinstance(error, Refusal) else repr(error)
        )
    else:
        logger.error("%s failed", what, exc_info=error)
