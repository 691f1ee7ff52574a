"""Whether two texts are alike, and whether they say exactly the same."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

_BITS = [1 << bit for bit in range(256)]
_ASCII_WORDS = "".join(c.lower() if c.isalnum() or c == "_" else " " for c in map(chr, range(128)))
# Scripts without spaces have no words to compare, so each character counts as one.
_WORD = regex.compile(r"(?V1)[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\w--\p{Han}]+")
_ARTICLES = frozenset({"a", "an", "the"})
_FOLLOW_A_NAME = frozenset(("is was has and or to in on of as by with from before after").split())
_TURNED_BY_A = frozenset({"few", "little"})
_SENTENCE_ENDS = (".", "!", "?")


class Words(NamedTuple):
    distinct: frozenset[str]
    sketch: int
    """A bit for each word. Two texts differ in at least as many words as their sketches do bits."""


# A draft's words are wanted again a moment later, once it is a recent thought.
@lru_cache(maxsize=4)
def words_of(text: str) -> Words:
    if text.isascii():
        found = text.translate(_ASCII_WORDS).split()
    else:
        found = _WORD.findall(unicodedata.normalize("NFC", text).casefold())
    distinct = frozenset(found or text.split())
    return Words(distinct, sum({_BITS[hash(word) & 255] for word in distinct}))


def same_statement(first: str, second: str) -> bool:
    """The same words in the same order, but for spacing, a last full stop, articles and capitals.

    In doubt the answer is no: keeping a repeat costs little, and dropping a fact costs much.
    """
    ours, theirs = _statement(first), _statement(second)
    if len(ours) != len(theirs) or _is_nested_otherwise(first, second):
        return False
    fold = str.casefold if _is_shouted(first) or _is_shouted(second) else _plain
    return all(
        a == b or (fold(a) == fold(b) and not _is_delicate(a, before))
        for a, b, before in zip(ours, theirs, ["", *ours], strict=False)
    )


def _is_nested_otherwise(first: str, second: str) -> bool:
    """In code, YAML and lists, indentation says what belongs to what."""
    ours, theirs = _depths(first), _depths(second)
    return len(ours) == len(theirs) and ours != theirs


def _depths(text: str) -> list[int]:
    indents = [len(line) - len(line.lstrip()) for line in text.splitlines() if line.strip()]
    depths = {indent: depth for depth, indent in enumerate(sorted(set(indents)))}
    return [depths[indent] for indent in indents]


def _statement(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", text).strip()
    if regex.search(r"[^\s.][.。]$", text):
        text = text[:-1]
    words = text.split()
    return [word for index, word in enumerate(words) if not _is_article(words, index)] or words


def _is_article(words: list[str], index: int) -> bool:
    """Not the A of "plan A works", nor the a of "set a to 1", "a = 1" or "a few errors"."""
    word = words[index]
    if word.lower() not in _ARTICLES or index + 1 == len(words):
        return False
    if word.lower() != "a":
        return True
    following = words[index + 1]
    if following.lower().strip(",;:.!?") in _TURNED_BY_A:
        return False
    opens_sentence = index == 0 or words[index - 1].endswith(_SENTENCE_ENDS)
    is_name = not following[0].isalpha() or following.lower() in _FOLLOW_A_NAME
    return not is_name and (word == "a" or opens_sentence)


def _plain(word: str) -> str:
    """Drops an initial capital. Any other may mean something, as in US, mW and parseURL."""
    return word.lower() if word.istitle() else word


def _is_shouted(text: str) -> bool:
    return text.isupper() and len(text.split()) > 2


def _is_delicate(word: str, before: str) -> bool:
    """Units, single letters, paths and identifiers differ by case alone."""
    letters = word.strip(",;:.!?")
    is_unit = before[-1:].isdigit() and len(letters) <= 4
    is_letter = len(letters) == 1 and letters.lower() != "i"
    return is_unit or is_letter or not regex.fullmatch(r"[\p{L}\p{M}'’-]+", letters)
