"""The folder in which embedded mode keeps everything."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ian_common.errors import CannotStart
from ian_common.keyring import read_master_key
from ian_common.sealing import Key


class FolderInUse(CannotStart):
    pass


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @property
    def postgres(self) -> Path:
        return self.path / "postgres"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = (self.path / "server.lock").open("a")
        except OSError as error:
            raise CannotStart(f"Cannot use {self.path} as the data folder: {error}") from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FolderInUse(
                    f"Another ianagents server is already using {self.path}. "
                    "Stop it, or choose another --data-dir."
                ) from None
            yield

    @property
    def master_key_file(self) -> Path:
        return self.path / "master.key"

    def master_key(self) -> Key | None:
        return read_master_key(self.master_key_file) if self.master_key_file.exists() else None
