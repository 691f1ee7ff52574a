"""Whether two texts are alike, and whether they say exactly the same."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

from ian_memory.thoughts.english import ALSO_NAMES, COMMON_WORDS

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


class _Word(NamedTuple):
    text: str
    opens_sentence: bool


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
    # Where every word has a capital, none of them marks a name.
    marks_names = not (_is_headline(first) or _is_headline(second))
    return all(
        a.text == b.text
        or (
            fold(a.text) == fold(b.text)
            and not _is_delicate(a.text, before.text)
            and not (marks_names and _may_be_a_name(a, b))
        )
        for a, b, before in zip(ours, theirs, [_Word("", False), *ours], strict=False)
    )


def _is_nested_otherwise(first: str, second: str) -> bool:
    """In code, YAML and lists, indentation says what belongs to what."""
    ours, theirs = _depths(first), _depths(second)
    return len(ours) == len(theirs) and ours != theirs


def _depths(text: str) -> list[int]:
    indents = [len(line) - len(line.lstrip()) for line in text.splitlines() if line.strip()]
    depths = {indent: depth for depth, indent in enumerate(sorted(set(indents)))}
    return [depths[indent] for indent in indents]


def _statement(text: str) -> list[_Word]:
    text = unicodedata.normalize("NFC", text).strip()
    if regex.search(r"[^\s.][.。]$", text):
        text = text[:-1]
    words = text.split()
    kept = [index for index in range(len(words)) if not _is_article(words, index)]
    return [_Word(words[index], _opens_sentence(words, index)) for index in kept]


def _opens_sentence(words: list[str], index: int) -> bool:
    return index == 0 or words[index - 1].endswith(_SENTENCE_ENDS)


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
    is_name = not following[0].isalpha() or following.lower() in _FOLLOW_A_NAME
    return not is_name and (word == "a" or _opens_sentence(words, index))


def _plain(word: str) -> str:
    """Drops an initial capital. Any other may mean something, as in US, mW and parseURL."""
    return word.lower() if word.istitle() else word


def _is_shouted(text: str) -> bool:
    return text.isupper() and len(text.split()) > 2


def _is_headline(text: str) -> bool:
    words = text.split()
    return len(words) > 2 and not any(word[0].islower() for word in words)


def _may_be_a_name(one: _Word, other: _Word) -> bool:
    """Of two words that differ by a capital, as in "ask Bill", "in May" and "close Windows"."""
    if one.opens_sentence and other.opens_sentence:
        return False
    capitalised = one if one.text[0].isupper() else other
    word = one.text.lower().strip(",;:.!?")
    return word in ALSO_NAMES or (word in COMMON_WORDS and not capitalised.opens_sentence)


def _is_delicate(word: str, before: str) -> bool:
    """Units, single letters, paths and identifiers differ by case alone."""
    letters = word.strip(",;:.!?")
    is_unit = before[-1:].isdigit() and len(letters) <= 4
    is_letter = len(letters) == 1 and letters.lower() != "i"
    return is_unit or is_letter or not regex.fullmatch(r"[\p{L}\p{M}'’-]+", letters)
