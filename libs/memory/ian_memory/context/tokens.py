"""Counts tokens without knowing which model will read the text, and so errs on the high side."""

import math
import re
from functools import cache

from ian_memory.thoughts.english import COMMON_WORDS

MAX_BYTES_EACH = 7
# Tokenizers hold pairs of letters, and common endings. Of the rest they may hold only bytes.
_ASCII_PIECE = re.compile(r"(?: [A-Z]| ?[a-z])[a-z](?:[denrst](?![a-z]))?| ?[!-/:-~]|[\x00-\x7f]")
# Basic Cyrillic is common enough that a letter is one token at most, not one for each byte.
_WHOLE_LETTER = re.compile("[а-я]")
_WORD = re.compile(r" [A-Za-z][a-z]{2,12}\b")


def estimate(text: str) -> int:
    """At least what common tokenizers count, in any script. Whole lines add up exactly."""
    rest, pieces = _ASCII_PIECE.subn("", text)
    savings = _savings()
    saved = sum(savings.get(word, 0) for word in _WORD.findall(text))
    return pieces - saved + len(rest.encode()) - len(_WHOLE_LETTER.findall(rest))


def fits(text: str, tokens: int) -> bool:
    """Costs no more than `tokens` warrants, however long the text is."""
    return len(text) <= MAX_BYTES_EACH * tokens and estimate(text) <= tokens


@cache
def _savings() -> dict[str, int]:
    """How much less than its pieces a common word costs, after a space.

    A long one is counted as two tokens, for the sake of small vocabularies, and a capital as one.
    """
    savings = {}
    for word in COMMON_WORDS:
        pieces = len(_ASCII_PIECE.findall(word))
        saved = pieces - math.ceil((1 + len(word)) / MAX_BYTES_EACH)
        savings[f" {word}"], savings[f" {word.title()}"] = saved, max(saved - 1, 0)
    return savings
