import asyncio
from typing import ClassVar

from ian_accounts.access import CREATE_CHAINS, READ
from ian_common.errors import Conflict
from ian_memory.agents.rules import Agent
from ian_memory.api.call import Call
from ian_memory.api.models import Description, Label, Output
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain
from ian_memory.chains.events import ChainConfigured
from ian_memory.chains.key_operations import issue_chain_key
from ian_memory.chains.rules import CreateChain
from ian_memory.fork.copying import Copier
from ian_memory.fork.rules import CopyAgents, CopyThoughts
from ian_memory.search.filters import Filters
from ian_memory.search.view import ThoughtIndex
from ian_memory.thoughts.thought import TagRenames, Thought

# Small enough that the writer's other chains hardly wait, even for the longest thoughts.
_PAGE = 100


class Fork(Filters):
    source_chain_key: Label
    target_chain_key: Label
    """A name that no chain has yet."""
    display_name: Label | None = None
    description: Description | None = None


class Forked(Output):
    creates: ClassVar[bool] = True

    source_chain_key: str
    target_chain_key: str
    thoughts_copied: int
    api_key: str
    """Reaches the new chain alone. Shown once."""


@operation(
    "POST /v1/chains/fork",
    CREATE_CHAINS,
    tool="ianagents_fork_chain",
    example={"target_chain_key": "new-project"},
)
async def fork_chain(call: Call, request: Fork) -> Forked:
    """Start a new chain with copies of the thoughts that pass the filters."""
    source = await call.chain(request.source_chain_key, READ)
    settings = ChainConfigured(
        display_name=request.display_name,
        description=request.description,
        dedup=source.settings.dedup,
    )
    directory = call.runtime.directory
    async with directory.hidden(call.caller, request.target_chain_key, source) as target:
        await call.send(target, CreateChain(settings=settings))
        copied = await _copy(call, request, source, target)
    return Forked(
        source_chain_key=source.name,
        target_chain_key=target.name,
        thoughts_copied=copied,
        api_key=await issue_chain_key(call, target),
    )


async def _copy(call: Call, filters: Filters, source: Chain, target: Chain) -> int:
    log = source.log
    erasures = (await log.head()).erasures
    index = await call.view(source, ThoughtIndex)
    chosen = [index.uuids[row] for row in filters.mask(index).nonzero()[0].tolist()]
    copier = Copier(target.uuid, chosen, await log.record(TagRenames))

    async def copies_from(first: int) -> CopyThoughts:
        # They come in the order of the log.
        return copier.command((await log.subjects(Thought, chosen[first : first + _PAGE])).values())

    page = await copies_from(0)
    for first in range(0, len(chosen), _PAGE):
        # The next page is read while this one is committed.
        _, page = await asyncio.gather(call.send(target, page), copies_from(first + _PAGE))
    agents = sorted((await log.records_of(Agent)).items())
    for first in range(0, len(agents), _PAGE):
        await call.send(target, CopyAgents(agents=dict(agents[first : first + _PAGE])))
    # Whoever erased could not be told of a copy in a chain that is still hidden.
    if (await log.head()).erasures != erasures:
        raise Conflict(
            "A thought was erased from the source during the fork, so it was undone. Try again.",
            code="source_changed",
        )
    return len(chosen)
