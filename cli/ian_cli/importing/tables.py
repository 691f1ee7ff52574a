"""CSV, as spreadsheets save it."""

import csv
import re
from collections import Counter
from itertools import chain, islice
from typing import NamedTuple, TextIO

from ian_cli.importing.records import ALIASES, Items, LeftOut, Mapper, Record, Unreadable, normal
from ian_cli.terminal import Problem

_DELIMITERS = ",;\t|"
_LINES_TO_HEADER = 50
_VALUE = re.compile(r"[\d_]+$|\d{4}")
# Far past a thought's limit, so that a long cell fails by itself, and not the rest of the file.
_MAX_CELL = 2**24


class _Header(NamedTuple):
    is_sure: bool
    """It names two fields or more."""
    has_content: bool
    width: int
    line: int
    delimiter: str


def read_table(text: TextIO, mapper: Mapper) -> Items:
    csv.field_size_limit(_MAX_CELL)
    top = list(islice(text, _LINES_TO_HEADER))
    header = _header_among(top, mapper)
    yield from (LeftOut("lines above the header") for line in top[: header.line] if normal(line))
    lines = chain(top[header.line :], text)
    rows = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    names = next(rows)
    if twice := [name for name, n in Counter(map(normal, names)).items() if name and n > 1]:
        raise Problem(f"the header has the column {twice[0]} twice. Rename one")
    while True:
        place = f"line {header.line + rows.line_num + 1}"
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            end = header.line + rows.line_num
            yield Unreadable(
                place, f"a quotation mark is unmatched, from here to line {end}: {error}"
            )
            continue
        if cells == names or not "".join(cells).strip():
            continue
        if "".join(cells[len(names) :]).strip():
            cause = f"Put quotation marks around text that holds {header.delimiter!r}"
            yield Unreadable(place, f"it has more cells than the header. {cause}")
        elif len(cells) == 1 < header.width:
            yield Unreadable(place, f"it has one cell, and the header has {header.width}")
        else:
            named = enumerate(zip(names, cells, strict=False), 1)
            fields = {name.strip() or f"column {n}": cell.strip() for n, (name, cell) in named}
            yield Record(place, fields)


def _header_among(lines: list[str], mapper: Mapper) -> _Header:
    """A title may come before it. A cell that happens to say "note" must not make a row one."""
    known = {name for target in ALIASES for name in mapper.names_of(target)}
    candidates, widest = [], dict.fromkeys(_DELIMITERS, 0)
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [normal(cell) for cell in cells if cell.strip()]
            has_content = mapper.has_content(names)
            is_like_a_row = widest[delimiter] >= max(len(names), 2) or any(map(_VALUE.match, names))
            is_sure = len(known.intersection(names)) > 1
            if is_sure or (has_content and not is_like_a_row):
                candidates.append(_Header(is_sure, has_content, len(names), number, delimiter))
            widest[delimiter] = max(widest[delimiter], len(names))
    header = max(candidates, key=lambda each: (each.is_sure, each.width > 1), default=None)
    if not (header and header.has_content):
        raise Problem(
            "no header has a column named content, text, memory or note. "
            "Add a header, or name the column with --column content=NAME"
        )
    return header
