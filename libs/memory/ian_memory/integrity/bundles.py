"""Writes a whole chain as a bundle. docs/proofs.md describes the format."""

import json
from collections.abc import AsyncGenerator

from ian_common.checkpoints.notary import HistoryChanged, Notary
from ian_common.log.reader import PAGE, ChainLog
from ian_memory.integrity.evidence import Disclosed
from ianagents.proofs import bundles


def line(**fields: object) -> str:
    return json.dumps(fields, ensure_ascii=False) + "\n"


def header(notary: Notary, chain_key: str, **more: object) -> str:
    form = {"format": bundles.FORMAT, "version": bundles.VERSION}
    return line(**form, chain_key=chain_key, vkey=notary.vkey, **more)


async def whole_chain(notary: Notary, log: ChainLog, chain_key: str) -> AsyncGenerator[str]:
    yield header(notary, chain_key)
    position = 0
    # An erasure made meanwhile must be in the bundle too, to explain the text that it removed.
    erasures = -1
    while erasures != (erasures := (await log.head()).erasures):
        signed = await notary.sign(log)
        while position < signed.size:
            rows = await log.rows_from(position, min(PAGE // 4, signed.size - position))
            if not rows:
                raise HistoryChanged
            yield "".join(Disclosed.of(row.body(log.key)).model_dump_json() + "\n" for row in rows)
            position += len(rows)
    yield line(checkpoint=signed.note)
