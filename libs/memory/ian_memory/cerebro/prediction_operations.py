"""A prediction's probability is its confidence. Its resolution supersedes it."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Literal, TypeAlias

from msgspec.structs import replace
from pydantic import field_validator

from ian_accounts.access import READ, WRITE
from ian_memory.api.call import Call
from ian_memory.api.models import Fraction, InChain, Instant, Output, Until
from ian_memory.api.operation import operation
from ian_memory.cerebro.facts import Due, Outcome
from ian_memory.cerebro.reading import Listing, Mind, Shown, read_mind, with_text
from ian_memory.cerebro.writing import EXAMPLE, Following, Opening, follow, save
from ian_memory.thoughts.appending import Appended
from ian_memory.thoughts.reading import ForPeer

PredictionStatus: TypeAlias = Literal["open", "overdue", "resolved"]
_BANDS = 5


class Predict(Opening):
    probability: Fraction
    due_at: Until
    """The date or time by which it will be known."""

    @field_validator("due_at", mode="before")
    @classmethod
    def _not_an_age(cls, value: object) -> object:
        """Elsewhere 3d means three days ago, which is never what a forecast intends."""
        if isinstance(value, str) and value.rstrip().endswith(tuple("mhdw")):
            raise ValueError("give a date, or a time such as 2027-03-21T14:30:00Z")
        return value


@operation(
    "POST /v1/cerebro/predictions",
    WRITE,
    tool="ianagents_predict",
    example={**EXAMPLE, "probability": 0.7, "due_at": "2030-01-31"},
)
async def predict(call: Call, request: Predict) -> Appended:
    """Record a forecast, with its probability and a date."""
    draft = request.draft("Prediction", Due(request.due_at))
    return await save(call, request, replace(draft, confidence=request.probability))


class Resolve(Following):
    came_true: bool


@operation(
    "POST /v1/cerebro/predictions/{uuid}/resolve",
    WRITE,
    tool="ianagents_predict_resolve",
    example={**EXAMPLE, "came_true": True},
)
async def predict_resolve(call: Call, request: Resolve) -> Appended:
    """Settle a prediction, once. The content says what happened."""
    draft = request.draft("PredictionOutcome", Outcome(request.came_true))
    return await follow(call, request, "Prediction", draft, ends_it=True)


class Prediction(Shown):
    status: PredictionStatus
    probability: float | None
    due_at: Instant | None
    came_true: bool | None = None
    resolved_by: str | None = None


def _predictions(mind: Mind) -> Iterator[Prediction]:
    for entry, ending in mind.with_endings("Prediction"):
        due_at = entry.facts.due_at if isinstance(entry.facts, Due) else None
        prediction = Prediction(
            uuid=entry.uuid,
            status="overdue" if due_at is not None and due_at < mind.now else "open",
            probability=entry.event.confidence,
            due_at=due_at,
        )
        if ending is None:
            yield prediction
        elif isinstance(ending.facts, Outcome):
            prediction.status, prediction.resolved_by = "resolved", ending.uuid
            prediction.came_true = ending.facts.holds
            yield prediction


class ListPredictions(Listing):
    status: PredictionStatus | None = None


class Predictions(Output):
    predictions: list[Prediction]
    total: int


@operation("GET /v1/cerebro/predictions", READ, tool="ianagents_predict_list")
async def predict_list(call: Call, request: ListPredictions) -> Predictions:
    """Predictions, the newest first. Those that are overdue are waiting to be resolved."""
    chain = await call.chain(request.chain_key)
    mind = await read_mind(call, chain, request.peer_id)
    found = [each for each in _predictions(mind) if request.status in (None, each.status)]
    return Predictions(predictions=await with_text(chain, request.page(found)), total=len(found))


class Calibrate(ForPeer, InChain):
    pass


class Band(Output):
    count: int
    mean_probability: float
    came_true_rate: float


class Calibration(Output):
    resolved: int
    brier_score: float | None
    """The mean squared error: 0 is perfect, and always saying 0.5 scores 0.25."""
    bands: list[Band]
    """By fifths of probability, the lowest first, less the empty ones."""


@operation("GET /v1/cerebro/calibration", READ, tool="ianagents_predict_calibration")
async def predict_calibration(call: Call, request: Calibrate) -> Calibration:
    """The Brier score of resolved predictions, and how often each band of them came true."""
    mind = await read_mind(call, await call.chain(request.chain_key), request.peer_id)
    bands = defaultdict(list)
    for each in _predictions(mind):
        if each.probability is not None and each.came_true is not None:
            band = min(int(each.probability * _BANDS), _BANDS - 1)
            bands[band].append((each.probability, each.came_true))
    errors = [(said - was) ** 2 for pairs in bands.values() for said, was in pairs]
    return Calibration(
        resolved=len(errors),
        brier_score=round(fmean(errors), 4) if errors else None,
        bands=[
            Band(
                count=len(pairs),
                mean_probability=round(fmean(said for said, _ in pairs), 4),
                came_true_rate=round(fmean(was for _, was in pairs), 4),
            )
            for _, pairs in sorted(bands.items())
        ],
    )
