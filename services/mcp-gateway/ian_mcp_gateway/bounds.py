"""Keeps a reply small enough for a model's context, and says how to get the rest."""

from typing import Any

from pydantic_core import to_json

from ian_memory.api.models import Output, Text

# Clients cap a result at 25,000 tokens, and hashes take a token for every two bytes.
MAX_OUTPUT_BYTES = 40_000
OFFSET = "output_offset"
"""An argument that every reading tool takes, and that only a reply which was cut mentions."""
_ROOM_FOR_NOTES = 2000


def bounded(output: Output, may_repeat: bool) -> str:
    """`may_repeat` says that the call changes nothing, and so can be made again for the rest."""
    if isinstance(output, Text):
        if len(output.text.encode()) <= MAX_OUTPUT_BYTES + _ROOM_FOR_NOTES:
            return _whole(output)
        if may_repeat:
            return part_of(output, 0)
        return _cut(output.text, MAX_OUTPUT_BYTES) + "\n[Cut here.]"
    data = output.model_dump(mode="json", exclude_none=True)
    encoded = to_json(data)
    if len(encoded) <= MAX_OUTPUT_BYTES:
        return encoded.decode()
    notes = [_drop_items(data), _cut_strings(data)]
    if may_repeat:
        notes.append(f'To read this reply uncut, in parts, call again with "{OFFSET}": 0.')
    data["truncated"] = " ".join(filter(None, notes))
    return to_json(data).decode()


def part_of(output: Output, offset: int) -> str:
    """As much of the uncut reply as fits, from the character at `offset`."""
    rest = _whole(output)[offset:]
    part = _cut(rest, MAX_OUTPUT_BYTES)
    if len(part) == len(rest):
        return part
    return f'{part}\n[Cut here. For more, call again with "{OFFSET}": {offset + len(part)}.]'


def _whole(output: Output) -> str:
    if not isinstance(output, Text):
        return output.model_dump_json(exclude_none=True)
    if output.next_cursor is None:
        return output.text
    return f'{output.text}\n[Cut here. For more, call again with "cursor": "{output.next_cursor}".]'


def _drop_items(data: dict[str, Any]) -> str | None:
    """Shorten the longest lists from their ends, keeping any cursor true."""
    notes = []
    sizes = {name: len(to_json(each)) for name, each in data.items() if isinstance(each, list)}
    for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
        items, count = data[name], len(data[name])
        excess = len(to_json(data)) - MAX_OUTPUT_BYTES
        while excess > 0 and len(items) > 1:
            excess -= len(to_json(items.pop())) + 1
        if len(items) < count:
            notes.append(f"Showing {len(items)} of {count} {name}. {_how_to_continue(data, items)}")
    return " ".join(notes)


def _how_to_continue(data: dict[str, Any], items: list[Any]) -> str:
    if "has_more" in data and isinstance(items[-1], dict) and "uuid" in items[-1]:
        data.update(has_more=True, next_cursor=items[-1]["uuid"])
        return "Continue from next_cursor."
    if "offset" in data:
        return f"Continue with offset {data['offset'] + len(items)}."
    return "Narrow the request for the rest."


def _cut_strings(data: dict[str, Any]) -> str | None:
    limit, note = MAX_OUTPUT_BYTES, None
    while len(to_json(data)) > MAX_OUTPUT_BYTES and limit > 64:
        limit //= 2
        data.update(_shortened(data, limit))
        note = "Long values are cut where marked."
    return note


def _shortened(value: Any, limit: int) -> Any:
    if isinstance(value, dict):
        return {name: _shortened(each, limit) for name, each in list(value.items())[:limit]}
    if isinstance(value, list):
        return [_shortened(each, limit) for each in value[: max(1, limit // 64)]]
    if isinstance(value, str) and len(value.encode()) > limit:
        return _cut(value, limit) + "[cut]"
    return value


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
