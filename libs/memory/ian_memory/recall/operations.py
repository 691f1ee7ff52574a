from pydantic import Field

from ian_accounts.access import READ
from ian_common.errors import Invalid
from ian_memory.api.call import Call
from ian_memory.api.models import Label
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain
from ian_memory.project.bearing import RelevantEntry, bearing_on
from ian_memory.project.rules import ProjectTip
from ian_memory.project.showing import EventSummary
from ian_memory.recall.budget import Budget
from ian_memory.recall.recalling import recall_thoughts
from ian_memory.recall.results import Question, Recollection
from ian_memory.recall.sensing import start_sensing
from ian_memory.search.meaning import Probe

MAX_CHAINS = 20
_MAX_ENTRIES = 5


class Recall(Question):
    chain_key: Label | None = None
    chain_keys: list[Label] = Field([], max_length=MAX_CHAINS)
    """Several chains, in place of chain_key."""


class RecalledEntry(RelevantEntry):
    chain_key: str


class RecalledEvent(EventSummary):
    chain_key: str


class Answer(Recollection):
    entries: list[RecalledEntry]
    events: list[RecalledEvent]
    """With the entries, what project memory has on the question."""


@operation(
    "POST /v1/recall",
    READ,
    tool="ianagents_recall",
    reads_only=True,
    example={"query": "Which database did we choose?"},
)
async def recall(call: Call, request: Recall) -> Answer:
    """Ask memory a question. Gives the current thoughts that bear on it, best first, or none."""
    keys = request.chain_keys or ([request.chain_key] if request.chain_key else [])
    if not keys:
        raise Invalid("chain_key: name a chain, or several in chain_keys.", field="chain_key")
    chains = list({chain.id: chain for chain in [await call.chain(key) for key in keys]}.values())
    sensing = start_sensing(call, chains[0], request.query)
    projects = [chain for chain in chains if (await chain.log.record(ProjectTip)).generation]
    found = await recall_thoughts(call, chains, request, sensing)
    half = Budget(request.max_tokens and request.max_tokens // 2)
    entries, events = await _project_memory(call, projects, request, (await sensing).probe, half)
    rest = Budget(request.max_tokens and request.max_tokens - half.spent)
    return Answer(
        thoughts=[thought for thought in found.thoughts if rest.takes(thought.content)],
        entries=entries,
        events=events,
        omitted=found.omitted + half.omitted + rest.omitted,
        notice=found.notice,
    )


async def _project_memory(
    call: Call, chains: list[Chain], question: Question, probe: Probe | None, budget: Budget
) -> tuple[list[RecalledEntry], list[RecalledEvent]]:
    entries: list[RecalledEntry] = []
    events: list[RecalledEvent] = []
    limit = min(question.limit, _MAX_ENTRIES)
    for chain in chains:
        found = await bearing_on(
            call, chain, question.query, probe, question.peer_id, question.as_of, limit
        )
        entries += [RecalledEntry(**vars(each), chain_key=chain.name) for each in found.entries]
        events += [RecalledEvent(**vars(each), chain_key=chain.name) for each in found.events]
    return (
        [each for each in entries if budget.takes(each.model_dump_json())],
        [each for each in events if budget.takes(each.model_dump_json())],
    )
