"""Has every commit covered by a checkpoint within a second."""

import logging

from ian_common.checkpoints.notary import Notary
from ian_common.errors import Damaged
from ian_common.log.reader import ChainLog

logger = logging.getLogger(__name__)

GATHER_SECONDS = 0.5


class Checkpoints:
    name = "checkpoints"
    step = 2**62

    def __init__(self, notary: Notary) -> None:
        self._notary = notary

    async def consume(self, log: ChainLog, start: int, stop: int) -> None:
        try:
            await self._notary.sign(log)
        except Damaged:
            logger.error("Chain %s has been altered, and gets no checkpoint. Verify it.", log.uuid)
