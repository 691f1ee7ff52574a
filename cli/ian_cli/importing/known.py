"""What a chain already holds. The chain is the only record of earlier imports, so none expires."""

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any
from unicodedata import normalize

import msgspec

from ian_common import clock
from ian_memory.thoughts.appending import NewThought
from ian_memory.thoughts.vocabulary import peers_among
from ianagents import ApiError, IanClient
from ianagents.proofs import content_hash
from ianagents.proofs.events import open_event


class Known:
    """A record is known by its words, its peer and as much of its time as it gives."""

    def __init__(self) -> None:
        self._held: Counter[bytes] = Counter()
        self._erased: set[bytes] = set()
        self._in_file: Counter[bytes] = Counter()

    def learn(self, client: IanClient, chain: str) -> Iterator[None]:
        """Yields at each thought. Only a bundle has the hashes of those that were erased."""
        try:
            for line in _lines(part["text"] for part in client.export_bundle_stream(chain)):
                given: dict[str, Any] = msgspec.json.decode(line)
                if "leaf" not in given:
                    continue
                _, event, text, _ = open_event(given)
                if event["kind"] != "thought.appended":
                    continue
                time = event["at"] if event.get("occurred_at") is None else event["occurred_at"]
                if text:
                    self._held.update(_keys(_words(text["content"], text.get("tags", ())), time))
                else:
                    self._erased.update(_keys(event["content_hash"], time))
                yield
        except ApiError as error:
            if error.code != "chain_not_found":
                raise

    def start_file(self) -> None:
        self._in_file.clear()

    def was_erased(self, thought: NewThought) -> bool:
        return _keys(content_hash(thought.content), thought.occurred_at)[-1] in self._erased

    def admit(self, thought: NewThought) -> bool:
        """Whether it is new. A file that says a thing twice is owed two thoughts."""
        keys = _keys(_words(thought.content, thought.tags), thought.occurred_at)
        self._in_file[keys[-1]] += 1
        if is_new := self._in_file[keys[-1]] > self._held[keys[-1]]:
            self._held.update(keys)
        return is_new


def _words(content: str, tags: Iterable[str]) -> str:
    return repr((normalize("NFC", content).split(), sorted(peers_among(tags))))


def _keys(identity: str, time: int | None) -> list[bytes]:
    """For no time, for the day and for the instant, as far as `time` goes."""
    times = [None] if time is None else dict.fromkeys([None, time - time % clock.DAY, time])
    return [blake2b(f"{each} {identity}".encode(), digest_size=15).digest() for each in times]


def _lines(pieces: Iterable[str]) -> Iterator[str]:
    unfinished = ""
    for piece in pieces:
        *lines, unfinished = (unfinished + piece).split("\n")
        yield from lines
