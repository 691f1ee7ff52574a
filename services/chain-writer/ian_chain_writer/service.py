"""Starts the writer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import ian_memory.catalogue  # noqa: F401 - defines every command and event
from ian_chain_writer import admin_relay, receipts, signing
from ian_chain_writer.writer import Writer
from ian_common.bus.sender import open_sender
from ian_common.consumer import consuming
from ian_common.log.reader import FORGET_SECONDS
from ian_common.platform import Platform
from ian_common.tasks import repeating


@asynccontextmanager
async def running(platform: Platform) -> AsyncIterator[None]:
    writer = Writer(platform.pool, platform.keyring)
    async with (
        platform.bus.serving(writer.write),
        consuming(platform, signing.Checkpoints(platform.notary), signing.GATHER_SECONDS),
        repeating(partial(receipts.clear_old, platform.pool), pause=3600),
        repeating(writer.forget_deleted, FORGET_SECONDS),
        open_sender(platform.bus, platform.settings) as sender,
        repeating(partial(admin_relay.relay, platform, sender), admin_relay.PAUSE_SECONDS),
    ):
        yield
