"""What these thoughts hold in `details`. Never a UUID: a fork renames those only in refs."""

from typing import Any, TypeAlias

import msgspec

SELF_TYPES = ("Identity", "Belief")


class _Facts(msgspec.Struct, frozen=True, tag_field="cerebro", gc=False):
    pass


class Need(_Facts, frozen=True, tag="drive"):
    name: str = ""
    hours_to_full: float = 24.0


class Relief(_Facts, frozen=True, tag="satisfaction"):
    amount: float


class Due(_Facts, frozen=True, tag="prediction"):
    due_at: int


class Outcome(_Facts, frozen=True, tag="outcome"):
    """Whether a prediction came true, or a procedure worked."""

    holds: bool


class Situation(_Facts, frozen=True, tag="procedure"):
    situation: str


class Link(_Facts, frozen=True, tag="link"):
    """From the thought's first ref to its second."""

    relation: str


class Verdict(_Facts, frozen=True, tag="verdict"):
    routed_layer: str
    routed_state: str
    layer: str
    state: str


Facts: TypeAlias = Need | Relief | Due | Outcome | Situation | Link | Verdict


def facts_in(details: dict[str, Any] | None) -> Facts | None:
    if not details or "cerebro" not in details:
        return None
    try:
        facts: Facts = msgspec.convert(details, Facts)
    except msgspec.ValidationError:
        return None
    return facts
