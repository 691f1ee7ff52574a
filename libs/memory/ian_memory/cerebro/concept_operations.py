import numpy as np

from ian_accounts.access import READ
from ian_memory.api.call import Call
from ian_memory.api.models import Output
from ian_memory.api.operation import operation
from ian_memory.cerebro.reading import Listing
from ian_memory.concepts.counting import commonest
from ian_memory.search.filters import Filters
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.vocabulary import AFFECT_PREFIX, AFFECTS


class ConceptAggregate(Output):
    concept: str
    count: int
    weight: float
    """The sum of its thoughts' importance."""
    affect: dict[str, float]
    """How much of that weight carries each of the suggested `affect:` tags, the most first."""


class ConceptAggregates(Output):
    concepts: list[ConceptAggregate]
    total: int


@operation("GET /v1/cerebro/concepts", READ, tool="ianagents_concept_aggregates")
async def concept_aggregates(call: Call, request: Listing) -> ConceptAggregates:
    """The weight and affect of each concept, the commonest first."""
    index = await call.view(await call.chain(request.chain_key), ThoughtIndex)
    mask = Filters(peer_id=request.peer_id).mask(index)
    counts, total = commonest(index, "concept", mask, request.limit, request.offset)
    feelings = {name: index.labelled("tag", [AFFECT_PREFIX + name]) for name in AFFECTS}
    concepts = []
    for concept, count in counts.items():
        rows = np.flatnonzero(mask & index.labelled("concept", [concept]))
        weights = index.importance.values[rows]
        felt = {name: round(float(weights @ has[rows]), 3) for name, has in feelings.items()}
        strongest = sorted(felt, key=lambda name: -felt[name])
        concepts.append(
            ConceptAggregate(
                concept=concept,
                count=count,
                weight=round(float(weights.sum()), 3),
                affect={name: felt[name] for name in strongest if felt[name]},
            )
        )
    return ConceptAggregates(concepts=concepts, total=total)
