"""Group commit: decides a batch of commands, and commits all their events in one transaction."""

import asyncio
import logging
import time
from collections import OrderedDict, defaultdict

import asyncpg

from ian_chain_writer import receipts
from ian_chain_writer.changes import Changes
from ian_chain_writer.offsets import Offsets
from ian_chain_writer.open_chain import OpenChain
from ian_chain_writer.receipts import Receipt
from ian_common import clock, metrics, request_ids
from ian_common.bus.port import Delivery, Outcome, Refused, Request
from ian_common.database import OUTAGES, Pool
from ian_common.errors import OutcomeUnknown, Refusal
from ian_common.keyring import Keyring
from ian_common.log.commands import command_decoder
from ian_common.log.reader import ChainLog, deleted_among
from ian_common.tasks import log_failure

logger = logging.getLogger(__name__)

_MAX_OPEN_CHAINS = 512
_OUTAGE_PAUSE_SECONDS = 0.25
_STALE = (asyncpg.TransactionRollbackError, asyncpg.UniqueViolationError)


class Writer:
    def __init__(self, pool: Pool, keyring: Keyring) -> None:
        self._pool = pool
        self._keyring = keyring
        self._chains: OrderedDict[int, OpenChain] = OrderedDict()
        self._offsets: Offsets | None = None

    async def write(self, batch: list[Delivery]) -> list[Outcome | None]:
        """An outcome is given only once it is durable, whether it is a result or a refusal.

        Tries until the last deadline. A failed commit may have gone through all the same, so each
        retry starts from what the database holds.
        """
        retrying = False
        while True:
            try:
                return await self._attempt(batch, retrying)
            except BaseException as error:
                self._chains.clear()
                self._offsets = None
                if not isinstance(error, Exception):
                    raise
                metrics.FAILED_COMMITS.labels(
                    "overtaken" if isinstance(error, _STALE) else "error"
                ).inc()
                if isinstance(error, asyncpg.DiskFullError):
                    # Not a refusal: that could not be recorded, and the bus may deliver again.
                    log_failure("A commit", error)
                    return [Refused.of(OutcomeUnknown("The database's disk is full."))] * len(batch)
                if not isinstance(error, _STALE) or retrying:
                    log_failure("A commit", error)
                    await asyncio.sleep(_OUTAGE_PAUSE_SECONDS)
                if all(delivery.request.deadline < clock.now() for delivery in batch):
                    return [None] * len(batch)
                retrying = True

    async def forget_deleted(self) -> None:
        for chain_id in await deleted_among(self._pool, self._chains):
            self._chains.pop(chain_id, None)

    async def _attempt(self, batch: list[Delivery], retrying: bool) -> list[Outcome | None]:
        started = time.perf_counter()
        offsets = self._offsets = self._offsets or await Offsets.load(self._pool)
        by_chain = defaultdict(list)
        for index, delivery in enumerate(batch):
            by_chain[delivery.request.chain_id].append(index)

        changes = Changes()
        outcomes: dict[int, Outcome | None] = {}
        # In order of id, so that two writers lock chains in the same order.
        for chain_id, indexes in sorted(by_chain.items()):
            deliveries = [batch[index] for index in indexes]
            decided = await self._decide(chain_id, deliveries, offsets, retrying, changes)
            outcomes.update(zip(indexes, decided, strict=True))

        changes.offsets = offsets.advance(batch)
        await changes.commit(self._pool)
        metrics.BATCH_SECONDS.observe(time.perf_counter() - started)
        metrics.BATCH_COMMANDS.observe(len(batch))
        if logger.isEnabledFor(logging.DEBUG):
            for index, (request, _) in enumerate(batch):
                _log_outcome(request, outcomes[index])
        while len(self._chains) > _MAX_OPEN_CHAINS:
            self._chains.popitem(last=False)
        return [outcomes[index] for index in range(len(batch))]

    async def _decide(
        self,
        chain_id: int,
        deliveries: list[Delivery],
        offsets: Offsets,
        retrying: bool,
        changes: Changes,
    ) -> list[Outcome | None]:
        repeated = [offsets.already_answered(delivery) for delivery in deliveries]
        maybe_done = [
            key
            for (request, _), is_repeat in zip(deliveries, repeated, strict=True)
            if retrying or is_repeat or not request.key_is_new
            for key in (request.idempotency_key, receipts.refusal_key(request))
        ]
        try:
            chain = await self._open(chain_id)
            done = await receipts.find(chain.log, maybe_done)
        except Exception as error:
            refused = _refuse(error)
            # Without its receipts, a failure must not be passed off as "nothing was saved".
            return [None if maybe_done and not isinstance(error, Refusal) else refused] * len(
                deliveries
            )

        def note(key: str, receipt: Receipt) -> None:
            done[key] = receipt
            changes.receipts.append(receipts.seal(chain.log, key, receipt))

        outcomes: list[Outcome | None] = []
        now = clock.now()
        for (request, place), is_repeat in zip(deliveries, repeated, strict=True):
            if receipt := done.get(request.idempotency_key):
                outcomes.append(receipt.answer(request))
            elif is_repeat or request.deadline < now or receipts.refusal_key(request) in done:
                outcomes.append(None)
            else:
                outcomes.append(outcome := await _execute(chain, request))
                if isinstance(outcome, bytes):
                    note(request.idempotency_key, Receipt(request.fingerprint, outcome))
                elif place is not None:
                    note(receipts.refusal_key(request), Receipt(request.fingerprint, b""))
        chain.hand_over(changes)
        return outcomes

    async def _open(self, chain_id: int) -> OpenChain:
        if chain_id not in self._chains:
            log = await ChainLog.open(self._pool, self._keyring, chain_id)
            self._chains[chain_id] = await OpenChain.load(log)
        self._chains.move_to_end(chain_id)
        return self._chains[chain_id]


async def _execute(chain: OpenChain, request: Request) -> Outcome:
    try:
        command = command_decoder(request.command_name).decode(request.command)
        return await chain.execute(command, request.actor)
    except Exception as error:
        with request_ids.on_behalf_of(request.request_id):
            return _refuse(error)


def _log_outcome(request: Request, outcome: Outcome | None) -> None:
    result = outcome.code if isinstance(outcome, Refused) else "committed" if outcome else "dropped"
    with request_ids.on_behalf_of(request.request_id):
        logger.debug("%s on chain %d: %s", request.command_name, request.chain_id, result)


def _refuse(error: Exception) -> Refused:
    """Only an outage fails a batch. Any other failure is the answer to its own command."""
    if isinstance(error, OUTAGES):
        raise error
    if isinstance(error, Refusal):
        return Refused.of(error)
    log_failure("A command", error)
    return Refused.of(Refusal("The writer failed on this request. Nothing was saved."))
