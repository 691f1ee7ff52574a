"""Turns text in any script into the terms that keyword search compares."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex
import Stemmer

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(
    rf"(?V1)(?<unspaced>[{_UNSPACED}]+)"
    rf"|(?<spaced>{_LETTER}+(?:[-_./:@]+{_LETTER}+)*(?:\+\+|#)?)"
    r"|\p{Extended_Pictographic}"
)
_PIECE = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_HUMP = regex.compile(r"(?V1)(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_APOSTROPHE = regex.compile(r"(?<=\p{L})['’](?:[sS]\b|(?=(?i:t|m|d|re|ve|ll)\b))")
# Accents, the optional vowel signs of Hebrew and Arabic, and invisible formatting.
_IGNORED = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe00-\ufe0f\p{Cf}]")
_STEMMERS = [
    (regex.compile(rf"\p{{{script}}}"), Stemmer.Stemmer(language, 0))
    for script, language in [
        ("Latin", "english"),
        ("Cyrillic", "russian"),
        ("Greek", "greek"),
        ("Arabic", "arabic"),
        ("Devanagari", "hindi"),
    ]
]
_CACHED_CHUNKS = 65_536
_MAX_CACHED_LENGTH = 64


class QueryWord(NamedTuple):
    terms: tuple[str, ...]
    """A text has the word if it has all of these."""
    whole: str | None
    """The word with its punctuation, such as `err-4012`, which makes a better match."""


def text_terms(text: str) -> list[str]:
    """An identifier gives itself and its parts, so that either finds it."""
    terms: list[str] = []
    for chunk in text.split():
        terms += _cached_terms(chunk) if len(chunk) <= _MAX_CACHED_LENGTH else _terms(chunk)
    return terms


def query_words(query: str) -> list[QueryWord]:
    """Capitals in a query never matter, so it is split only at punctuation."""
    words = []
    for token in _tokens(query):
        if run := token["unspaced"]:
            words += [QueryWord((gram,), None) for gram in _pairs(run) or [run]]
        else:
            pieces = _PIECE.findall(token[0]) or [token[0]]
            whole = None if pieces == [token[0]] else unaccented(token[0].casefold())
            words.append(QueryWord(tuple(map(_stem, pieces)), whole))
    return list(dict.fromkeys(words))


def _terms(chunk: str) -> tuple[str, ...]:
    terms: list[str] = []
    for token in _tokens(chunk):
        if run := token["unspaced"]:
            terms += [*run, *_pairs(run)]
            continue
        pieces = _PIECE.findall(token[0]) or [token[0]]
        if pieces != [token[0]]:
            terms.append(unaccented(token[0].casefold()))
        for piece in pieces:
            terms.append(_stem(piece))
            if len(humps := _HUMP.split(piece)) > 1:
                terms += map(_stem, humps)
    return tuple(terms)


_cached_terms = lru_cache(maxsize=_CACHED_CHUNKS)(_terms)


def _tokens(text: str) -> Iterator[regex.Match[str]]:
    composed = _IGNORED.sub("", unicodedata.normalize("NFKC", text))
    return _TOKEN.finditer(_APOSTROPHE.sub("", composed))


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _stem(word: str) -> str:
    word = word.casefold()
    for script, stemmer in _STEMMERS:
        if script.match(word):
            # Russian endings need their й. Everywhere else an accent must not change the stem.
            keeps_marks = "й" in word
            return unaccented(stemmer.stemWord(word if keeps_marks else unaccented(word)))
    return word


def unaccented(word: str) -> str:
    if word.isascii():
        return word
    return _IGNORED.sub("", unicodedata.normalize("NFD", word)).translate(_STROKED)


_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
