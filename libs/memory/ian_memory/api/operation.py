"""An operation is declared once. Routes, tools and their documentation all come from that."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, get_args, get_type_hints

from ian_accounts.access import Permission, Reach
from ian_memory.api.models import Input, Output

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Output]])


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    feature: str
    description: str
    method: str
    path: str
    tool: str | None
    permission: Permission | None
    reads_only: bool
    bucket: str
    """Which of a key's rate limits a call counts against."""
    destructive: bool
    input: type[Input]
    outputs: tuple[type[Output], ...]
    handler: Callable[[Any, Any], Awaitable[Output]]
    example: Mapping[str, Any] = field(default_factory=dict)


DECLARED: list[Operation] = []


def operation(
    route: str,
    permission: Permission | None,
    *,
    tool: str | None = None,
    reads_only: bool | None = None,
    destructive: bool = False,
    example: Mapping[str, Any] | None = None,
) -> Callable[[Handler], Handler]:
    """Declare `async def name(call: Call, request: SomeInput) -> SomeOutput`.

    The docstring describes it to people and to models. A `permission` of None needs no key.
    `reads_only` defaults to whether the route is a GET. `example` gives arguments for the required
    fields, beyond `chain_key` and those that name a thought.
    """
    method, path = route.split()
    only_reads = method == "GET" if reads_only is None else reads_only

    def declare(handler: Handler) -> Handler:
        hints = get_type_hints(handler)
        DECLARED.append(
            Operation(
                name=handler.__name__,
                feature=handler.__module__.split(".")[1],
                description=inspect.cleandoc(handler.__doc__ or ""),
                method=method,
                path=path,
                tool=tool,
                permission=permission,
                reads_only=only_reads,
                bucket=_bucket(method, permission, only_reads),
                destructive=destructive,
                input=hints["request"],
                outputs=get_args(hints["return"]) or (hints["return"],),
                handler=handler,
                example=example or {},
            )
        )
        return handler

    return declare


def _bucket(method: str, permission: Permission | None, reads_only: bool) -> str:
    if permission is None or permission.reach >= Reach.workspace:
        return "manage"
    if not reads_only:
        return "write"
    return "read" if method == "GET" else "search"
