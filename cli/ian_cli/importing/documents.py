"""JSON and JSON lines, a record at a time. Each record's shape says which program wrote it."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

import ijson  # type: ignore[import-untyped]

from ian_cli.importing.chats import read_chatgpt, read_claude
from ian_cli.importing.records import Items, Mapper, Record, Unreadable
from ian_cli.terminal import Problem

_LISTS = ("thoughts", "results", "memories", "conversations")
_GRAPH_LISTS = ("entities", "relations")
_ITEMS = {f"{name}.item" for name in _LISTS}
# An escaped backslash or a whole pair, which stay; or, in the group, half a pair.
_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]..|(u[dD][89a-fA-F]..))")
_LONGEST_ESCAPE = 12
_HINT = "JSON has no comments, trailing commas, NaN or code fences"


def is_lines(start: str, named_so: bool) -> bool:
    """A name is only a hint: the MCP memory server long kept its lines in memory.json."""
    first, _, rest = start.lstrip().partition("\n")
    if named_so:
        return not (first.startswith("[") or first.rstrip() == "{")
    return first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip()[:1] == "{"


def read_lines(text: TextIO, mapper: Mapper) -> Items:
    for number, line in enumerate(text, 1):
        if line.strip():
            try:
                value = json.loads(_whole_characters(line))
            except (ValueError, RecursionError) as error:
                yield Unreadable(
                    f"line {number}", f"not JSON: {getattr(error, 'msg', error)}. {_HINT}"
                )
            else:
                yield from _items(f"line {number}", value, mapper)


def read_document(text: TextIO, start: str, mapper: Mapper) -> Items:
    if start.lstrip().startswith("["):
        values = ijson.items(_Utf8(text), "item", multiple_values=True)
    else:
        values = _listed(ijson.parse(_Utf8(text), multiple_values=True))
    number = 0
    try:
        for number, value in enumerate(values, 1):
            yield from _items(f"record {number}", value, mapper)
    except ijson.JSONError as error:
        said = error.args[0]  # As bytes, when its excerpt of the file cuts through a character.
        text_said = said.decode(errors="replace") if isinstance(said, bytes) else str(said)
        cause = text_said.partition("\n")[0].rstrip(".")
        where = f"it is not JSON, or is cut short, after record {number}"
        raise Problem(f"{where}: {cause}. {_HINT}") from None


def _listed(events: Iterator[tuple[str, str, Any]]) -> Iterator[Any]:
    """The items of an object's lists, such as `results`. An object without any is one record."""
    whole, item, had_items = ijson.ObjectBuilder(), ijson.ObjectBuilder(), False
    for prefix, event, value in events:
        # Plain values wait for the end, which shows whether they are records or a record's field.
        is_plain = prefix in _ITEMS and not event.startswith(("start_", "end_", "map_"))
        is_within = not is_plain and ".".join(prefix.split(".", 2)[:2]) in _ITEMS
        (item if is_within else whole).event(event, value)
        if event not in ("start_map", "start_array", "map_key"):
            if is_within and prefix in _ITEMS:
                yield item.value
                item, had_items = ijson.ObjectBuilder(), True
            elif not prefix:
                rest, names = whole.value, _LISTS + _GRAPH_LISTS
                yield {name: rest.get(name) or [] for name in names} if had_items else rest
                whole, had_items = ijson.ObjectBuilder(), False


def _items(place: str, value: Any, mapper: Mapper) -> Items:
    match value:
        case {"mapping": dict()}:
            yield from read_chatgpt(place, value)
        case {"chat_messages": list()}:
            yield from read_claude(place, value)
        case {"name": str(name), "entityType": str(kind)}:
            facts = value.get("observations") or []
            if not (isinstance(facts, list) and all(isinstance(each, str) for each in facts)):
                yield Unreadable(place, "observations: this should be a list of text")
                return
            for content in [f"{name} ({kind})", *(f"{name}: {fact}" for fact in facts)]:
                yield _fact(place, content, name)
        case (
            {"from": str(source), "relationType": str(relation), "to": str(target)}
            | {"source": str(source), "relationship": str(relation), "target": str(target)}
            | {"source": str(source), "relationship": str(relation), "destination": str(target)}
        ):
            yield _fact(place, f"{source} {relation.replace('_', ' ')} {target}", source, target)
        case dict() if lists := _lists_of_records(value, mapper):
            for number, each in enumerate((each for listed in lists for each in listed), 1):
                yield from _items(f"{place}, record {number}", each, mapper)
        case dict():
            yield Record(place, value)
        case str():
            yield Record(place, {"content": value})
        case _:
            yield Unreadable(place, "it is neither an object nor text")


def _lists_of_records(value: dict[str, Any], mapper: Mapper) -> list[list[Any]]:
    """Beside a content, a list such as `entities` is only one more field of that record."""
    lists = {n: value[n] for n in _LISTS + _GRAPH_LISTS if isinstance(value.get(n), list)}
    holds_objects = any(isinstance(each, dict) for n in _LISTS for each in lists.get(n, ()))
    is_record = lists and not holds_objects and mapper.has_content(value)
    return [] if is_record else list(lists.values())


def _fact(place: str, content: str, *entities: str) -> Record:
    return Record(place, {"content": content, "type": "Fact", "concepts": list(entities)})


def _whole_characters(text: str) -> str:
    """JavaScript that cut a string within an emoji leaves half of it, which is not text."""
    return _ESCAPE.sub(lambda found: r"\ufffd" if found[1] else found[0], text)


class _Utf8:
    """Text as the bytes that ijson reads."""

    def __init__(self, text: TextIO) -> None:
        self._text = text

    def read(self, size: int) -> bytes:
        parts = [self._text.read(size)]
        while "\\" in parts[-1][-_LONGEST_ESCAPE:]:
            parts.append(self._text.read(4 * _LONGEST_ESCAPE))
        return _whole_characters("".join(parts)).encode()
