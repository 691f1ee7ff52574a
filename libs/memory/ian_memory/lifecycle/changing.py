"""Takes a change to the thoughts that a request names, wherever they are."""

from collections import defaultdict
from typing import Self

from msgspec.structs import replace
from pydantic import Field

from ian_common import clock
from ian_common.errors import NoSuchUuid
from ian_memory.api.call import Call
from ian_memory.api.models import Input, Instant, Label, Output, Uuid
from ian_memory.chains.directory import Chain
from ian_memory.lifecycle.rules import Changed, ChangeThoughts
from ian_memory.thoughts.reading import OneThought

MAX_BULK = 1000


class ManyThoughts(Input):
    uuids: list[Uuid] = Field(min_length=1, max_length=MAX_BULK)
    chain_key: Label | None = None


class ThoughtStatus(Output):
    uuid: str
    chain_key: str
    changed: bool
    """False if it was so already."""
    archived: bool
    pinned: bool
    expires_at: Instant | None
    superseded_by: str | None

    @classmethod
    def of(cls, chain: Chain, result: Changed, **more: object) -> Self:
        status = result.status
        return cls(
            uuid=result.uuid,
            chain_key=chain.name,
            changed=result.changed,
            archived=status.is_archived(clock.now()),
            pinned=status.pinned,
            expires_at=status.expires_at,
            superseded_by=status.superseded_by,
            **more,
        )


async def change_one(
    call: Call, request: OneThought, command: ChangeThoughts
) -> tuple[Chain, Changed]:
    chain = await call.chain_of(request.uuid, request.chain_key)
    results = await call.send(chain, replace(command, uuids=(request.uuid,)))
    if not results:
        raise NoSuchUuid(request.uuid)
    return chain, results[0]


async def change_many(
    call: Call, request: ManyThoughts, command: ChangeThoughts
) -> tuple[list[tuple[Chain, list[Changed]]], list[str]]:
    """What became of the thoughts in each chain, and the UUIDs that were not found.

    Nothing is changed unless every chain allows it. It is a refusal if no thought is found.
    """
    asked = tuple(dict.fromkeys(request.uuids))
    outcomes = [
        (chain, await call.send(chain, replace(command, uuids=uuids)))
        for chain, uuids in await _by_chain(call, asked, request.chain_key)
    ]
    found = {result.uuid for _, results in outcomes for result in results}
    if not found:
        raise NoSuchUuid(asked[0])
    return outcomes, [uuid for uuid in asked if uuid not in found]


async def _by_chain(
    call: Call, uuids: tuple[str, ...], chain_key: str | None
) -> list[tuple[Chain, tuple[str, ...]]]:
    if chain_key is not None:
        return [(await call.chain(chain_key), uuids)]
    holding = await call.runtime.directory.holding(call.caller, uuids)
    grouped = defaultdict(list)
    for uuid in filter(holding.__contains__, uuids):
        grouped[holding[uuid].id].append(uuid)
    return [(call.authorise(holding[held[0]]), tuple(held)) for held in grouped.values()]
