"""Counts tokens without knowing which model will read the text, and so errs on the high side."""

import re

# Tokenizers hold pairs of letters, and common endings. Of the rest they may hold only bytes.
_ASCII_PIECE = re.compile(r" ?(?:[A-Za-z][a-z](?:[denrst](?![a-z]))?|[!-/:-~])|[\x00-\x7f]")
MAX_BYTES_EACH = 4
# Basic Cyrillic is common enough that a letter is one token at most, not one for each byte.
_WHOLE_LETTER = re.compile("[а-я]")


def estimate(text: str) -> int:
    """At least what common tokenizers count, in any script. Whole lines add up exactly."""
    rest, pieces = _ASCII_PIECE.subn("", text)
    return pieces + len(rest.encode()) - len(_WHOLE_LETTER.findall(rest))


def fits(text: str, tokens: int) -> bool:
    """Costs no more than `tokens` warrants, however long the text is."""
    return len(text) <= MAX_BYTES_EACH * tokens and estimate(text) <= tokens
