"""The twelve actions. Each renames a link's parameters to the arguments of one operation."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ian_accounts.access import Caller
from ian_common.errors import Invalid
from ian_memory.api.call import Origin
from ian_memory.api.models import Output, field_shapes
from ian_memory.api.operation import Operation
from ian_memory.api.runtime import Runtime
from ian_memory.catalogue import BY_TOOL
from ian_memory.dispatch import dispatch
from ian_memory.thoughts.vocabulary import PEER_PREFIX

DEFAULT_AGENT = "memo"

# Models copy one link to make the next, so these may come along where they mean nothing.
_CARRIED = ("k", "a", "c", "agent", "n")
_LISTS = ("tags", "concepts", "tags_any", "thought_types")


@dataclass(frozen=True)
class Action:
    name: str
    tool: str
    takes: Mapping[str, str]
    """The operation's field for each parameter."""
    needs: tuple[str, ...] = ()
    presets: Mapping[str, Any] = field(default_factory=dict)

    @property
    def operation(self) -> Operation:
        return BY_TOOL[self.tool]


_CHAIN = {"c": "chain_key"}
_PEER = {**_CHAIN, "peer": "peer_id"}
_ONE = {**_PEER, "id": "uuid"}
_PAGE = {"n": "limit", "offset": "offset"}
_FILTERS = {**_PEER, "t": "thought_types", "tags": "tags_any", "imp": "importance_min"}
_THOUGHT = {
    **_CHAIN,
    "m": "content",
    "t": "thought_type",
    "imp": "importance",
    "agent": "agent_id",
    **{name: name for name in ("tags", "concepts", "dedup", "signing_key_id", "thought_signature")},
}
_SEARCH = {**_FILTERS, **_PAGE, "q": "text"}
_NEWEST = {"limit": 20}

ACTIONS = {
    action.name: action
    for action in (
        Action("read", "ianagents_search", _SEARCH, ("c",), _NEWEST),
        Action("save", "ianagents_append", _THOUGHT, ("c", "m")),
        Action(
            "find", "ianagents_search", _SEARCH, ("c", "q"), {**_NEWEST, "rank_by": "relevance"}
        ),
        Action("get", "ianagents_get_thought", _ONE, ("id",)),
        Action("head", "ianagents_head", _PEER, ("c",)),
        Action("supersede", "ianagents_supersede", {**_THOUGHT, "id": "supersedes"}, ("id", "m")),
        Action("archive", "ianagents_archive", _ONE, ("id",)),
        Action("unarchive", "ianagents_unarchive", _ONE, ("id",)),
        Action("ttl", "ianagents_set_ttl", {**_ONE, "days": "days"}, ("id", "days")),
        Action("chains", "ianagents_list_chains", _PAGE),
        Action("verify", "ianagents_verify_integrity", _CHAIN, ("c",)),
        Action("markdown", "ianagents_memory_markdown", _FILTERS, ("c",)),
    )
}
_SYNONYMS = {"search": "find", "append": "save"}
_MEANINGS = {
    "c": "the chain's name",
    "m": "the text to save",
    "q": "the words to look for",
    "id": "the thought's UUID",
    "days": "how many days to keep it",
}


def action_of(given: Mapping[str, str]) -> Action:
    """A link that names no action reads. It never writes on a guess."""
    name = given.get("a", "find" if "q" in given else "read").lower()
    if action := ACTIONS.get(_SYNONYMS.get(name, name)):
        return action
    raise Invalid(f"a: unknown action. They are: {', '.join(ACTIONS)}.", field="a")


async def perform(
    runtime: Runtime, origin: Origin, caller: Caller, action: Action, given: Mapping[str, str]
) -> Output:
    given = {"agent": caller.defaults.get("agent_id", DEFAULT_AGENT), **given}
    lacks_chain = "c" in action.needs and "c" not in given
    if lacks_chain and (usual := await _usual_chain(runtime, caller)):
        given["c"] = usual
    if "tags" in action.takes and "peer" not in action.takes and given.get("peer"):
        # What a peer saves is that peer's.
        peer = PEER_PREFIX + given.pop("peer").removeprefix(PEER_PREFIX)
        given["tags"] = f"{given.get('tags', '')},{peer}"
    arguments = _arguments(action, given)
    try:
        return await dispatch(runtime, action.operation, origin, arguments)
    except Invalid as refusal:
        raise _in_the_links_names(action, refusal) from None


async def _usual_chain(runtime: Runtime, caller: Caller) -> str | None:
    reach = caller.chain_ids or ()
    if len(reach) == 1 and (only := await runtime.directory.get(*reach)):
        return only.name
    return caller.defaults.get("chain_key")


def _arguments(action: Action, given: Mapping[str, str]) -> dict[str, Any]:
    for name in action.needs:
        if name not in given:
            raise Invalid(f"{name}: missing. Add &{name}= and {_MEANINGS[name]}.", field=name)
    arguments = dict(action.presets)
    for name, value in given.items():
        target = action.takes.get(name)
        if target in field_shapes(action.operation.input):
            arguments[target] = _items(value) if target in _LISTS else value
        elif name not in _CARRIED:
            raise Invalid(f"{name}: the action {action.name} does not take this.", field=name)
    return arguments


def _items(listed: str) -> list[str] | str:
    if listed.startswith('["'):
        return listed  # Validation reads a list written as JSON.
    return [item for item in listed.split(",") if item.strip()]


def _in_the_links_names(action: Action, refusal: Invalid) -> Invalid:
    names = {target: name for name, target in action.takes.items()}
    message = re.sub(
        r"(?:^|(?<=; ))\w+(?=[.:])", lambda word: names.get(word[0], word[0]), refusal.message
    )
    details = dict(refusal.details)
    if name := names.get(details.get("field", "").partition(".")[0]):
        details["field"] = name
    return Invalid(message, code=refusal.code, **details)
