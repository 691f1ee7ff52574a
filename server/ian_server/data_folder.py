"""The folder in which embedded mode keeps everything."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ian_common.durable_files import write_durably
from ian_common.errors import CannotStart
from ian_common.keyring import format_master_key, parse_master_key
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

    def master_key(self, data_depends_on_one: bool) -> Key:
        """Made only for a database that has never had one."""
        file = self.path / "master.key"
        if file.exists():
            return parse_master_key(
                file.read_text(encoding="utf-8-sig", errors="replace"), str(file)
            )
        if data_depends_on_one:
            raise CannotStart(
                f"The master key is missing, and this data cannot be read without it. Put {file} "
                "back from your backup, or set IANAGENTS_MASTER_KEY. Nothing has been changed."
            )
        key = Key.generate()
        write_durably(file, (format_master_key(key) + "\n").encode())
        return key
