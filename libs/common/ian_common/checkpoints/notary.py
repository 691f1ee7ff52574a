"""Signs tree heads. Each extends the last one that was witnessed, so no two can contradict."""

from dataclasses import replace
from hashlib import sha256

import msgspec

from ian_common.checkpoints.epochs import Epoch
from ian_common.checkpoints.witness import Witness
from ian_common.database import Pool
from ian_common.errors import Damaged
from ian_common.log.reader import PAGE, ChainLog
from ian_common.pacing import paced
from ian_common.sealing import Key
from ianagents.proofs import Checkpoint, Frontier, Signer

_SIGNING_LOCKS = 0x51674E


class TreeHead(msgspec.Struct, frozen=True):
    """A signed checkpoint, and what is needed to extend it."""

    epoch: int
    size: int = 0
    frontier: tuple[bytes, ...] = ()
    last_leaf: bytes = b""
    note: str = ""

    @property
    def root(self) -> bytes:
        return Frontier(self.size, self.frontier).root()


class HistoryChanged(Damaged):
    def __init__(self) -> None:
        super().__init__(
            "This chain no longer extends its last checkpoint, so no new one will be signed. "
            "GET /v1/integrity/verify shows why.",
            code="history_changed",
        )


class Notary:
    def __init__(self, pool: Pool, server_key: Key, witness: Witness) -> None:
        self._pool = pool
        self._key = Key(server_key.derive("witness"))
        self._witness = witness
        server = sha256(server_key.derive("name")).hexdigest()[:16]
        # A restore can leave two servers' deposits with one witness, even of the same chain.
        self._prefix = f"{server}-"
        self._signer = Signer(f"ianagents/{server}", server_key.derive("checkpoints"))
        self.vkey = self._signer.vkey

    async def deposit(self, name: str, data: bytes) -> None:
        await self._witness.keep(self._prefix + name, self._key.seal(data, name.encode()))

    async def deposited(self, name: str) -> bytes | None:
        sealed = await self._witness.latest(self._prefix + name)
        return None if sealed is None else self._key.open(sealed, name.encode())

    async def deposits(self) -> set[str]:
        names, prefix = await self._witness.names(), self._prefix
        return {name.removeprefix(prefix) for name in names if name.startswith(prefix)}

    async def witnessed(self, chain_uuid: str) -> TreeHead | None:
        data = await self.deposited(chain_uuid)
        return None if data is None else msgspec.msgpack.decode(data, type=TreeHead)

    async def last_size(self, chain_uuid: str) -> int | None:
        """For a restore. A checkpoint that cannot be read is let go, or none could follow it."""
        try:
            head = await self.witnessed(chain_uuid)
        except Damaged:
            await self.deposit(chain_uuid, msgspec.msgpack.encode(TreeHead(epoch=0)))
            return None
        return head.size if head and head.note else None

    async def sign(self, log: ChainLog) -> TreeHead:
        """A checkpoint of everything committed so far. It is witnessed before anyone sees it."""
        async with self._pool.acquire() as db, db.transaction():
            lock = (_SIGNING_LOCKS, log.chain_id % 2**31)
            await db.execute("SELECT pg_advisory_xact_lock($1, $2)", *lock)
            log = replace(log, db=db)
            head = await self.witnessed(log.uuid)
            size, epoch = (await log.head()).size, (await log.record(Epoch)).number
            if head is None or head.epoch < epoch:
                head = TreeHead(epoch)
            if head.epoch > epoch or not await _still_ends_with(log, head):
                raise HistoryChanged
            if head.size < size or not head.note:
                head = await self._extend(log, head, size)
                await self.deposit(log.uuid, msgspec.msgpack.encode(head))
            return head

    async def _extend(self, log: ChainLog, head: TreeHead, size: int) -> TreeHead:
        frontier, leaf = Frontier(head.size, head.frontier), head.last_leaf
        while frontier.size < size:
            rows = await log.rows_from(frontier.size, min(PAGE, size - frontier.size))
            if not rows:
                raise HistoryChanged
            async for row in paced(rows):
                if (row.position, row.prev_leaf) != (frontier.size, leaf):
                    raise HistoryChanged
                row.body(log.key)  # Or whoever can write to the database could get a leaf signed.
                frontier.append(leaf := row.leaf)
        origin = f"{self._signer.name}/{log.uuid}/{head.epoch}"
        note = self._signer.sign(Checkpoint(origin, size, frontier.root()))
        return TreeHead(head.epoch, size, tuple(frontier.hashes), leaf, note)


async def _still_ends_with(log: ChainLog, head: TreeHead) -> bool:
    if not head.size:
        return True
    return [row.leaf for row in await log.rows_at([head.size - 1])] == [head.last_leaf]
