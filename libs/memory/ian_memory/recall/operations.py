from pydantic import Field

from ian_accounts.access import READ
from ian_common.errors import Invalid
from ian_memory.api.call import Call
from ian_memory.api.models import Label
from ian_memory.api.operation import operation
from ian_memory.recall.recalling import recall_thoughts, sense_of
from ian_memory.recall.results import Question, Recollection

MAX_CHAINS = 20


class Recall(Question):
    chain_key: Label | None = None
    chain_keys: list[Label] = Field([], max_length=MAX_CHAINS)
    """Several chains, in place of chain_key."""


@operation(
    "POST /v1/recall",
    READ,
    tool="ianagents_recall",
    reads_only=True,
    example={"query": "Which database did we choose?"},
)
async def recall(call: Call, request: Recall) -> Recollection:
    """Ask memory a question. Gives the current thoughts that bear on it, best first, or none."""
    keys = request.chain_keys or ([request.chain_key] if request.chain_key else [])
    if not keys:
        raise Invalid("chain_key: name a chain, or several in chain_keys.", field="chain_key")
    chains = list({chain.id: chain for chain in [await call.chain(key) for key in keys]}.values())
    sense = await sense_of(call, chains[0], request.query)
    return await recall_thoughts(call, chains, request, sense)
