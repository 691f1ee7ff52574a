"""What a check says."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "failed"]
    detail: str
    """If it is not ok, this says what to do."""
