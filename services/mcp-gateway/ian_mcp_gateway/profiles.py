"""What one connection shows: its tools, their arguments and its instructions."""

from dataclasses import replace

from ian_accounts.access import Caller
from ian_mcp_gateway.schemas import Schema
from ian_memory.catalogue import BY_TOOL
from ian_memory.connectors.presets import Preset
from ian_memory.server.operations import may_use

RUN = "ianagents_run"

# A listed argument costs tokens on every turn. The others are still accepted.
_EVERYDAY_ARGUMENTS = {
    "ianagents_recall": "chain_key query limit max_tokens as_of since tags_any",
    "ianagents_append": "chain_key thought_type tags concepts importance refs occurred_at",
    "ianagents_recent_context": "chain_key last_n max_tokens",
    "ianagents_search": "text thought_types tags_any since until limit offset",
    "ianagents_supersede": "tags",
    "ianagents_get_thought": "",
    "ianagents_archive": "",
}


def narrowed(caller: Caller, profile: Preset) -> Caller:
    """A profile without ianagents_run leads nowhere else, so it allows only what it shows."""
    if profile.tools is None or RUN in profile.tools:
        return caller
    tools = frozenset(profile.tools)
    return replace(caller, tools=tools if caller.tools is None else tools & caller.tools)


def tool_names(caller: Caller, profile: Preset) -> list[str]:
    info, *others = BY_TOOL
    return [name for name in profile.tools or (info, RUN, *others) if _is_shown(caller, name)]


def _is_shown(caller: Caller, name: str) -> bool:
    if name == RUN:
        return caller.tools is None or RUN in caller.tools
    return name in BY_TOOL and may_use(caller, BY_TOOL[name])


def trimmed(tool: str, schema: Schema) -> Schema:
    """The schema with only its required and its everyday arguments."""
    if tool not in _EVERYDAY_ARGUMENTS:
        return schema
    kept = {*_EVERYDAY_ARGUMENTS[tool].split(), *schema.get("required", ())}
    properties = {name: each for name, each in schema["properties"].items() if name in kept}
    return {**schema, "properties": properties}
