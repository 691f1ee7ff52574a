"""Finds an entry's names in running text."""

import unicodedata
from collections.abc import Iterable

import regex

ERASED_MARK = "[erased]"

# Other scripts join words to what follows them, so there a name can stand anywhere.
_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"


class Names:
    """They match as whole words, whatever their case, spacing or Unicode form."""

    def __init__(self, names: Iterable[str]) -> None:
        longest_first = sorted({_composed(name) for name in names}, key=len, reverse=True)
        either = "|".join(r"\s+".join(map(regex.escape, name.split())) for name in longest_first)
        self._pattern = regex.compile(rf"(?fi)(?<!{_LETTER})(?:{either or '(?!)'})(?!{_LETTER})")

    def are_in(self, text: str) -> bool:
        return self._pattern.search(_composed(text)) is not None

    def cut_from(self, text: str) -> str:
        cut, count = self._pattern.subn(ERASED_MARK, _composed(text))
        return cut if count else text


def _composed(text: str) -> str:
    return unicodedata.normalize("NFKC", text)
