from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ian_common.platform import Platform


@asynccontextmanager
async def running(platform: Platform) -> AsyncIterator[None]:
    yield
