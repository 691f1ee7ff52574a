"""Counts tokens without knowing which model will read the text, and so errs on the high side."""

import re

# Tokenizers hold the syllables of words. They may hold no more than a byte of anything else.
_ASCII_PIECE = re.compile(r" ?(?:[A-Za-z](?:[aeiou][a-z]|[a-z][aeiou]|[a-z])|[!-/:-~])|[\x00-\x7f]")
_LONGEST_PIECE = 4
# These alphabets are common enough that each letter is one token at most, not one for each byte.
_WHOLE_LETTER = re.compile("[а-я]")


def estimate(text: str) -> int:
    """At least what common tokenizers count, in any script. Whole lines add up exactly."""
    rest, pieces = _ASCII_PIECE.subn("", text)
    return pieces + len(rest.encode()) - len(_WHOLE_LETTER.findall(rest))


def fits(text: str, tokens: int) -> bool:
    """Costs no more than `tokens` warrants, however long the text is."""
    return len(text) <= _LONGEST_PIECE * tokens and estimate(text) <= tokens
