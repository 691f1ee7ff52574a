"""Lists and calls tools for one connection."""

import difflib
from dataclasses import dataclass
from typing import Any

from mcp import types
from pydantic import ValidationError
from pydantic_core import to_json

from ian_accounts.access import Caller
from ian_common.errors import NotFound
from ian_mcp_gateway.bounds import MAX_OUTPUT_BYTES, bounded
from ian_mcp_gateway.schemas import Schema, input_schema, with_optional
from ian_memory.api.call import Origin
from ian_memory.api.failures import failure, invalid
from ian_memory.api.models import Input, Label
from ian_memory.api.operation import Operation
from ian_memory.api.runtime import Runtime
from ian_memory.catalogue import BY_TOOL
from ian_memory.dispatch import dispatch
from ian_memory.server.operations import may_use

RUN = "ianagents_run"
_PREFIX = "ianagents_"


class Run(Input):
    tool: Label
    """A name from ianagents_info."""
    arguments: dict[str, Any] = {}
    describe: bool = False
    """Return the tool's arguments instead of running it."""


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
    address: str

    def list_tools(self) -> list[types.Tool]:
        usable = [each for each in BY_TOOL.values() if may_use(self.caller, each)]
        tools = [self._describe(each) for each in usable]
        return [*tools[:1], _RUN_TOOL, *tools[1:]]

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        """A failure is a result too, so that the model can read it and do better."""
        try:
            text, is_error = await self._call(name, arguments), False
        except Exception as error:
            text, is_error = failure(error).model_dump_json(), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    async def _call(self, name: str, arguments: dict[str, Any]) -> str:
        if name == RUN:
            try:
                run = Run.model_validate(arguments)
            except ValidationError as error:
                raise invalid(error) from None
            name, arguments = _PREFIX + run.tool.removeprefix(_PREFIX), run.arguments
            if run.describe:
                return to_json(self._describe(_operation(name)), exclude_none=True).decode()
        origin = Origin(self.caller, self.address, max_output_bytes=MAX_OUTPUT_BYTES)
        return bounded(await dispatch(self.runtime, _operation(name), origin, arguments))

    def _describe(self, operation: Operation) -> types.Tool:
        return types.Tool(
            name=str(operation.tool),
            description=operation.description,
            input_schema=with_optional(input_schema(operation.input), self.caller.defaults),
            annotations=types.ToolAnnotations(
                read_only_hint=operation.reads_only,
                destructive_hint=operation.destructive,
                open_world_hint=False,
            ),
        )


def _operation(tool: str) -> Operation:
    if tool in BY_TOOL:
        return BY_TOOL[tool]
    names = [name.removeprefix(_PREFIX) for name in BY_TOOL]
    nearest = difflib.get_close_matches(tool[:64].removeprefix(_PREFIX), names, n=1)
    hint = f"Did you mean {_PREFIX}{nearest[0]}?" if nearest else "ianagents_info lists them."
    raise NotFound(f"There is no such tool. {hint}", code="unknown_tool", field="tool")
