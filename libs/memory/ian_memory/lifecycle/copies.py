"""Finds where the text of an erased thought may live on. Erasing leaves those to the caller."""

from collections.abc import AsyncIterator, Iterable
from typing import Literal, NamedTuple, TypeAlias

from ian_common.errors import Damaged
from ian_common.log.reader import ChainLog
from ian_memory.api.call import Call
from ian_memory.api.models import Output
from ian_memory.chains.directory import Chain, qualified_name
from ian_memory.fork.identity import copy_uuid, origin_of
from ian_memory.lifecycle.kinship import Kinship, sources_of
from ian_memory.thoughts.events import ThoughtAppended
from ian_memory.thoughts.thought import ErasedThought, Thought

Kind: TypeAlias = Literal["fork", "original", "same_content", "derived"]

MAX_LISTED = 1000


class Copy(Output):
    uuid: str
    chain_key: str
    kind: Kind
    copy_of: str


class Copies(Output):
    remaining_copies: list[Copy]
    """Thoughts that hold the same text or were made from it. Delete these too if it must go."""
    unlisted_copies: int
    """How many more there are, beyond this key's reach or the first 1,000."""


class _Found(NamedTuple):
    chain: Chain
    uuid: str
    kind: Kind
    copy_of: str


async def remaining_copies(call: Call, erased: Iterable[tuple[Chain, list[str]]]) -> Copies:
    found: list[_Found] = []
    for chain, uuids in erased:
        skeletons = await chain.log.subjects(ErasedThought, uuids)
        if events := [each.event for each in skeletons.values()]:
            found += [each async for each in _across_forks(call, chain, events)]
            found += [each async for each in _within(call, chain, events)]
    caller = call.caller
    listed = [
        Copy(uuid=uuid, chain_key=qualified_name(caller, chain), kind=kind, copy_of=copy_of)
        for chain, uuid, kind, copy_of in found
        if caller.reaches(chain.workspace_id, chain.id)
    ][:MAX_LISTED]
    return Copies(remaining_copies=listed, unlisted_copies=len(found) - len(listed))


async def _across_forks(
    call: Call, chain: Chain, erased: list[ThoughtAppended]
) -> AsyncIterator[_Found]:
    directory = call.runtime.directory
    origins = {origin_of(event): event.subject for event in erased}
    # An imported fork has no parent on record, so its originals are found by their UUIDs.
    holders = await directory.holding(call.caller, list(origins))
    sources = [chain, await directory.root_of(chain), *holders.values()]
    family = {source.id: source for source in sources}
    for source in list(family.values()):
        family |= {fork.id: fork for fork in await directory.forks_of(source)}
    for member in family.values():
        copies = {copy_uuid(member.uuid, origin): uuid for origin, uuid in origins.items()}
        wanted = origins | copies
        for uuid in await _held(member.log, list(wanted)):
            yield _Found(member, uuid, "fork" if uuid in copies else "original", wanted[uuid])


async def _held(log: ChainLog, uuids: list[str]) -> Iterable[str]:
    """Those that are not erased. Where that cannot be read, all that the chain ever had."""
    try:
        return await log.subjects(Thought, uuids)
    except Damaged:
        query = "SELECT DISTINCT subject FROM events WHERE subject = ANY($2) AND chain_id + 0 = $1"
        return [uuid for (uuid,) in await log.db.fetch(query, log.chain_id, uuids)]


async def _within(call: Call, chain: Chain, erased: list[ThoughtAppended]) -> AsyncIterator[_Found]:
    by_hash = {event.content_hash: event.subject for event in erased}
    uuids = {event.subject for event in erased}
    kinship = await call.view(chain, Kinship)
    for event in await chain.log.events_at(kinship.positions_akin_to(erased)):
        if not isinstance(event, ThoughtAppended) or event.payload is None:
            continue
        if twin := by_hash.get(event.content_hash):
            yield _Found(chain, event.subject, "same_content", twin)
        elif source := next(filter(uuids.__contains__, sources_of(event)), None):
            yield _Found(chain, event.subject, "derived", source)
