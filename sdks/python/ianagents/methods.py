"""Turns one declaration into a method that blocks, awaits or plans, as its client does."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from functools import update_wrapper
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, Self, overload

from ianagents.calls import Call, Effect, Flow, Part, R

P = ParamSpec("P")


class Blocking(Protocol):
    def close(self) -> None: ...


class Awaiting(Protocol):
    async def aclose(self) -> None: ...


class Planning:
    """Its methods are steps of a larger flow: `reply = yield from steps.search(...)`."""

    def run(self, flow: Flow[R]) -> Flow[R]:
        return flow


class Method(Generic[P, R]):
    """Decorates a flow."""

    paged = False

    def __init__(self, flow: Callable[Concatenate[Any, P], Flow[R]]) -> None:
        self.flow = flow
        update_wrapper(self, flow)

    def __call__(self, client: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        return client.run(self.flow(client, *args, **kwargs))

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Planning, owner: type) -> Callable[P, Flow[R]]: ...
    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, client: object, owner: type) -> object:
        return self if client is None else MethodType(self, client)


class StreamedMethod(Generic[P]):
    def __init__(self, call: Callable[Concatenate[Any, P], Call]) -> None:
        self._call = call
        update_wrapper(self, call)

    def __call__(self, client: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        return client.stream(self._call(client, *args, **kwargs))

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(
        self, client: Blocking, owner: type
    ) -> Callable[P, Generator[Part, None, None]]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, AsyncGenerator[Part, None]]: ...
    def __get__(self, client: object, owner: type) -> object:
        return self if client is None else MethodType(self, client)


def operation(
    route: str, effect: Effect, *, signed: bool = False, paged: bool = False
) -> Callable[[Callable[Concatenate[Any, P], R]], Method[P, R]]:
    """Decorates a signature that has no body."""

    def declare(declared: Callable[Concatenate[Any, P], R]) -> Method[P, R]:
        def flow(client: Any, /, *args: P.args, **kwargs: P.kwargs) -> Flow[R]:
            reply: R = yield Call(route, effect, _given(declared, args, kwargs), signed)
            return reply

        method = Method(update_wrapper(flow, declared))
        method.paged = paged
        return method

    return declare


def streamed(
    route: str, effect: Effect, *, asks_for_stream: bool = False
) -> Callable[[Callable[Concatenate[Any, P], None]], StreamedMethod[P]]:
    def declare(declared: Callable[Concatenate[Any, P], None]) -> StreamedMethod[P]:
        def call(client: Any, /, *args: P.args, **kwargs: P.kwargs) -> Call:
            asking = {"stream": True} if asks_for_stream else {}
            return Call(route, effect, _given(declared, args, kwargs) | asking)

        return StreamedMethod(update_wrapper(call, declared))

    return declare


def _given(
    declared: Callable[..., object], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """Only what the caller passed, under the server's names: `from_` is sent as `from`."""
    declared(None, *args, **kwargs)  # It does nothing but refuse arguments that do not fit.
    given = dict(zip(declared.__code__.co_varnames[1:], args, strict=False)) | kwargs
    return {name.removesuffix("_"): value for name, value in given.items()}
