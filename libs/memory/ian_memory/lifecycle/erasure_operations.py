from typing import Literal

from ian_accounts.access import ERASE
from ian_memory.api.call import Call
from ian_memory.api.operation import operation
from ian_memory.lifecycle.changing import ManyThoughts, change_many, change_one
from ian_memory.lifecycle.copies import Copies, remaining_copies
from ian_memory.lifecycle.rules import EraseThoughts
from ian_memory.thoughts.reading import OneThought


class Deleted(Copies):
    uuid: str
    chain_key: str
    deleted: Literal[True] = True


@operation("DELETE /v1/thoughts/{uuid}", ERASE, tool="ianagents_delete_thought", destructive=True)
async def delete_thought(call: Call, request: OneThought) -> Deleted:
    """Erase a thought's text for good, as when it holds a secret. Prefer supersede or archive."""
    chain, _ = await change_one(call, request, EraseThoughts())
    copies = await remaining_copies(call, [(chain, [request.uuid])])
    return Deleted(uuid=request.uuid, chain_key=chain.name, **dict(copies))


class DeletedMany(Copies):
    deleted: int
    uuids: list[str]
    not_found: list[str]


@operation("POST /v1/thoughts/delete-bulk", ERASE, tool="ianagents_delete_bulk", destructive=True)
async def delete_bulk(call: Call, request: ManyThoughts) -> DeletedMany:
    """Erase up to 1,000 thoughts for good."""
    outcomes, not_found = await change_many(call, request, EraseThoughts())
    erased = [(chain, [each.uuid for each in results]) for chain, results in outcomes]
    uuids = [uuid for _, held in erased for uuid in held]
    copies = await remaining_copies(call, erased)
    return DeletedMany(deleted=len(uuids), uuids=uuids, not_found=not_found, **dict(copies))
