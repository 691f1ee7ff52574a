"""C2SP checkpoints: a tree's size and root, in a note signed with Ed25519."""

import re
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import NamedTuple

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

from ianagents.proofs.hashes import ProofError

_ED25519 = b"\x01"
_ORIGIN = re.compile(r"\S+/[\w-]+/[0-9]{1,20}")


class Checkpoint(NamedTuple):
    origin: str
    """The signer's name, the chain's UUID and the epoch, joined by slashes."""
    size: int
    root: bytes

    @property
    def chain_uuid(self) -> str:
        return self.origin.split("/")[-2]

    @property
    def epoch(self) -> int:
        """Zero until the chain is restored from a backup. Trees of different epochs may differ."""
        return int(self.origin.split("/")[-1])


class Signer:
    def __init__(self, name: str, seed: bytes) -> None:
        self.name = name
        self._key = SigningKey(seed)
        public = _ED25519 + bytes(self._key.verify_key)
        self._key_id = _key_id(name, public)
        self.vkey = f"{name}+{self._key_id.hex()}+{b64encode(public).decode()}"

    def sign(self, checkpoint: Checkpoint) -> str:
        text = f"{checkpoint.origin}\n{checkpoint.size}\n{b64encode(checkpoint.root).decode()}\n"
        signature = self._key_id + self._key.sign(text.encode()).signature
        return f"{text}\n— {self.name} {b64encode(signature).decode()}\n"


def open_checkpoint(note: str, vkey: str) -> Checkpoint:
    """Raises `ProofError` unless the holder of `vkey` signed this note."""
    try:
        name, _, encoded = vkey.strip().split("+", 2)
        public = b64decode(encoded, validate=True)
        key, key_id = VerifyKey(public[1:]), _key_id(name, public)
        text, _, signatures = note.rstrip().rpartition("\n\n")
        for line in signatures.splitlines():
            _, signer, encoded = line.split(" ")
            signature = b64decode(encoded, validate=True)
            if (signer, signature[:4]) == (name, key_id):
                key.verify(f"{text}\n".encode(), signature[4:])
                origin, size, root, *_ = text.split("\n")
                if not _ORIGIN.fullmatch(origin):
                    raise ProofError("This is not the checkpoint of a chain.")
                return Checkpoint(origin, int(size), b64decode(root))
    except BadSignatureError:
        raise ProofError("The checkpoint was changed after it was signed.") from None
    except ValueError:
        raise ProofError("The checkpoint or the verifier key is malformed.") from None
    raise ProofError("The checkpoint is not signed with this key.")


def _key_id(name: str, public: bytes) -> bytes:
    return sha256(f"{name}\n".encode() + public).digest()[:4]
