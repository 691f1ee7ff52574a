"""The Python client's part: for each feature, a module of methods and a module of types."""

import json
from collections.abc import Iterator
from keyword import iskeyword

from .layout import commented, packed
from .surface import Field, Method, Schema, Shape, Surface, alternatives

FOLDER, SUFFIX, COMMENT = "python/ianagents/generated", ".py", "#"

_PACKAGE = "ianagents.generated"
_PRAGMAS = "# fmt: off\n# ruff: noqa\n"
_METHODS_HEAD = f"""{_PRAGMAS}# mypy: disable-error-code="empty-body"
from __future__ import annotations
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal
from ianagents.methods import operation, streamed
if TYPE_CHECKING:
    from ianagents import types as t
"""
_TYPES_HEAD = f"""{_PRAGMAS}from __future__ import annotations
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict
import ianagents.types as t
"""
_SIMPLE = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


def files(surface: Surface) -> Iterator[tuple[str, str]]:
    for feature, methods in surface.methods.items():
        body = "\n\n".join(_method(surface, each) for each in methods)
        yield f"{feature}.py", f"{_METHODS_HEAD}\n\nclass {feature.title()}:\n{body}\n"
    imports = "".join(f"from {_PACKAGE}.{each} import {each.title()}\n" for each in surface.methods)
    heading = packed("class Operations(", map(str.title, surface.methods), "):", " " * 8)
    yield "__init__.py", f"{_PRAGMAS}{imports}\n\n{heading}\n    pass\n"
    yield from _types(surface)


def _types(surface: Surface) -> Iterator[tuple[str, str]]:
    methods = [each for feature in surface.methods.values() for each in feature]
    nested = [field.schema for each in methods for field in each.request.fields]
    shapes = surface.within([*nested, *(each.reply for each in methods if each.reply)])
    index = ""
    for feature in sorted({each.feature for each in shapes}):
        own = [each for each in shapes if each.feature == feature]
        bases = {(each.base.feature, each.base.name) for each in own if each.base}
        imports = "".join(
            f"from {_PACKAGE}.types.{home} import {name}\n"
            for home, name in sorted(bases)
            if home != feature
        )
        body = "\n\n".join(_typed_dict(surface, each) for each in own)
        yield f"types/{feature}.py", f"{_TYPES_HEAD}{imports}\n{body}\n"
        opening = f"from {_PACKAGE}.types.{feature} import ("
        index += packed(opening, (each.name for each in own), ")", "    ") + "\n"
    exported = packed("__all__ = [", sorted(f'"{each.name}"' for each in shapes), "]", "    ")
    yield "types/__init__.py", f"{_PRAGMAS}{index}\n{exported}\n"


def _method(surface: Surface, method: Method) -> str:
    def parameter(field: Field) -> str:
        name = f"{field.name}_" if iskeyword(field.name) else field.name
        return f"{name}: {_type(surface, field.schema, True)}{'' if field.required else ' = ...'}"

    def from_outside_in(field: Field) -> tuple[bool, int]:
        place = method.route.find(f"{{{field.name}}}")
        return field.name != "chain_key", place if place >= 0 else len(method.route)

    fields = method.request.fields
    required = [parameter(each) for each in sorted(fields, key=from_outside_in) if each.required]
    optional = [parameter(each) for each in fields if not each.required]
    if method.effect == "keyed":
        optional.append("idempotency_key: str = ...")
    parameters = ["self", *required, *(["*", *optional] if optional else [])]
    returns = _type(surface, method.reply, False) if method.reply else "None"
    facts = [f'"{method.route}"', f'"{method.effect}"', *(f"{t}=True" for t in method.traits)]
    lines = [
        packed(f"    @{'operation' if method.reply else 'streamed'}(", facts, ")", " " * 8),
        packed(f"    def {method.name}(", parameters, f") -> {returns}:", " " * 12),
        _docstring(method.description, " " * 8),
    ]
    return "\n".join(lines)


def _typed_dict(surface: Surface, shape: Shape) -> str:
    def annotation(field: Field, quote: bool = False) -> str:
        text = _type(surface, field.schema, shape.is_input)
        text = repr(text) if quote else text
        return text if field.required else f"NotRequired[{text}]"

    if any(iskeyword(each.name) for each in shape.fields):
        items = (f'"{each.name}": {annotation(each, quote=True)}' for each in shape.fields)
        return packed(f'{shape.name} = TypedDict("{shape.name}", {{', items, "})", "    ")
    lines = [f"class {shape.name}({shape.base.name if shape.base else 'TypedDict'}):"]
    for field in shape.own_fields:
        lines.append(f"    {field.name}: {annotation(field)}")
        if "description" in field.schema:
            lines.append(_docstring(field.schema["description"], "    "))
    return "\n".join(lines if shape.own_fields else [*lines, "    pass"])


def _docstring(text: str, indent: str) -> str:
    return commented(text.replace("\\", "\\\\").replace('"', "'"), '"""', '"""', indent)


def _type(surface: Surface, schema: Schema, is_input: bool) -> str:
    def inner(part: Schema | bool | None) -> str:
        return _type(surface, part, is_input) if isinstance(part, dict) else "Any"

    if "$ref" in schema:
        return f"t.{surface.named(schema).name}"
    if options := alternatives(schema):
        return " | ".join(dict.fromkeys(map(inner, options)))
    if "const" in schema or "enum" in schema:
        values = schema.get("enum") or [schema["const"]]
        spelled = (json.dumps(each) if isinstance(each, str) else repr(each) for each in values)
        return f"Literal[{', '.join(spelled)}]"
    if schema.get("type") == "array":
        # A list of strings is no `Sequence[str]` here, or a lone string would pass for one.
        item = inner(schema.get("items"))
        return f"{'Sequence' if is_input and item != 'str' else 'list'}[{item}]"
    if schema.get("type") == "object":
        value = inner(schema.get("additionalProperties"))
        return f"{'Mapping' if is_input else 'dict'}[str, {value}]"
    return _SIMPLE.get(schema.get("type", ""), "Any")
