"""Writes a whole chain as a bundle. docs/proofs.md describes the format."""

import json
from collections.abc import AsyncGenerator

import msgspec

from ian_common.checkpoints.notary import HistoryChanged, Notary
from ian_common.log.reader import PAGE, ChainLog
from ian_memory.integrity.evidence import disclosure
from ianagents.proofs import bundles

_encoder = msgspec.json.Encoder()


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
            yield _encoder.encode_lines(disclosure(row.body(log.key)) for row in rows).decode()
            position += len(rows)
    yield line(checkpoint=signed.note)
