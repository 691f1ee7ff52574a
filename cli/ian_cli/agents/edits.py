"""Changes to the user's files. All are worked out, and shown, before any is written."""

import difflib
import re
from collections.abc import Callable, Iterator, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from ian_cli.agents import jsonc
from ian_cli.agents.masking import masked
from ian_cli.terminal import Problem
from ian_common.durable_files import write_durably

BLOCK_START, BLOCK_END = "<!-- ianagents -->", "<!-- /ianagents -->"
BLOCK = re.compile(f"{BLOCK_START}(?:(?!{BLOCK_START}).)*?{BLOCK_END}", re.DOTALL)
"""Our part of a Markdown file."""

_BOM = "\ufeff"


class Edit(NamedTuple):
    file: Path
    before: str
    after: str

    def diff(self) -> Iterator[str]:
        """Without context, and masked: these files often hold the keys of other services."""
        lines = difflib.unified_diff(self.before.splitlines(), self.after.splitlines(), n=0)
        return (masked(line) for line in list(lines)[2:] if not line.startswith("@@"))

    def write(self) -> None:
        target = self.file.resolve()  # A link into a dotfiles folder must stay a link.
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
        mode = target.stat().st_mode
        write_durably(target, self.after.encode())
        target.chmod(mode)


def edited(file: Path, change: Callable[[str], str]) -> Edit:
    """`change` sees plain newlines. The file keeps its own, and its byte-order mark."""
    try:
        before = file.read_bytes().decode() if file.exists() else ""
        text = before.removeprefix(_BOM).replace("\r\n", "\n")
        after = change(text)
    except UnicodeDecodeError:
        raise Problem(f"{file} is not UTF-8 text. Nothing was changed.") from None
    except Problem as problem:
        raise Problem(f"{file}: {problem}. Nothing was changed.") from None
    if after == text:
        return Edit(file, before, before)
    newline = "\r\n" if "\r\n" in before else "\n"
    return Edit(file, before, _BOM * before.startswith(_BOM) + after.replace("\n", newline))


def json_edit(
    file: Path, members: Callable[[Any], dict[tuple[str, ...], Any]], lenient: bool
) -> Edit:
    """`members` is given the document, and says what to put at which paths."""

    def change(text: str) -> str:
        text = text if text.strip() else "{}\n"
        for path, value in members(jsonc.loads(text, lenient)).items():
            text = jsonc.with_member(text, path, value)
        return text

    return edited(file, change)


def toml_edit(file: Path, update: Callable[[MutableMapping[str, Any]], None]) -> Edit:
    def change(text: str) -> str:
        try:
            document = tomlkit.parse(text)
        except tomlkit.exceptions.TOMLKitError as error:
            raise Problem(f"it is not TOML: {error}") from None
        expected = document.unwrap()
        update(expected)
        if expected == document.unwrap():
            return text
        update(document)
        # A table that is written in pieces cannot always be added to.
        if tomlkit.parse(after := document.as_string()).unwrap() != expected:
            raise Problem("its tables cannot be added to as they are. Write them as [headers]")
        return after

    return edited(file, change)


def block_edit(file: Path, body: str, preamble: str = "") -> Edit:
    block = f"{BLOCK_START}\n{body}\n{BLOCK_END}"

    def change(text: str) -> str:
        if BLOCK.search(text):
            return BLOCK.sub(lambda _: block, text)
        return f"{text.rstrip(chr(10))}\n\n{block}\n" if text.strip() else f"{preamble}{block}\n"

    return edited(file, change)
