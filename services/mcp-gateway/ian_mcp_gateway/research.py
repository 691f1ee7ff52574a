"""Recall and get_thought, under the names and in the shapes that ChatGPT's research modes need."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ian_common import clock
from ian_common.errors import Invalid
from ian_memory.api.call import Origin
from ian_memory.api.models import Input, Output, Uuid
from ian_memory.api.runtime import Runtime
from ian_memory.catalogue import BY_TOOL
from ian_memory.chains.directory import qualified_name
from ian_memory.dispatch import dispatch
from ian_memory.recall.operations import MAX_CHAINS
from ian_memory.recall.results import Recollection
from ian_memory.search.meaning import QueryText
from ian_memory.thoughts.reading import ThoughtDetail

_TITLE_CHARACTERS = 120


class Search(Input):
    query: QueryText


class Fetch(Input):
    id: Uuid
    """From search."""


class Found(Output):
    id: str
    title: str
    url: str


class Results(Output):
    results: list[Found]


class Document(Found):
    text: str


async def _search(runtime: Runtime, origin: Origin, request: Search) -> Results:
    caller, where = origin.caller, {}
    assert caller is not None
    if "chain_key" not in caller.defaults:
        chains = await runtime.directory.page(caller, MAX_CHAINS + 1)
        if not chains:
            return Results(results=[])
        if len(chains) > MAX_CHAINS:
            raise Invalid(f"This key reaches over {MAX_CHAINS} chains. Add chain= to the MCP URL.")
        where = {"chain_keys": [qualified_name(caller, chain) for chain in chains]}
    question = {"query": request.query, **where}
    found = await dispatch(runtime, BY_TOOL["ianagents_recall"], origin, question)
    assert isinstance(found, Recollection)
    return Results(results=[_found(runtime, thought) for thought in found.thoughts])


async def _fetch(runtime: Runtime, origin: Origin, request: Fetch) -> Document:
    thought = await dispatch(
        runtime, BY_TOOL["ianagents_get_thought"], origin, {"uuid": request.id}
    )
    assert isinstance(thought, ThoughtDetail)
    return Document(**dict(_found(runtime, thought)), text=thought.content)


def _found(runtime: Runtime, thought: ThoughtDetail) -> Found:
    start = " ".join(thought.content[:_TITLE_CHARACTERS].split())
    date = clock.iso_date(thought.occurred_at or thought.created_at)
    outdated = ", since superseded" if thought.superseded_by else ""
    return Found(
        id=thought.uuid,
        title=f"{start} ({thought.thought_type}, {date}{outdated})",
        url=runtime.platform.settings.url(f"/v1/thoughts/{thought.uuid}"),
    )


@dataclass(frozen=True)
class ResearchTool:
    stands_for: str
    description: str
    input: type[Input]
    run: Callable[[Runtime, Origin, Any], Awaitable[Output]]


RESEARCH_TOOLS = {
    "search": ResearchTool(
        "ianagents_recall", "Ask memory a question. Gives thoughts, best first.", Search, _search
    ),
    "fetch": ResearchTool(
        "ianagents_get_thought", "The full text of a thought that search found.", Fetch, _fetch
    ),
}
