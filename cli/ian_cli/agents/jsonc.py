"""Changes one member of a JSON document, keeping every other byte: comments and layout too."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ian_cli.terminal import Problem

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/) | "(?:[^"\\\n]|\\.)*" | /\*.* | [\w.+-]+ | \S""",
    re.VERBOSE | re.DOTALL,
)


class _Member(NamedTuple):
    name: str
    name_start: int
    start: int
    end: int
    """`start` and `end` bound the value."""


def loads(text: str, lenient: bool = True) -> dict[str, Any]:
    """`lenient` allows comments and trailing commas."""
    try:
        document = json.loads(_strict(text) if lenient else text, object_pairs_hook=_unrepeated)
    except json.JSONDecodeError as error:
        is_extended = not lenient and _strict(text) != text
        cause = ". This client allows no comments or trailing commas" if is_extended else ""
        raise Problem(f"line {error.lineno} is not JSON: {error.msg}{cause}") from None
    if not isinstance(document, dict):
        raise Problem("it should hold a JSON object")
    return document


def with_member(text: str, path: Sequence[str], value: Any) -> str:
    """The document, which `loads` has accepted, with `value` at `path`."""
    strict = _strict(text)
    brace = strict.index("{")
    for depth, name in enumerate(path):
        if strict[brace] != "{":
            raise Problem(f'"{path[depth - 1]}" should be an object')
        members = _members(strict, brace)
        member = next((each for each in members if each.name == name), None)
        if member is None:
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value}
            return _inserted(text, brace, members, name, value)
        brace = member.start
    assert member is not None
    if json.loads(strict[member.start : member.end]) == value:
        return text
    if any(each["comment"] for each in _TOKEN.finditer(text, member.start, member.end)):
        raise Problem(f'the comments inside "{member.name}" would be lost. Move them out of it')
    written = _written(text, value, _indent_at(text, member.name_start))
    return text[: member.start] + written + text[member.end :]


def _strict(text: str) -> str:
    """Comments and trailing commas become spaces, so that every offset and line stays."""
    characters, comma = list(text), None
    for token in _TOKEN.finditer(text):
        if token["comment"]:
            characters[token.start() : token.end()] = re.sub(r"[^\n]", " ", token[0])
            continue
        if comma is not None and token[0] in ("}", "]"):
            characters[comma] = " "
        comma = token.start() if token[0] == "," else None
    return "".join(characters)


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, value in pairs:
        if name in members:
            raise Problem(f'"{name}" appears twice in one object. Merge the two')
        members[name] = value
    return members


def _members(strict: str, brace: int) -> list[_Member]:
    decode, gap = json.JSONDecoder().raw_decode, re.compile(r"[^\s,:]")

    def after_gap(at: int) -> int:
        found = gap.search(strict, at)
        assert found is not None
        return found.start()

    members, end = [], brace + 1
    while strict[name_start := after_gap(end)] != "}":
        name, name_end = decode(strict, name_start)
        _, end = decode(strict, start := after_gap(name_end))
        members.append(_Member(name, name_start, start, end))
    return members


def _inserted(text: str, brace: int, members: list[_Member], name: str, value: Any) -> str:
    """It goes first, where it needs no comma put between another member and its comment."""
    outer = _indent_at(text, brace)
    is_spread = members and "\n" in text[brace : members[0].name_start]
    indent = _indent_at(text, members[0].name_start) if is_spread else outer + _step(text)
    added = f"\n{indent}{json.dumps(name)}: {_written(text, value, indent)}{',' * bool(members)}"
    same_line = re.compile(r"[ \t]*(//[^\n]*)?(?=\n)").match(text, brace + 1)
    if same_line:
        return text[: same_line.end()] + added + text[same_line.end() :]
    return f"{text[: brace + 1]}{added}\n{indent if members else outer}{text[brace + 1 :]}"


def _written(text: str, value: Any, indent: str) -> str:
    return json.dumps(value, indent=_step(text), ensure_ascii=False).replace("\n", f"\n{indent}")


def _step(text: str) -> str:
    first = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return first[0] if first else "  "


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line.removesuffix(line.lstrip())
