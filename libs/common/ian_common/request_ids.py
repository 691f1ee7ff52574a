"""The id that ties together a request's reply and its log lines, in every service."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from random import getrandbits

current = ContextVar("request_id", default="")


def begin() -> str:
    """For the rest of this task. A client cannot choose it, since it is logged."""
    request_id = f"{getrandbits(64):016x}"
    current.set(request_id)
    return request_id


@contextmanager
def on_behalf_of(request_id: str) -> Iterator[None]:
    token = current.set(request_id)
    try:
        yield
    finally:
        current.reset(token)
