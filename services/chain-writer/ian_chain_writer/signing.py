"""Within a second of a commit, gives the witness its checkpoint and its retractions."""

import logging

from ian_common.checkpoints.notary import Notary
from ian_common.errors import Damaged
from ian_common.log.reader import ChainLog
from ian_memory.admin import retractions

logger = logging.getLogger(__name__)

GATHER_SECONDS = 0.5


class Checkpoints:
    name = "checkpoints"
    step = 2**62

    def __init__(self, notary: Notary) -> None:
        self._notary = notary

    async def consume(self, log: ChainLog, start: int, stop: int) -> None:
        try:
            await retractions.keep_range(self._notary, log, start, stop)
            await self._notary.sign(log)
        except Damaged:
            logger.error("Chain %s has been altered, and gets no checkpoint. Verify it.", log.uuid)
