"""Finds an entry's names in running text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate

import regex

from ian_memory.project.events import composed

ERASED_MARK = "[erased]"

# Other scripts join words to what follows them, so there a name can stand anywhere.
_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"
_GRAPHEME = regex.compile(r"\X")


class Names:
    """They match as whole words, whatever their case, spacing or Unicode form."""

    def __init__(self, names: Iterable[str]) -> None:
        longest_first = sorted({composed(name) for name in names}, key=len, reverse=True)
        either = "|".join(r"\s+".join(map(regex.escape, name.split())) for name in longest_first)
        whole = f"(?<!{_LETTER})(?:{either or '(?!)'})(?!{_LETTER})"
        self._pattern = regex.compile(rf"(?fi){regex.escape(ERASED_MARK)}(*SKIP)(*FAIL)|{whole}")

    def are_in(self, text: str) -> bool:
        return self._pattern.search(composed(text)) is not None

    def cut_from(self, text: str) -> str:
        """The rest stays exactly as it was written."""
        if not self.are_in(text):
            return text
        kept = _GRAPHEME.findall(text)
        forms = list(map(composed, kept))
        ends = list(accumulate(map(len, forms)))
        for match in self._pattern.finditer("".join(forms)):
            first, last = bisect_right(ends, match.start()), bisect_left(ends, match.end())
            kept[first : last + 1] = [ERASED_MARK, *[""] * (last - first)]
        cut = "".join(kept)
        # A few letters compose across graphemes, and then the name must still go.
        return self._pattern.sub(ERASED_MARK, composed(cut)) if self.are_in(cut) else cut
