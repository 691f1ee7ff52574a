"""Word-level differences."""

from difflib import SequenceMatcher
from itertools import takewhile
from typing import Literal

import regex

from ian_memory.api.models import Output

# Chinese and Japanese have no spaces, so there each character is a word.
_TOKEN = regex.compile(r"(?V1)[\w--[\p{Han}\p{Hiragana}]]+|\s+|\X")
# Matching takes quadratic time. Any hint or summary has fewer tokens than this.
_MOST_MATCHED = 4096


class Span(Output):
    op: Literal["equal", "delete", "insert"]
    text: str


def word_diff(before: str, after: str) -> list[Span]:
    """The spans that are not inserted spell `before`, and those not deleted spell `after`."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    pieces = [
        (old[:head], old[:head]),
        *_matched(old[head : len(old) - tail], new[head : len(new) - tail]),
        (old[len(old) - tail :], new[len(new) - tail :]),
    ]
    spans = []
    for removed, added in pieces:
        if removed:
            spans.append(Span(op="equal" if removed == added else "delete", text="".join(removed)))
        if added and added != removed:
            spans.append(Span(op="insert", text="".join(added)))
    return spans


def _common(old: list[str], new: list[str]) -> int:
    """How many tokens they both begin with."""
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _matched(old: list[str], new: list[str]) -> list[tuple[list[str], list[str]]]:
    if max(len(old), len(new)) > _MOST_MATCHED:
        return [(old, new)]
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    return [(old[a:b], new[c:d]) for _, a, b, c, d in opcodes]
