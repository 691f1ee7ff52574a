"""A procedure's content is its steps, so that a signature covers them."""

import math
from typing import Annotated

from pydantic import StringConstraints

from ian_accounts.access import READ, WRITE
from ian_memory.api.call import Call
from ian_memory.api.models import Output, Query
from ian_memory.api.operation import operation
from ian_memory.cerebro.facts import Outcome, Situation
from ian_memory.cerebro.reading import Listing, Mind, Shown, read_mind, with_text
from ian_memory.cerebro.view import MAX_SITUATION_CHARACTERS, Entry, situation_terms
from ian_memory.cerebro.writing import EXAMPLE, NOTE_IMPORTANCE, Following, Opening, follow, save
from ian_memory.thoughts.appending import Appended

_SITUATION = {"situation": "The deploy failed"}


class SaveProcedure(Opening):
    situation: Annotated[
        str,
        StringConstraints(min_length=1, max_length=MAX_SITUATION_CHARACTERS, strip_whitespace=True),
    ]
    """When to use it."""


@operation(
    "POST /v1/cerebro/procedures",
    WRITE,
    tool="ianagents_procedural_save",
    example=EXAMPLE | _SITUATION,
)
async def procedural_save(call: Call, request: SaveProcedure) -> Appended:
    """Save the steps to take in a situation. The content is the steps."""
    return await save(call, request, request.draft("Procedure", Situation(request.situation)))


class ReportOutcome(Following):
    success: bool


@operation(
    "POST /v1/cerebro/procedures/{uuid}/outcome",
    WRITE,
    tool="ianagents_procedural_outcome",
    example={**EXAMPLE, "success": True},
)
async def procedural_outcome(call: Call, request: ReportOutcome) -> Appended:
    """Record whether a procedure worked. The content says how it went."""
    draft = request.draft("ProcedureOutcome", Outcome(request.success), NOTE_IMPORTANCE)
    return await follow(call, request, "Procedure", draft)


class Procedure(Shown):
    situation: str | None
    successes: int
    failures: int
    reliability: float
    """(successes + 1) / (uses + 2), so an untried one has 0.5."""


def _procedure(mind: Mind, entry: Entry) -> Procedure:
    worked = [note.facts.holds for note in mind.notes(entry) if isinstance(note.facts, Outcome)]
    return Procedure(
        uuid=entry.uuid,
        situation=entry.facts.situation if isinstance(entry.facts, Situation) else None,
        successes=sum(worked),
        failures=len(worked) - sum(worked),
        reliability=round((sum(worked) + 1) / (len(worked) + 2), 3),
    )


class Procedures(Output):
    procedures: list[Procedure]
    total: int


@operation("GET /v1/cerebro/procedures", READ, tool="ianagents_procedural_list")
async def procedural_list(call: Call, request: Listing) -> Procedures:
    """Procedures with their record, the most reliable first."""
    chain = await call.chain(request.chain_key)
    mind = await read_mind(call, chain, request.peer_id)
    found = [_procedure(mind, entry) for entry in mind.live("Procedure")]
    found.sort(key=lambda each: -each.reliability)
    return Procedures(procedures=await with_text(chain, request.page(found)), total=len(found))


class MatchProcedures(Listing):
    situation: Query


class MatchedProcedure(Procedure):
    fit: float
    """The cosine between the sets of words of the two situations."""
    score: float
    """Fit times reliability."""


class MatchedProcedures(Output):
    procedures: list[MatchedProcedure]
    total: int


@operation(
    "POST /v1/cerebro/procedures/match",
    READ,
    tool="ianagents_procedural_match",
    reads_only=True,
    example=_SITUATION,
)
async def procedural_match(call: Call, request: MatchProcedures) -> MatchedProcedures:
    """The procedures for a situation, ranked by fit and record of success."""
    chain = await call.chain(request.chain_key)
    mind = await read_mind(call, chain, request.peer_id)
    terms, found = situation_terms(request.situation), []
    for entry in mind.live("Procedure"):
        if shared := len(terms & entry.terms):
            procedure = _procedure(mind, entry)
            fit = shared / math.sqrt(len(terms) * len(entry.terms))
            score = round(fit * procedure.reliability, 3)
            found.append(MatchedProcedure(**dict(procedure), fit=round(fit, 3), score=score))
    found.sort(key=lambda each: -each.score)
    page = await with_text(chain, request.page(found))
    return MatchedProcedures(procedures=page, total=len(found))
