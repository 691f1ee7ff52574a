"""Lists and calls tools for one connection."""

import difflib
import json
from dataclasses import dataclass, field
from typing import Any, TypeVar

from mcp import types
from pydantic import ValidationError
from pydantic_core import to_json

from ian_accounts.access import Caller
from ian_common.errors import Forbidden, Invalid, NotFound
from ian_mcp_gateway import profiles
from ian_mcp_gateway.bounds import MAX_OUTPUT_BYTES, OFFSET, bounded, part_of
from ian_mcp_gateway.profiles import RUN
from ian_mcp_gateway.research import RESEARCH_TOOLS
from ian_mcp_gateway.schemas import Schema, input_schema, with_optional
from ian_memory.api.call import Origin
from ian_memory.api.failures import failure, invalid
from ian_memory.api.models import Input, Label, Offset
from ian_memory.api.operation import Operation
from ian_memory.api.runtime import Runtime
from ian_memory.api.streams import collected
from ian_memory.catalogue import BY_TOOL
from ian_memory.connectors.presets import PRESETS, Preset
from ian_memory.dispatch import dispatch
from ian_memory.server.operations import may_use

In = TypeVar("In", bound=Input)

_PREFIX = "ianagents_"


class Run(Input):
    tool: Label
    """A name from ianagents_info."""
    arguments: dict[Any, Any] = {}
    describe: bool = False
    """Return all of the tool's arguments instead of running it."""


class _Paging(Input):
    output_offset: Offset | None = None


_RUN_TOOL = types.Tool(
    name=RUN,
    description="Run any ianagents tool by name, including those that are not listed.",
    input_schema=input_schema(Run),
    annotations=types.ToolAnnotations(destructive_hint=True, open_world_hint=False),
)


def schema_of(tool: str) -> Schema | None:
    model = Run if tool == RUN else BY_TOOL[tool].input if tool in BY_TOOL else None
    return input_schema(model) if model else None


@dataclass(frozen=True)
class Connection:
    runtime: Runtime
    caller: Caller
    profile: Preset
    address: str
    reply_headers: dict[str, str] = field(default_factory=dict)

    @property
    def instructions(self) -> str:
        return self.caller.instructions or self.profile.instructions

    def list_tools(self) -> list[types.Tool]:
        names = profiles.tool_names(self.caller, self.profile)
        if self._is_for_research:
            return [
                types.Tool(
                    name=name,
                    description=tool.description,
                    input_schema=input_schema(tool.input),
                    annotations=types.ToolAnnotations(
                        read_only_hint=True, destructive_hint=False, open_world_hint=False
                    ),
                )
                for name, tool in RESEARCH_TOOLS.items()
                if tool.stands_for in names
            ]
        is_brief = self.profile is PRESETS["core"]
        return [
            _RUN_TOOL if name == RUN else self._describe(BY_TOOL[name], is_brief) for name in names
        ]

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        """A failure is a result too, so that the model can read it and do better."""
        try:
            if self._is_for_research and name in RESEARCH_TOOLS:
                return await self._research(name, arguments)
            text, is_error = await self._call(name, arguments), False
        except Exception as error:
            text, is_error = failure(error).model_dump_json(), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    @property
    def _is_for_research(self) -> bool:
        return self.profile is PRESETS["chatgpt"]

    def _origin(self) -> Origin:
        return Origin(self.caller, self.address, None, MAX_OUTPUT_BYTES, self.reply_headers)

    async def _research(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        """ChatGPT reads the structured content, or else the same JSON as text."""
        tool = RESEARCH_TOOLS[name]
        offset = _validated(_Paging, {OFFSET: arguments.pop(OFFSET, None)}).output_offset
        output = await tool.run(self.runtime, self._origin(), _validated(tool.input, arguments))
        if offset is not None:
            return types.CallToolResult(content=[types.TextContent(text=part_of(output, offset))])
        text = bounded(output, may_repeat=True)
        return types.CallToolResult(
            content=[types.TextContent(text=text)], structured_content=json.loads(text)
        )

    async def _call(self, name: str, arguments: dict[str, Any]) -> str:
        offset = arguments.pop(OFFSET, None)
        if name == RUN:
            run = _validated(Run, arguments)
            name, arguments = _PREFIX + run.tool.removeprefix(_PREFIX), run.arguments
            offset = arguments.pop(OFFSET, offset)
            if run.describe:
                return self._describe_in_full(_operation(name))
        operation = _operation(name)
        if offset is not None:
            offset = _validated(_Paging, {OFFSET: offset}).output_offset
            if not operation.reads_only:
                raise Invalid(f"{OFFSET}: this tool writes, so it would write again", field=OFFSET)
        output = await dispatch(self.runtime, operation, self._origin(), arguments)
        output = await collected(output, MAX_OUTPUT_BYTES)
        return bounded(output, operation.reads_only) if offset is None else part_of(output, offset)

    def _describe_in_full(self, operation: Operation) -> str:
        if not may_use(self.caller, operation):
            raise Forbidden("This connection cannot use that tool.", code="out_of_scope")
        return to_json(self._describe(operation), exclude_none=True).decode()

    def _describe(self, operation: Operation, is_brief: bool = False) -> types.Tool:
        name, schema = str(operation.tool), input_schema(operation.input)
        return types.Tool(
            name=name,
            description=operation.description,
            input_schema=with_optional(
                profiles.trimmed(name, schema) if is_brief else schema, self.caller.defaults
            ),
            annotations=types.ToolAnnotations(
                read_only_hint=operation.reads_only,
                destructive_hint=operation.destructive,
                open_world_hint=False,
            ),
        )


def _validated(model: type[In], arguments: dict[str, Any]) -> In:
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        raise invalid(error) from None


def _operation(tool: str) -> Operation:
    if tool in BY_TOOL:
        return BY_TOOL[tool]
    names = [name.removeprefix(_PREFIX) for name in BY_TOOL]
    nearest = difflib.get_close_matches(tool[:64].removeprefix(_PREFIX), names, n=1)
    hint = f"Did you mean {_PREFIX}{nearest[0]}?" if nearest else "ianagents_info lists them."
    raise NotFound(f"There is no such tool. {hint}", code="unknown_tool", field="tool")
