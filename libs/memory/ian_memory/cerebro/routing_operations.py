from statistics import fmean
from typing import Annotated

from msgspec.structs import asdict
from pydantic import Field

from ian_accounts.access import READ, WRITE
from ian_memory.api.call import Call
from ian_memory.api.models import Content, Input, Labels, Output, Query
from ian_memory.api.operation import operation
from ian_memory.cerebro.facts import Verdict
from ian_memory.cerebro.reading import Listing, Shown, read_mind, with_text
from ian_memory.cerebro.router import LAYERS, STATES, LayerName, StateName, choose
from ian_memory.cerebro.writing import EXAMPLE, NOTE_IMPORTANCE, Opening, save
from ian_memory.thoughts.appending import Appended


class Route(Input):
    text: Query
    tags: Labels = []
    """Any affect: tags weigh on the state."""


class Routed(Output):
    layer: str
    thought_types: tuple[str, ...]
    """What to save it as, in that layer."""
    layer_cues: list[str]
    state: str
    manner: str
    """How to answer, in that state."""
    state_cues: list[str]
    """What decided it. With no cue, the choice is only a default."""


@operation(
    "POST /v1/cerebro/route",
    READ,
    tool="ianagents_route",
    reads_only=True,
    example={"text": "I got the job!"},
)
async def route(call: Call, request: Route) -> Routed:
    """Suggest a text's memory layer and the state to answer it in. English and Spanish."""
    layer, state = choose(LAYERS, request.text), choose(STATES, request.text, request.tags)
    return Routed(
        layer=layer.name,
        thought_types=LAYERS[layer.name].thought_types,
        layer_cues=layer.cues,
        state=state.name,
        manner=STATES[state.name].manner,
        state_cues=state.cues,
    )


class GiveVerdict(Opening):
    content: Annotated[Content, Field(max_length=16 * 1024)]
    """The text that was routed."""
    layer: LayerName | None = None
    """The right one, if the router was wrong."""
    state: StateName | None = None
    """The right one, if the router was wrong."""


@operation("POST /v1/cerebro/verdicts", WRITE, tool="ianagents_routing_verdict", example=EXAMPLE)
async def routing_verdict(call: Call, request: GiveVerdict) -> Appended:
    """Record whether the router was right about a text."""
    layer = choose(LAYERS, request.content).name
    state = choose(STATES, request.content, request.tags).name
    verdict = Verdict(layer, state, request.layer or layer, request.state or state)
    return await save(call, request, request.draft("RoutingVerdict", verdict, NOTE_IMPORTANCE))


class RoutingVerdict(Shown):
    routed_layer: str
    routed_state: str
    layer: str
    state: str


class RoutingVerdicts(Output):
    verdicts: list[RoutingVerdict]
    total: int
    layer_accuracy: float | None
    state_accuracy: float | None
    """Over every verdict, on this page or not."""


@operation("GET /v1/cerebro/verdicts", READ, tool="ianagents_routing_verdicts")
async def routing_verdicts(call: Call, request: Listing) -> RoutingVerdicts:
    """Verdicts on the router, the newest first, and how often it was right."""
    chain = await call.chain(request.chain_key)
    verdicts = [
        RoutingVerdict(uuid=entry.uuid, **asdict(entry.facts))
        for entry in (await read_mind(call, chain, request.peer_id)).live("RoutingVerdict")
        if isinstance(entry.facts, Verdict)
    ]
    return RoutingVerdicts(
        verdicts=await with_text(chain, request.page(verdicts)),
        total=len(verdicts),
        layer_accuracy=_share([each.layer == each.routed_layer for each in verdicts]),
        state_accuracy=_share([each.state == each.routed_state for each in verdicts]),
    )


def _share(right: list[bool]) -> float | None:
    return round(fmean(right), 3) if right else None
