from typing import Annotated

from pydantic import Field

from ian_accounts.access import WRITE
from ian_common import clock
from ian_memory.api.call import Call
from ian_memory.api.models import Description, Input, Label, Output
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain
from ian_memory.lifecycle import rules
from ian_memory.lifecycle.changing import (
    MAX_BULK,
    ManyThoughts,
    ThoughtStatus,
    change_many,
    change_one,
)
from ian_memory.lifecycle.scope import in_each_chain
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.reading import OneThought
from ian_memory.thoughts.thought import Thought

MAX_TTL_DAYS = 36_500


@operation("POST /v1/thoughts/{uuid}/archive", WRITE, tool="ianagents_archive")
async def archive(call: Call, request: OneThought) -> ThoughtStatus:
    """Hide a thought from search and context. It can be unarchived."""
    return ThoughtStatus.of(*await change_one(call, request, rules.ArchiveThoughts()))


@operation("POST /v1/thoughts/{uuid}/unarchive", WRITE, tool="ianagents_unarchive")
async def unarchive(call: Call, request: OneThought) -> ThoughtStatus:
    """Bring back an archived or expired thought."""
    return ThoughtStatus.of(*await change_one(call, request, rules.UnarchiveThoughts()))


@operation("POST /v1/thoughts/{uuid}/unsupersede", WRITE, tool="ianagents_unsupersede")
async def unsupersede(call: Call, request: OneThought) -> ThoughtStatus:
    """Make a superseded thought current again. Its correction stays until you archive it."""
    return ThoughtStatus.of(*await change_one(call, request, rules.UnsupersedeThoughts()))


class Ttl(Input):
    days: Annotated[float, Field(gt=0, le=MAX_TTL_DAYS)] | None
    """From now, and may be a fraction. Null removes the expiry."""

    def command(self) -> rules.SetThoughtsTtl:
        return rules.SetThoughtsTtl(lifetime=round(self.days * clock.DAY) if self.days else None)


class SetTtl(Ttl, OneThought):
    pass


@operation("POST /v1/thoughts/{uuid}/ttl", WRITE, tool="ianagents_set_ttl", example={"days": 14})
async def set_ttl(call: Call, request: SetTtl) -> ThoughtStatus:
    """Have a thought archived after some days."""
    return ThoughtStatus.of(*await change_one(call, request, request.command()))


class Pin(OneThought):
    reason: Description | None = None


class Pinned(ThoughtStatus):
    pin_reason: str | None


@operation("POST /v1/thoughts/{uuid}/pin", WRITE, tool="ianagents_pin")
async def pin(call: Call, request: Pin) -> Pinned:
    """Make a thought an anchor, which every activation includes. Removes its expiry."""
    chain, result = await change_one(call, request, rules.PinThoughts(reason=request.reason))
    thought = (await chain.log.subjects(Thought, [request.uuid])).get(request.uuid)
    return Pinned.of(chain, result, pin_reason=thought and thought.pin_reason)


@operation("POST /v1/thoughts/{uuid}/unpin", WRITE, tool="ianagents_unpin")
async def unpin(call: Call, request: OneThought) -> ThoughtStatus:
    """Stop a thought being an anchor."""
    return ThoughtStatus.of(*await change_one(call, request, rules.UnpinThoughts()))


class BulkOutcome(Output):
    updated: int
    results: list[ThoughtStatus]
    not_found: list[str]


async def _in_bulk(call: Call, request: ManyThoughts, command: rules.ChangeThoughts) -> BulkOutcome:
    outcomes, not_found = await change_many(call, request, command)
    results = [ThoughtStatus.of(chain, each) for chain, changed in outcomes for each in changed]
    updated = sum(result.changed for result in results)
    return BulkOutcome(updated=updated, results=results, not_found=not_found)


@operation("POST /v1/thoughts/archive-bulk", WRITE, tool="ianagents_archive_bulk")
async def archive_bulk(call: Call, request: ManyThoughts) -> BulkOutcome:
    """Archive up to 1,000 thoughts."""
    return await _in_bulk(call, request, rules.ArchiveThoughts())


@operation("POST /v1/thoughts/unarchive-bulk", WRITE, tool="ianagents_unarchive_bulk")
async def unarchive_bulk(call: Call, request: ManyThoughts) -> BulkOutcome:
    """Unarchive up to 1,000 thoughts."""
    return await _in_bulk(call, request, rules.UnarchiveThoughts())


class SetTtls(Ttl, ManyThoughts):
    pass


@operation("POST /v1/thoughts/ttl-bulk", WRITE, tool="ianagents_ttl_bulk", example={"days": 30})
async def ttl_bulk(call: Call, request: SetTtls) -> BulkOutcome:
    """Set the expiry of up to 1,000 thoughts."""
    return await _in_bulk(call, request, request.command())


class ProcessExpired(Input):
    chain_key: Label | None = None
    """By default, every chain that this key can write to."""


class Processed(Output):
    archived: int


@operation("POST /v1/lifecycle/process-expired", WRITE, tool="ianagents_process_expired")
async def process_expired(call: Call, request: ProcessExpired) -> Processed:
    """Record the expiry of thoughts whose time has passed. Reads hide them even without this."""

    async def expire(chain: Chain) -> int:
        index, now = await call.view(chain, ThoughtIndex), clock.now()
        present, _, hidden = index.standing(now)
        rows = (present & hidden).nonzero()[0].tolist()
        due = tuple(index.uuids[row] for row in rows if not index.status(row).archived)
        archived = 0
        for first in range(0, len(due), MAX_BULK):
            command = rules.ExpireThoughts(uuids=due[first : first + MAX_BULK])
            archived += sum(result.changed for result in await call.send(chain, command))
        return archived

    return Processed(archived=sum(await in_each_chain(call, request.chain_key, expire)))
