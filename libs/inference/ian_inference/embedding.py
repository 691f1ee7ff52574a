"""What every embedding model gives, and how a long text is cut up for one."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ian_common.errors import Invalid, Unavailable

Vectors: TypeAlias = NDArray[np.float32]

# About a paragraph, and within a small model's 512 tokens even at one token a character.
PASSAGE_CHARACTERS = 500
_OVERLAP = 100


class ModelUnavailable(Unavailable):
    """The message says what is missing, and quotes no text or key."""

    code = "model_unavailable"


class ModelNotSetUp(Invalid):
    """Waiting will not help. The message names the setting."""

    code = "embedding_not_configured"


NO_MODEL = (ModelUnavailable, ModelNotSetUp)
"""Catch these to go on without meaning."""


class Profile(NamedTuple):
    """What differs between models. Each has its own range of cosines."""

    related: float = 0.3
    """The cosine below which a text has nothing to do with a query."""
    alike: float = 0.65
    """The cosine from which two stored texts are about the same thing."""
    query_prefix: str = ""
    passage_prefix: str = ""


class Embedding(NamedTuple):
    passages: NDArray[np.int8]
    """A row for each passage of the text. Only its direction counts."""
    tokens: Sequence[bytes] = ()
    """For each passage, the signs of its tokens' vectors. Only a local model gives them."""

    @property
    def vector(self) -> Vectors:
        """The direction of the whole text."""
        return unit(unit(self.passages.astype(np.float32)).sum(axis=0))


class Probe(NamedTuple):
    """What stored texts are compared with."""

    vector: Vectors
    words: Sequence[tuple[str, Vectors]] = ()
    """Each word of a query, with the vectors of its tokens."""


class EmbeddingModel(Protocol):
    """Both methods raise one of `NO_MODEL`. `key` is a caller's own, for a hosted model."""

    name: str
    """Vectors made under different names are never compared."""
    profile: Profile
    wants_key: bool

    async def embed(self, texts: Sequence[str], key: str | None) -> list[Embedding]:
        """Background work, which may queue."""

    async def probe(self, query: str, key: str | None) -> Probe:
        """Never waits behind `embed`."""


def passages_of(text: str) -> list[str]:
    """Overlapping pieces that cover the text, cut between words where there are any."""
    text, passages, start = " ".join(text.split()), [], 0
    while len(text) - start > PASSAGE_CHARACTERS:
        limit = start + PASSAGE_CHARACTERS
        end = space if (space := text.rfind(" ", limit - _OVERLAP, limit)) > 0 else limit
        passages.append(text[start:end])
        start = text.find(" ", end - _OVERLAP, end - _OVERLAP // 2) + 1 or end - _OVERLAP
    return [*passages, text[start:]]


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def quantised(vectors: Vectors, largest: int = 127) -> NDArray[np.int8]:
    peak = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    whole: NDArray[np.int8] = np.round(vectors * (largest / peak)).astype(np.int8)
    return whole
