"""The TypeScript client's part: for each feature, a module of methods and a module of types."""

import json
import re
from collections.abc import Iterator

from pydantic.alias_generators import to_camel

from .layout import commented, packed
from .surface import Field, Method, Schema, Shape, Surface, alternatives, parts_of

FOLDER, SUFFIX, COMMENT = "typescript/src/generated", ".ts", "//"

_SIMPLE = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}


def files(surface: Surface) -> Iterator[tuple[str, str]]:
    methods = [each for feature in surface.methods.values() for each in feature]
    replies = [each.reply for each in methods if each.reply]
    shapes = surface.within(replies, [each.request for each in methods])
    features = sorted({each.feature for each in shapes})
    for feature in features:
        body = "\n".join(_interface(surface, each) for each in shapes if each.feature == feature)
        head = "import type * as t from '../types.ts';\n" if re.search(r"\bt\.\w", body) else ""
        yield f"types/{feature}.ts", f"{head}\n{body}\n"
    yield "types.ts", "".join(f"export type * from './types/{each}.ts';\n" for each in features)
    for feature, own in surface.methods.items():
        kinds = ", ".join(sorted({"operation" if each.reply else "streamed" for each in own}))
        head = (
            f"import {{ {kinds} }} from '../methods.ts';\nimport type * as t from './types.ts';\n"
        )
        body = "\n".join(_method(surface, each) for each in own)
        yield f"{feature}.ts", f"{head}\nexport default {{\n{body}\n}};\n"
    imports = "".join(f"import {each} from './{each}.ts';\n" for each in surface.methods)
    joined = packed("export const operations = {", (f"...{f}" for f in surface.methods), "};", "  ")
    yield "operations.ts", f"{imports}\n{joined}\n"


def _method(surface: Surface, method: Method) -> str:
    types = [f"t.{method.request.name}", *([_type(surface, method.reply)] if method.reply else [])]
    traits = [f"{to_camel(each)}: true" for each in method.traits if each != "paged"]
    if verbatim := _free_form_fields(surface, method):
        traits.append(f"verbatim: {verbatim}")
    facts = [f"'{method.route}'", f"'{method.effect}'"]
    if traits:
        facts.append(f"{{ {', '.join(traits)} }}")
    kind = "operation" if method.reply else "streamed"
    opening = f"  {to_camel(method.name)}: {kind}<{', '.join(types)}>("
    return f"{_comment(method.description)}\n{packed(opening, facts, '),', '    ')}"


def _free_form_fields(surface: Surface, method: Method) -> list[str]:
    """Those whose keys are data, which must keep their spelling."""
    free, modelled = set(), set()
    for shape in surface.within([method.reply or {}], [method.request]):
        for field in shape.fields:
            parts = list(parts_of(field.schema))
            if any(_type(surface, each).startswith(("Record<", "unknown")) for each in parts):
                free.add(field.name)
            if any("$ref" in each for each in parts):
                modelled.add(field.name)
    assert not free & modelled, f"{method.name}: {free & modelled} is both free-form and a model."
    return sorted(free)


def _interface(surface: Surface, shape: Shape) -> str:
    base = f" extends t.{shape.base.name}" if shape.base else ""

    def member(field: Field) -> str:
        return (
            f"{to_camel(field.name)}{'' if field.required else '?'}: {_type(surface, field.schema)}"
        )

    lines = [f"export interface {shape.name}{base} {{"]
    if plain := [each for each in shape.own_fields if "description" not in each.schema]:
        lines.append(packed("  ", map(member, plain), ",", "  "))
    for field in shape.own_fields:
        if "description" in field.schema:
            lines += [_comment(field.schema["description"]), f"  {member(field)},"]
    return "\n".join(lines) + ("\n}" if shape.own_fields else "}")


def _comment(text: str) -> str:
    return commented(text.replace("*/", "*\\/"), "/** ", " */", "  ", " *  ")


def _type(surface: Surface, schema: Schema | bool | None) -> str:
    if not isinstance(schema, dict):
        return "unknown"
    if "$ref" in schema:
        return f"t.{surface.named(schema).name}"
    if options := alternatives(schema):
        return " | ".join(dict.fromkeys(_type(surface, each) for each in options))
    if "const" in schema or "enum" in schema:
        values = schema.get("enum") or [schema["const"]]
        return " | ".join(repr(v) if isinstance(v, str) else json.dumps(v) for v in values)
    match schema.get("type", ""):
        case "array":
            item = _type(surface, schema.get("items"))
            return f"({item})[]" if " | " in item else f"{item}[]"
        case "object":
            return f"Record<string, {_type(surface, schema.get('additionalProperties'))}>"
        case "null":
            return "null"
        case simple:
            return _SIMPLE.get(simple, "unknown")
