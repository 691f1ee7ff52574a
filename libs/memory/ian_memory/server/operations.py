from collections import defaultdict
from importlib.metadata import version

from ian_accounts.access import READ, Caller
from ian_memory.api.call import Call
from ian_memory.api.models import Nothing, Output
from ian_memory.api.operation import DECLARED, Operation, operation
from ian_memory.thoughts.vocabulary import AFFECTS, RELATIONS, TYPES

VERSION = version("ianagents-server")


def may_use(caller: Caller, candidate: Operation) -> bool:
    """Whether a tool is worth showing. The dispatch decides each call."""
    return (
        candidate.tool is not None
        and (candidate.permission is None or caller.may(candidate.permission))
        and (caller.tools is None or candidate.tool in caller.tools)
    )


class Info(Output):
    name: str = "ianagents"
    version: str = VERSION
    how_to: str = (
        "Call any tool below directly, or as ianagents_run {tool, arguments}. "
        "ianagents_run {tool, describe: true} gives its arguments."
    )
    tools: dict[str, list[str]]
    """Those that this key may use, by category."""
    thought_types: dict[str, list[str]] = TYPES
    relations: list[str] = RELATIONS
    affects: list[str] = AFFECTS
    """For tags, as in affect:<word>."""


@operation("GET /v1/info", READ, tool="ianagents_info")
async def info(call: Call, request: Nothing) -> Info:
    """What this memory server can do: every tool by category, and the thought types."""
    tools = defaultdict(list)
    for each in DECLARED:
        if each.tool and may_use(call.caller, each):
            tools[each.feature].append(each.tool)
    return Info(tools=tools)
