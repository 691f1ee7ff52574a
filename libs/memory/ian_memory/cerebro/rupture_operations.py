"""A rupture's severity is its importance. Its repair supersedes it."""

from typing import Literal, TypeAlias

from ian_accounts.access import READ, WRITE
from ian_memory.api.call import Call
from ian_memory.api.models import Fraction, Instant, Output
from ian_memory.api.operation import operation
from ian_memory.cerebro.reading import Listing, Shown, read_mind, with_text
from ian_memory.cerebro.writing import EXAMPLE, Following, Opening, follow, save
from ian_memory.thoughts.appending import Appended
from ian_memory.thoughts.vocabulary import PeerTag

RuptureStatus: TypeAlias = Literal["open", "repaired"]


class OpenRupture(Opening):
    peer_id: PeerTag
    """Whose trust it concerns."""
    severity: Fraction = 0.5


@operation(
    "POST /v1/cerebro/ruptures",
    WRITE,
    tool="ianagents_rupture_open",
    example={**EXAMPLE, "peer_id": "telegram:ana"},
)
async def rupture_open(call: Call, request: OpenRupture) -> Appended:
    """Record a breach of trust with a peer. It stays open until repaired."""
    return await save(call, request, request.draft("Rupture", None, request.severity))


@operation(
    "POST /v1/cerebro/ruptures/{uuid}/repair",
    WRITE,
    tool="ianagents_rupture_repair",
    example=EXAMPLE,
)
async def rupture_repair(call: Call, request: Following) -> Appended:
    """Close a rupture, once. The content says how it was mended."""
    return await follow(call, request, "Rupture", request.draft("Repair", None), ends_it=True)


class ListRuptures(Listing):
    status: RuptureStatus | None = None


class Rupture(Shown):
    status: RuptureStatus
    severity: float
    opened_at: Instant
    repaired_at: Instant | None
    repaired_by: str | None


class Ruptures(Output):
    ruptures: list[Rupture]
    total: int


@operation("GET /v1/cerebro/ruptures", READ, tool="ianagents_rupture_list")
async def rupture_list(call: Call, request: ListRuptures) -> Ruptures:
    """Ruptures: the open ones first, and then by severity."""
    chain = await call.chain(request.chain_key)
    mind = await read_mind(call, chain, request.peer_id)
    ruptures = (
        Rupture(
            uuid=entry.uuid,
            status="repaired" if repair else "open",
            severity=entry.event.importance,
            opened_at=entry.began_at,
            repaired_at=repair.began_at if repair else None,
            repaired_by=repair.uuid if repair else None,
        )
        for entry, repair in mind.with_endings("Rupture")
        if repair is None or repair.event.thought_type == "Repair"
    )
    found = [each for each in ruptures if request.status in (None, each.status)]
    found.sort(key=lambda each: (each.status != "open", -each.severity))
    return Ruptures(ruptures=await with_text(chain, request.page(found)), total=len(found))
