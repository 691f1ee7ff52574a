"""Walks every declaration, so that a new field cannot arrive without a limit."""

from typing import Annotated, Any, get_args, get_origin

from annotated_types import Le, Lt, MaxLen
from pydantic import BaseModel

from ian_memory.api.models import Input, JsonObject
from ian_memory.catalogue import OPERATIONS

JSON_LIMITS = get_args(JsonObject)[1]
SIZES = {"limit", "last_n", "chunk_size", "top_k", "batch_size", "depth", "offset"}


def unlimited(annotation, metadata, path):
    """Text needs no check, since `Input` limits all of it."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    metadata = [m for each in metadata for m in getattr(each, "metadata", [each])]
    if JSON_LIMITS in metadata:
        return
    if origin is Annotated:
        yield from unlimited(arguments[0], [*metadata, *arguments[1:]], path)
    elif origin in (list, dict, set):
        if not any(isinstance(each, MaxLen) for each in metadata):
            yield path
        yield from unlimited(arguments[-1], [], path)
    elif arguments:
        for option in arguments:
            yield from unlimited(option, metadata, path)
    elif annotation is int and path.rpartition(".")[2] in SIZES:
        if not any(isinstance(each, Le | Lt) for each in metadata):
            yield path
    elif annotation in (Any, list, dict):
        yield path
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if not issubclass(annotation, Input):
            yield path
        for name, field in annotation.model_fields.items():
            yield from unlimited(field.annotation, field.metadata, f"{path}.{name}")


def test_every_list_page_and_free_form_field_has_a_limit():
    assert [path for each in OPERATIONS for path in unlimited(each.input, [], each.name)] == []


def test_the_walk_finds_what_has_no_limit():
    class Loose(Input):
        names: list[str] | None
        payload: dict[str, Any]
        limit: int
        bounded: JsonObject | None

    assert set(unlimited(Loose, [], "")) == {".names", ".payload", ".limit"}
