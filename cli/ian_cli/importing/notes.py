"""Markdown that people write, such as CLAUDE.md: a thought for each list item and paragraph."""

import re
from collections.abc import Iterable, Iterator
from textwrap import dedent
from typing import Any, NamedTuple

from markdown_it import MarkdownIt

from ian_cli.agents.edits import BLOCK
from ian_cli.importing.exports import context_entry
from ian_cli.importing.records import Items, Record

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(\w[\w-]*:.*?\n)---[ \t]*$", re.DOTALL | re.MULTILINE)
_PROPERTY = re.compile(r"^(date|created|tags):(.*(?:\n[ \t]*- .*)*)", re.MULTILINE)
_DAY = re.compile(r"\b\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])\b")
_COMMENTS = re.compile(r"(?:<!--(?:(?!-->).)*-->\s*)+|\(\d+ more not shown\)", re.DOTALL)
_FILE_NAME = re.compile(r"\S+\.md", re.IGNORECASE)
_CODE = ("fence", "code_block")


class _Block(NamedTuple):
    kind: str
    line: int
    text: str
    level: int = 0
    """A heading's."""


def read_notes(text: str, file_name: str) -> Items:
    shared: dict[str, Any] = {}
    if day := _DAY.search(file_name):
        shared["date"] = day[0]
    if front := _FRONT_MATTER.match(text):
        for name, written in sorted(_PROPERTY.findall(front[1]), reverse=True):
            uncommented = re.sub(r" # .*", "", written)
            if value := re.sub(r"\n\s*- ", ",", uncommented).strip().strip("\"'"):
                shared["date" if name == "created" else name] = value
    for unwanted in (_FRONT_MATTER, BLOCK):
        text = unwanted.sub(lambda found: "\n" * found[0].count("\n"), text)
    headings: list[_Block] = []
    for block, following in _paired(_with_introductions(_blocks(text))):
        if block.kind == "heading_open":
            headings = [each for each in headings if each.level < block.level]
            # With nothing under it, a heading of several words is a note itself.
            if (following and not 0 < following.level <= block.level) or " " not in block.text:
                headings.append(block)
                continue
        titles = [each.text for each in headings]
        fields = context_entry(block.text, titles[-1] if titles else "")
        yield Record(f"line {block.line + 1}", fields or _note(block, titles, shared))


def _note(block: _Block, titles: list[str], shared: dict[str, Any]) -> dict[str, Any]:
    """Headings stay with the text: under "Never", an item means its opposite."""
    path = " > ".join(title for title in titles if title and not _FILE_NAME.fullmatch(title))
    fields = {**shared, "content": f"{path}: {block.text}" if path else block.text}
    if days := _DAY.findall(path):
        fields["date"] = days[-1]
    return fields


def _blocks(text: str) -> Iterator[_Block]:
    # As references, the lines that give links their addresses would be in no block.
    parser = MarkdownIt().enable("table").disable(["inline", "reference"])
    lines, tokens = text.split("\n"), parser.parse(text)
    for index, token in enumerate(tokens):
        is_item = token.type == "list_item_open" and token.level == 1
        if not (token.map and (is_item or token.level == 0)) or token.type.endswith("list_open"):
            continue
        start, end = token.map
        if token.type == "heading_open":
            yield _Block(token.type, start, tokens[index + 1].content, int(token.tag[1]))
            continue
        source = "\n".join(line.rstrip() for line in lines[start:end])
        if is_item:
            first, _, rest = source.partition("\n")
            source = f"{first.partition(token.markup)[2].strip()}\n{dedent(rest)}"
        source = source.strip()
        if source and token.type != "hr" and not _COMMENTS.fullmatch(source):
            yield _Block(token.type, start, source)


def _paired(blocks: Iterable[_Block]) -> Iterator[tuple[_Block, _Block | None]]:
    listed = list(blocks)
    return zip(listed, [*listed[1:], None], strict=False)


def _with_introductions(blocks: Iterable[_Block]) -> Iterator[_Block]:
    """A paragraph that ends in a colon is said again before each item of its list."""
    introduction = ""
    for block, following in _paired(blocks):
        next_kind = following.kind if following else ""
        is_lead = block.kind == "paragraph_open" and block.text.rstrip("*_").endswith(":")
        if is_lead and next_kind in ("list_item_open", "table_open", *_CODE):
            introduction = block.text
        elif introduction:
            is_item = block.kind == "list_item_open"
            yield block._replace(text=f"{introduction}{' ' if is_item else chr(10)}{block.text}")
            if not (is_item and next_kind == block.kind):
                introduction = ""
        else:
            yield block
