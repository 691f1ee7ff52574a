"""Keeps a framework's JSON documents as thoughts of one type, found by labels."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from ianagents.client import IanClient
from ianagents.errors import ApiError

if TYPE_CHECKING:
    from ianagents.types import NewThought, ThoughtDetail

MAX_PAGE = 100
_MAX_BULK = 1000


def label(kind: str, name: object) -> str:
    """A tag for any name. The server trims tags and bounds them, so a name is not one itself."""
    return f"{kind}:{sha256(json.dumps(name).encode()).hexdigest()[:32]}"


@dataclass(frozen=True)
class Shelf:
    client: IanClient
    chain_key: str
    agent_id: str
    thought_type: str
    erases: bool
    """Whether removing destroys the text. If not, it is archived."""

    def add(self, documents: Iterable[object], tags: list[str]) -> None:
        """In order, all or nothing."""
        if thoughts := [self._thought(each, tags) for each in documents]:
            self.client.append_batch(self.chain_key, thoughts)

    def replace(self, uuid: str, document: object, tags: list[str]) -> bool:
        """False if another writer replaced or erased it first."""
        thought: Any = self._thought(document, tags)
        try:
            self.client.supersede(**thought, supersedes=uuid, chain_key=self.chain_key)
        except ApiError as error:
            if error.code not in ("already_superseded", "not_found"):
                raise
            return False
        return True

    def remove(self, uuids: list[str]) -> int:
        """How many of them this call removed, and not some other."""
        removed = 0
        for start in range(0, len(uuids), _MAX_BULK):
            some = uuids[start : start + _MAX_BULK]
            with _allowing("not_found"):
                if self.erases:
                    removed += self.client.delete_bulk(some, chain_key=self.chain_key)["deleted"]
                else:
                    removed += self.client.archive_bulk(some, chain_key=self.chain_key)["updated"]
        return removed

    def clear(self, tag: str) -> None:
        """Erasing reaches earlier versions too."""
        self.remove([each["uuid"] for each in self.newest(tag, with_history=self.erases)])

    def newest(
        self, tag: str, expected: int = MAX_PAGE, with_history: bool = False
    ) -> Iterator[ThoughtDetail]:
        """Newest first, fetched as they are needed."""
        with _allowing("chain_not_found"):
            for page in self.client.pages(
                self.client.traverse,
                self.chain_key,
                thought_types=[self.thought_type],
                tags_all=[tag],
                chunk_size=max(1, min(expected, MAX_PAGE)),
                include_superseded=with_history,
                include_archived=with_history,
            ):
                yield from page["thoughts"]

    def recalled(self, query: str, tags: list[str]) -> Iterator[tuple[ThoughtDetail, float]]:
        """Those that bear on the query, best first, with their scores."""
        with _allowing("chain_not_found"):
            for each in self.client.recall(
                query,
                chain_key=self.chain_key,
                thought_types=[self.thought_type],
                tags_all=tags,
                limit=MAX_PAGE,
            )["thoughts"]:
                yield each, each["score"]

    def _thought(self, document: object, tags: list[str]) -> NewThought:
        return {
            "content": json.dumps(document, ensure_ascii=False, allow_nan=False),
            "agent_id": self.agent_id,
            "thought_type": self.thought_type,
            "tags": tags,
            "dedup": False,
        }


@contextmanager
def _allowing(code: str) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.code != code:
            raise
