"""Keeps an answer within max_tokens."""

from ian_memory.context import tokens


class Budget:
    def __init__(self, max_tokens: int | None) -> None:
        self._max_tokens = max_tokens
        self.spent = self.omitted = 0

    def takes(self, text: str) -> bool:
        """What is too long is passed over, and leaves room for something shorter."""
        if self._max_tokens is None:
            return True
        if not tokens.fits(text, self._max_tokens - self.spent):
            self.omitted += 1
            return False
        self.spent += tokens.estimate(text)
        return True
