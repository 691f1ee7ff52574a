"""Word-level differences."""

import re
from difflib import SequenceMatcher
from typing import Literal

from ian_memory.api.models import Output

_TOKEN = re.compile(r"\w+|\s+|.")


class Span(Output):
    op: Literal["equal", "delete", "insert"]
    text: str


def word_diff(before: str, after: str) -> list[Span]:
    """The spans that are not inserted spell `before`, and those not deleted spell `after`."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    spans = []
    for op, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        if removed := "".join(old[old_from:old_to]):
            spans.append(Span(op="equal" if op == "equal" else "delete", text=removed))
        if op != "equal" and (added := "".join(new[new_from:new_to])):
            spans.append(Span(op="insert", text=added))
    return spans
