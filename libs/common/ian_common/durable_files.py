"""Files that survive a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def writing_durably(file: Path) -> Iterator[BinaryIO]:
    """Replace a private file, whole or not at all."""
    file = file.resolve()
    if not (file.is_file() if file.exists() else file.parent.is_dir()):
        raise OSError(f"Cannot write {file}: name an ordinary file, in a folder that exists.")
    unfinished = file.with_name(f"{file.name}.unfinished")
    unfinished.touch(mode=0o600)
    try:
        with unfinished.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        unfinished.replace(file)
    finally:
        unfinished.unlink(missing_ok=True)
    folder = os.open(file.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def write_durably(file: Path, content: bytes) -> None:
    with writing_durably(file) as stream:
        stream.write(content)
