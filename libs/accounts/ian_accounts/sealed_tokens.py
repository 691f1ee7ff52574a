"""Tokens that carry their own meaning, encrypted, so that nothing of them is stored."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import ClassVar, Self

import msgspec

from ian_common import clock
from ian_common.errors import Damaged
from ian_common.sealing import Key


class SealedToken(msgspec.Struct, frozen=True, array_like=True):
    prefix: ClassVar[str]
    """Of its own for each kind: a token opens as no other."""

    expires_at: int | None

    def seal(self, key: Key) -> str:
        sealed = key.seal(msgspec.msgpack.encode(self), self.prefix.encode())
        return self.prefix + urlsafe_b64encode(sealed).decode().rstrip("=")

    @classmethod
    def open(cls, key: Key, text: str) -> Self | None:
        """None if it has expired, or is not one of these from this server."""
        try:
            sealed = urlsafe_b64decode(text.removeprefix(cls.prefix) + "==")
            token = msgspec.msgpack.decode(key.open(sealed, cls.prefix.encode()), type=cls)
        except (Damaged, ValueError):
            return None
        return token if token.expires_at is None or token.expires_at > clock.now() else None
