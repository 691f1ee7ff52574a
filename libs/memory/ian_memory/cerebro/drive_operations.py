from pydantic import Field

from ian_accounts.access import READ, WRITE
from ian_memory.api.call import Call
from ian_memory.api.models import Fraction, Idempotent, Label, Output
from ian_memory.api.operation import operation
from ian_memory.cerebro.drives import Drive, drives_in
from ian_memory.cerebro.facts import Need, Relief
from ian_memory.cerebro.reading import Listing, read_mind, with_text
from ian_memory.cerebro.rules import RetireDrive, SetDrive
from ian_memory.cerebro.writing import EXAMPLE, NOTE_IMPORTANCE, Following, Opening, follow, stored
from ian_memory.lifecycle.changing import ThoughtStatus
from ian_memory.thoughts.appending import Appended, acknowledge
from ian_memory.thoughts.reading import ForPeer, OneThought


class NewDrive(Opening):
    name: Label
    hours_to_full: float = Field(Need().hours_to_full, ge=0.01, le=100_000)
    """How long its pressure takes to rise from 0 to 1."""


@operation(
    "POST /v1/cerebro/drives",
    WRITE,
    tool="ianagents_drive_set",
    example={**EXAMPLE, "name": "connection"},
)
async def drive_set(call: Call, request: NewDrive) -> Appended:
    """Set a standing need, whose pressure grows until satisfied. The same name revises it."""
    chain = await call.chain_or_new(request.chain_key)
    drives = (await read_mind(call, chain, request.peer_id)).live("Drive") if chain.exists else []
    known = tuple(
        each.uuid
        for each in drives
        if isinstance(each.facts, Need) and each.facts.name == request.name
    )
    draft = request.draft("Drive", Need(request.name, request.hours_to_full))
    command = SetDrive(draft=draft, name=request.name, known=known)
    return stored(acknowledge(chain, await call.send(chain, command)))


class Drives(Output):
    drives: list[Drive]
    total: int


@operation("GET /v1/cerebro/drives", READ, tool="ianagents_drive_list")
async def drive_list(call: Call, request: Listing) -> Drives:
    """Standing needs with their pressure, from 0 to 1, the most pressing first."""
    chain = await call.chain(request.chain_key)
    drives = drives_in(await read_mind(call, chain, request.peer_id))
    return Drives(drives=await with_text(chain, request.page(drives)), total=len(drives))


class Satisfy(Following):
    amount: Fraction = 1.0
    """How much pressure it takes away."""


@operation(
    "POST /v1/cerebro/drives/{uuid}/satisfy", WRITE, tool="ianagents_drive_satisfy", example=EXAMPLE
)
async def drive_satisfy(call: Call, request: Satisfy) -> Appended:
    """Lower a drive's pressure. The content says what met the need."""
    draft = request.draft("DriveSatisfied", Relief(request.amount), NOTE_IMPORTANCE)
    return await follow(call, request, "Drive", draft)


class Retire(Idempotent, ForPeer, OneThought):
    pass


@operation("POST /v1/cerebro/drives/{uuid}/retire", WRITE, tool="ianagents_drive_retire")
async def drive_retire(call: Call, request: Retire) -> ThoughtStatus:
    """Archive a drive that no longer applies."""
    chain = await call.chain_of(request.uuid, request.chain_key)
    command = RetireDrive(uuid=request.uuid, peer_tag=request.peer_id)
    return ThoughtStatus.of(chain, await call.send(chain, command))
