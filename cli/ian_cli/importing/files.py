"""Opens a file, and hands it to the reader of its format."""

import csv
import io
import zipfile
import zlib
from pathlib import PurePath
from typing import IO

from ian_cli.importing import documents, exports
from ian_cli.importing.notes import read_notes
from ian_cli.importing.records import Items, LeftOut, Mapper, Unreadable
from ian_cli.importing.tables import read_table
from ian_cli.terminal import Problem

_FORMATS = {
    "markdown": ".md .markdown .mdc .txt",
    "csv": ".csv .tsv",
    "json": ".json",
    "jsonl": ".jsonl .ndjson",
    "zip": ".zip",
}
_GLANCE = 2**20
_MAX_NOTES = 2**24


def read_file(file: IO[bytes], name: str, form: str | None, encoding: str, mapper: Mapper) -> Items:
    """A fault that ends the reading comes as the last item. What came before it is good."""
    suffix = PurePath(name).suffix.lower()
    form = form or next((each for each, ends in _FORMATS.items() if suffix in ends.split()), None)
    try:
        if form is None:
            raise Problem(f"its name does not give its format. Use --format {'|'.join(_FORMATS)}")
        if form == "zip":
            yield from _read_archive(file, encoding, mapper)
        else:
            newline = "" if form == "csv" else None
            text = io.TextIOWrapper(file, encoding, newline=newline)
            yield from _read_text(text, PurePath(name).name, form, mapper)
            text.detach()
    except UnicodeError:
        yield Unreadable(
            "", "it is not UTF-8. Save it so, or use --encoding, such as cp1252 or utf-16"
        )
    except (Problem, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        yield Unreadable("", str(error))


def _read_text(text: io.TextIOWrapper, name: str, form: str, mapper: Mapper) -> Items:
    start = text.read(_GLANCE)
    text.seek(0)
    if "\0" in start[:4]:
        raise UnicodeError
    if not start.strip():
        raise Problem("it is empty")
    if form == "csv":
        return read_table(text, mapper)
    if form in ("json", "jsonl"):
        if documents.is_lines(start, named_so=form == "jsonl"):
            return documents.read_lines(text, mapper)
        return documents.read_document(text, start, mapper)
    if exports.is_export(start):
        return exports.read_export(text)
    notes = text.read(_MAX_NOTES)
    if text.read(1):
        raise Problem(f"notes can have {_MAX_NOTES:,} characters in one file. Split it")
    return read_notes(notes, name)


def _read_archive(file: IO[bytes], encoding: str, mapper: Mapper) -> Items:
    with zipfile.ZipFile(file) as archive:
        names = sorted(n for n in archive.namelist() if PurePath(n).match("conversations*.json"))
        if not names:
            raise Problem("it holds no conversations.json. Unzip it, and import the files")
        for name in names:
            try:
                member = archive.open(name)
            except RuntimeError:
                raise Problem("it has a password, or a rare compression. Unzip it first") from None
            with member:
                for item in read_file(member, name, "json", encoding, mapper):
                    if isinstance(item, LeftOut):
                        yield item
                    else:
                        yield item._replace(place=f"{name} {item.place}".strip())
