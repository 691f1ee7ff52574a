"""Authenticated encryption and keyed hashes."""

import os
from hashlib import blake2b
from typing import Self

from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_decrypt as decrypt
from nacl.bindings import crypto_aead_xchacha20poly1305_ietf_encrypt as encrypt
from nacl.exceptions import CryptoError

from ian_common.errors import Damaged

KEY_BYTES = 32
_NONCE_BYTES = 24
_TAG_BYTES = 16


class Key:
    def __init__(self, secret: bytes) -> None:
        self.secret = secret
        self._tagging_secret = self.derive("tags")

    @classmethod
    def generate(cls) -> Self:
        return cls(os.urandom(KEY_BYTES))

    def derive(self, purpose: str) -> bytes:
        """An independent secret for one purpose."""
        return blake2b(purpose.encode(), key=self.secret, digest_size=KEY_BYTES).digest()

    def tag(self, purpose: str, text: str) -> bytes:
        """Stands for `text` in an index. Without the key, a guess cannot be checked against it."""
        data = f"{purpose}\0{text}".encode(errors="surrogatepass")
        return blake2b(data, key=self._tagging_secret, digest_size=_TAG_BYTES).digest()

    def seal(self, plain: bytes, context: bytes) -> bytes:
        """Encrypt. `context` says where the result belongs: it opens nowhere else."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + encrypt(plain, context, nonce, self.secret)

    def open(self, sealed: bytes, context: bytes) -> bytes:
        """Raises `Damaged` unless this key sealed exactly these bytes for this context."""
        try:
            return decrypt(sealed[_NONCE_BYTES:], context, sealed[:_NONCE_BYTES], self.secret)
        except (CryptoError, ValueError):
            raise Damaged(
                "Stored data has been altered. GET /v1/integrity/verify shows where."
            ) from None
