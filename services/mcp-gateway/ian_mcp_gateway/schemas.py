"""Tool schemas plain enough for the strictest clients: no references, and one type a property."""

from collections.abc import Collection
from functools import cache
from typing import Any, TypeAlias

from ian_memory.api.models import Input

Schema: TypeAlias = dict[str, Any]

# Lengths and patterns cost a model tokens on every turn, and a refusal states them when needed.
_KEPT = ("type", "description", "enum", "default", "minimum", "maximum", "required")


@cache
def input_schema(model: type[Input]) -> Schema:
    schema = model.model_json_schema()
    plain = _plain(schema, schema.get("$defs", {}))
    plain.pop("description", None)
    return {"properties": {}, **plain}


def with_optional(schema: Schema, names: Collection[str]) -> Schema:
    """The schema for a connection that supplies these arguments itself."""
    return {
        **schema,
        "required": [name for name in schema.get("required", ()) if name not in names],
    }


def _plain(schema: Schema, definitions: Schema) -> Schema:
    if "$ref" in schema:
        return _plain(_merged(definitions[schema["$ref"].rpartition("/")[2]], schema), definitions)
    if "anyOf" in schema:
        first = next(option for option in schema["anyOf"] if option.get("type") != "null")
        return _plain(_merged(first, schema), definitions)
    plain = {key: schema[key] for key in _KEPT if schema.get(key) not in (None, [], "")}
    plain.setdefault("type", "string")
    if "const" in schema:
        plain["enum"] = [schema["const"]]
    if plain["type"] == "array":
        plain["items"] = _plain(schema.get("items", {}), definitions)
    if "properties" in schema:
        properties = schema["properties"].items()
        plain["properties"] = {name: _plain(each, definitions) for name, each in properties}
    return plain


def _merged(inner: Schema, outer: Schema) -> Schema:
    return {**inner, **{key: each for key, each in outer.items() if key not in ("$ref", "anyOf")}}
