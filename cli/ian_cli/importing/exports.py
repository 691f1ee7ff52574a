"""The Markdown that an ianagents server writes."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ian_cli.importing.records import Items, Record, Unreadable
from ian_memory.context.rendering import HEADINGS

_ENTRY = re.compile(r"##\s\d+\.\s(.+)")
_FIELD = re.compile(r"[-*]\s([a-z\s]+):\s(.*)")
_BULLET = re.compile(
    r"\[(?P<date>\d{4}-\d\d-\d\d)\] \((?P<agent>(?:[^\\)]|\\.)+)\) (?P<content>.*)"
    r" \[(?P<importance>[01]\.\d\d)\](?:\n\(\d+ more not shown\))?",
    re.DOTALL,
)
_TYPES = {heading: name for name, heading in HEADINGS.items()}


def is_export(start: str) -> bool:
    return bool(re.search(r"^##\s\d+\.\s.+\n\s*[-*]\suuid:", start, re.MULTILINE))


def read_export(lines: Iterable[str]) -> Items:
    """What `GET /v1/memory-markdown` gives."""
    for start, thought_type, body in _entries(lines):
        fields: dict[str, Any] = {"type": _unescaped(thought_type)}
        quoted = []
        for number, line in body:
            if line.startswith(">"):
                quoted.append(line[1:].removeprefix(" "))
            elif field := _FIELD.match(line):
                name = "thought_role" if field[1] == "role" else field[1]
                fields[name] = _unescaped(field[2])
            elif line.strip() and not line.lstrip().startswith(("|", "#")):
                yield Unreadable(f"line {number}", "this is neither a field nor quoted content")
        for name in fields.keys() & {"tags", "concepts"}:
            fields[name] = fields[name].split(", ")
        if thought_type:
            yield Record(f"line {start}", fields | {"content": "\n".join(quoted)})


def _entries(lines: Iterable[str]) -> Iterator[tuple[int, str, list[tuple[int, str]]]]:
    start, thought_type, body = 1, "", list[tuple[int, str]]()
    for number, line in enumerate(lines, 1):
        if entry := _ENTRY.match(line):
            yield start, thought_type, body
            start, thought_type, body = number, entry[1].strip(), []
        else:
            body.append((number, line.removesuffix("\n")))
    yield start, thought_type, body


def context_entry(item: str, heading: str) -> dict[str, Any] | None:
    """The thought in a list item of `GET /v1/context` or `/v1/recent-context`, if it is one."""
    if not (found := _BULLET.fullmatch(item)):
        return None
    return found.groupdict() | {
        "agent": _unescaped(found["agent"]),
        "content": re.sub(r"\n *\| ?", "\n", found["content"]),
        "type": _TYPES.get(heading) or _unescaped(heading.removesuffix(" (custom type)")),
    }


def _unescaped(label: str) -> str:
    return re.sub(r"\\(.)", r"\1", label)
