"""Checks each record as the server would, and sends the new ones in batches."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from rich.console import Console
from rich.progress import Progress

from ian_cli.importing.files import read_file
from ian_cli.importing.known import Known
from ian_cli.importing.records import LeftOut, Mapper, Record, Unreadable
from ian_cli.terminal import one_line
from ian_memory.api.failures import invalid
from ian_memory.thoughts.appending import NewThought
from ianagents import IanClient

# Well inside a request's limits, so that agents' own writes never wait long behind a batch.
_BATCH_THOUGHTS, _BATCH_BYTES = 250, 2**21


@dataclass
class Tally:
    added: int = 0
    already_there: int = 0
    failed: int = 0
    left_out: Counter[str] = field(default_factory=Counter)


@dataclass
class Importer:
    client: IanClient
    chain: str
    mapper: Mapper
    preview: Callable[[Any], None] | None
    """In a dry run, is given each thought in place of the server."""
    tally: Tally = field(default_factory=Tally)

    def __post_init__(self) -> None:
        self._known = Known()
        self._batch: list[Any] = []
        self._bytes = 0
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False)

    def run(self, files: list[Path], form: str | None, encoding: str) -> None:
        is_hidden = self.preview is not None or not self._console.is_terminal
        with Progress(console=self._console, transient=True, disable=is_hidden) as bar:
            task = bar.add_task("Reading the chain", total=None)
            for _ in self._known.learn(self.client, self.chain):
                bar.advance(task)
            size = sum(file.stat().st_size for file in files)
            bar.reset(task, description="Importing", total=size)
            for file in files:
                with file.open("rb") as stream:
                    self._known.start_file()
                    done = 0
                    for item in read_file(stream, file.name, form, encoding, self.mapper):
                        self._take(file, item)
                        position = done if stream.closed else stream.tell()
                        bar.advance(task, position - done)
                        done = position
            self._send()

    def _take(self, file: Path, item: Record | Unreadable | LeftOut) -> None:
        match self._admit(item) if isinstance(item, Record) else item:
            case LeftOut(reason):
                self.tally.left_out[reason] += 1
            case Unreadable(place, cause):
                self.tally.failed += 1
                line = ": ".join(filter(None, [str(file), place, cause]))
                self._console.print(one_line(line), soft_wrap=True)

    def _admit(self, record: Record) -> Unreadable | LeftOut | None:
        try:
            if (fields := self.mapper.thought(record)) is None:
                return LeftOut("superseded or archived thoughts")
            thought = NewThought.model_validate(fields)
        except ValidationError as error:
            return Unreadable(record.place, invalid(error).message)
        except ValueError as error:
            return Unreadable(record.place, str(error))
        if self._known.was_erased(thought):
            return LeftOut("thoughts that were erased from this chain")
        if not self._known.admit(thought):
            self.tally.already_there += 1
            return None
        self._batch.append(fields)
        self._bytes += len(json.dumps(fields))
        if len(self._batch) >= _BATCH_THOUGHTS or self._bytes >= _BATCH_BYTES:
            self._send()
        return None

    def _send(self) -> None:
        if self.preview:
            for fields in self._batch:
                self.preview(fields)
        elif self._batch:
            # What the server's dedup skipped would be missing, and be sent again, at every run.
            thoughts = [fields | {"dedup": False} for fields in self._batch]
            self.client.append_batch(self.chain, thoughts)
        self.tally.added += len(self._batch)
        self._batch, self._bytes = [], 0
