"""What every reader yields, and how a record's fields become a thought's."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias
from unicodedata import normalize

from ian_cli.importing.dates import DateOrder, parse_date
from ian_memory.thoughts.vocabulary import PEER_PREFIX, SERVER_AGENT


class Record(NamedTuple):
    place: str
    """Where it is in its file, such as `line 7`."""
    fields: Mapping[str, Any]
    """As the file names and spells them."""


class Unreadable(NamedTuple):
    place: str
    cause: str


class LeftOut(NamedTuple):
    """Something that is not meant to be imported."""

    reason: str


Items: TypeAlias = Iterator[Record | Unreadable | LeftOut]

ALIASES = {
    "content": "content memory text thought message body fact observation note notes description",
    "occurred_at": "occurred_at occurred created_at created date timestamp datetime time when",
    "thought_type": "thought_type type kind",
    "thought_role": "thought_role",
    "agent_id": "agent_id agent author",
    "agent_name": "agent_name",
    "session_id": "session_id session run_id",
    "peer": "peer peer_id user_id",
    "tags": "tags tag labels categories category",
    "concepts": "concepts keywords",
    "importance": "importance",
    "confidence": "confidence",
}
"""A thought's fields, with the names that files give them. An earlier name wins."""
_DAY_ALONE, _CLOCK = re.compile(r"(?=.*\d)[^:]+"), re.compile(r"\d\d?:\d\d")
_BLANKS = ("null", "n/a", "#n/a", "na", "nan", "none", "-", "\\n")
_BOOKKEEPING = frozenset(
    "id uuid hash chain_key content_hash prev_hash chain_hash position score why similarity "
    "created_at created updated_at supersedes signature_verified".split()
)


@dataclass
class Mapper:
    agent: str
    tags: list[str]
    date_order: DateOrder | None
    columns: Mapping[str, str]
    """The user's own name for a field."""
    unused: set[str] = field(default_factory=set)
    """Names that had a value, and no place in a thought."""

    def names_of(self, target: str) -> list[str]:
        given = self.columns.get(target)
        return [normal(given)] if given else ALIASES[target].split()

    def has_content(self, names: Iterable[str]) -> bool:
        return not set(self.names_of("content")).isdisjoint(map(normal, names))

    def thought(self, record: Record) -> dict[str, Any] | None:
        """None for one that is no longer live. Raises `ValueError`, naming the field."""
        left = {normal(name): value for name, value in record.fields.items() if _is_given(value)}
        if not _is_blank(left.pop("superseded_by", "-")) or _is_yes(left.pop("archived", "")):
            return None
        if _DAY_ALONE.fullmatch(str(left.get("date"))) and _CLOCK.match(str(left.get("time"))):
            left["date"] = f"{left['date']} {left.pop('time')}"
        thought: dict[str, Any] = {}
        for target in ALIASES:
            names = [name for name in self.names_of(target) if name in left]
            if target != "content":
                names = [name for name in names if not _is_blank(left[name])]
            if names:
                try:
                    thought[target] = self._converted(target, left.pop(names[0]))
                except ValueError as error:
                    raise ValueError(f"{names[0]}: {error}") from None
        if "content" not in thought:
            raise ValueError(
                "it has no content. If that has another name, use --column content=NAME"
            )
        self.unused |= {name for name in left.keys() - _BOOKKEEPING if not _is_blank(left[name])}
        peers = (
            [PEER_PREFIX + thought.pop("peer").removeprefix(PEER_PREFIX)]
            if "peer" in thought
            else []
        )
        thought["tags"] = [*thought.get("tags", []), *peers, *self.tags]
        if thought.get("agent_id", SERVER_AGENT).casefold() == SERVER_AGENT:
            thought["agent_id"] = self.agent
        return thought

    def _converted(self, target: str, value: Any) -> Any:
        if target in ("tags", "concepts"):
            return _labels(value)
        if isinstance(value, dict | list | bool):
            raise ValueError("this should be text or a number")
        if target == "occurred_at":
            return parse_date(normalize("NFKC", str(value)), self.date_order)
        if target in ("importance", "confidence"):
            return _fraction(normalize("NFKC", str(value)))
        return str(value) if target == "content" else str(value).strip()


@lru_cache(maxsize=1024)
def normal(name: str) -> str:
    """`Created At`, `createdAt` and `created_at` are one name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", name))
    return "_".join(re.findall(r"[^\W_]+", spaced)).casefold()


def _is_yes(value: Any) -> bool:
    return str(value).strip().casefold() in ("true", "yes", "1")


def _is_given(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value.strip())
    return value is not None and value is not False and value not in ([], {})


def _is_blank(value: Any) -> bool:
    """What databases and spreadsheets write for no value."""
    return isinstance(value, str) and value.strip().casefold() in _BLANKS


def _labels(value: Any) -> list[str]:
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value) if value.lstrip().startswith("[") else value
    if isinstance(value, str):
        value = [part.strip().strip("[]\"'") for part in re.split(r"[,;|\n]", value)]
    labels = value if isinstance(value, list) else [value]
    if any(isinstance(label, dict | list) for label in labels):
        raise ValueError("this should be a list of words")
    return [str(label).strip() for label in labels if _is_given(label)]


def _fraction(text: str) -> float:
    """Being at most 1, it can have a comma only as its decimal point."""
    number = text.strip().replace(",", ".")
    try:
        return float(number[:-1]) / 100 if number.endswith("%") else float(number)
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not a number from 0 to 1") from None
