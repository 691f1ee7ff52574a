"""What every reader yields, and how a record's fields become a thought's."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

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
BLANKS = ("null", "n/a", "#n/a", "na", "nan", "none", "-", "\\n")
_BOOKKEEPING = frozenset(
    "id uuid hash chain_key content_hash prev_hash chain_hash position score why similarity "
    "updated_at supersedes signature_verified".split()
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

    def thought(self, record: Record) -> dict[str, Any]:
        """Raises `ValueError`, naming the field."""
        left = {normal(name): value for name, value in record.fields.items() if _is_given(value)}
        thought: dict[str, Any] = {}
        for target in ALIASES:
            for name in self.names_of(target):
                value = left.pop(name, None) if target not in thought or _is_date(target) else None
                if value is None or target in thought or (target != "content" and _is_blank(value)):
                    continue
                try:
                    thought[target] = self._converted(target, value)
                except ValueError as error:
                    raise ValueError(f"{name}: {error}") from None
        if "content" not in thought:
            raise ValueError(
                "it has no content. If that has another name, use --column content=NAME"
            )
        self.unused |= left.keys() - _BOOKKEEPING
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
        if _is_date(target):
            return parse_date(str(value), self.date_order)
        if target in ("importance", "confidence"):
            return _fraction(str(value))
        return str(value) if target == "content" else str(value).strip()


@lru_cache(maxsize=1024)
def normal(name: str) -> str:
    """`Created At`, `createdAt` and `created_at` are one name."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def _is_date(target: str) -> bool:
    return target == "occurred_at"


def _is_given(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value.strip())
    return value is not None and value is not False and value not in ([], {})


def _is_blank(value: Any) -> bool:
    """What databases and spreadsheets write for no value."""
    return isinstance(value, str) and value.strip().casefold() in BLANKS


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
