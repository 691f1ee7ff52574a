"""Holds what must outlive the database: each chain's latest checkpoint, and retractions."""

import asyncio
from pathlib import Path
from typing import Protocol

from ian_common.durable_files import write_durably


class Witness(Protocol):
    async def latest(self, name: str) -> bytes | None:
        """What was last kept, by any process."""

    async def keep(self, name: str, sealed: bytes) -> None:
        """Returns once it is durable."""

    async def names(self) -> set[str]: ...


class FileWitness:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(mode=0o700, exist_ok=True)

    async def latest(self, name: str) -> bytes | None:
        file = self._folder / name
        return file.read_bytes() if file.exists() else None

    async def keep(self, name: str, sealed: bytes) -> None:
        await asyncio.to_thread(write_durably, self._folder / name, sealed)

    async def names(self) -> set[str]:
        return {file.name for file in self._folder.iterdir() if not file.suffix}
