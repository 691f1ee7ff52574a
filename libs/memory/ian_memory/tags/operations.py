from typing import Annotated

from pydantic import AfterValidator, Field

from ian_accounts.access import READ, WRITE
from ian_memory.api.call import Call
from ian_memory.api.models import InChain, Label, Offset, Output
from ian_memory.api.operation import operation
from ian_memory.concepts.counting import commonest
from ian_memory.search.filters import Filters
from ian_memory.search.view import ThoughtIndex
from ian_memory.tags.rules import RenameTag
from ian_memory.thoughts.reading import ForPeer
from ian_memory.thoughts.vocabulary import PEER_PREFIX


class ListTags(ForPeer, InChain):
    limit: Annotated[int, Field(ge=1, le=1000)] = 200
    offset: Offset = 0


class TagCount(Output):
    tag: str
    count: int


class TagList(Output):
    chain_key: str
    tags: list[TagCount]
    unique_tags: int


@operation("GET /v1/tags", READ, tool="ianagents_list_tags")
async def list_tags(call: Call, request: ListTags) -> TagList:
    """The tags of a chain's live thoughts, commonest first. Look here before inventing one."""
    chain = await call.chain(request.chain_key)
    index = await call.view(chain, ThoughtIndex)
    live = Filters(peer_id=request.peer_id).mask(index)
    counts, total = commonest(index, "tag", live, request.limit, request.offset)
    tags = [TagCount(tag=tag, count=count) for tag, count in counts.items()]
    return TagList(chain_key=chain.name, tags=tags, unique_tags=total)


def _not_a_peer(tag: str) -> str:
    if tag.startswith(PEER_PREFIX):
        raise ValueError("peer: tags decide who sees a thought, so they cannot be renamed")
    return tag


Renamable = Annotated[Label, AfterValidator(_not_a_peer)]


class Rename(InChain):
    old: Renamable = Field(validation_alias="from")
    to: Renamable


class Renamed(Output):
    chain_key: str
    old: str = Field(serialization_alias="from")
    to: str
    updated: int
    """How many thoughts had the tag, archived and superseded ones included."""
    noop: bool


@operation(
    "POST /v1/tags/rename",
    WRITE,
    tool="ianagents_rename_tag",
    example={"from": "bugfix", "to": "bug"},
)
async def rename_tag(call: Call, request: Rename) -> Renamed:
    """Rename a tag on every thought, merging it with the new one. No hash changes."""
    chain, old, new = await call.chain(request.chain_key), request.old, request.to
    updated = 0
    if old != new:
        updated = int((await call.view(chain, ThoughtIndex)).labelled("tag", [old]).sum())
    if updated:
        await call.send(chain, RenameTag(old=old, new=new))
    return Renamed(chain_key=chain.name, old=old, to=new, updated=updated, noop=not updated)
