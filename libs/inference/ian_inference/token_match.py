"""Compares a query with a text token by token, which keeps what one vector averages away.

A text's tokens are stored as their signs: one bit for each dimension.
"""

from collections.abc import Sequence

import numpy as np

from ian_inference.embedding import Vectors, quantised
from ian_inference.products import product


def signs_of(tokens: Vectors) -> bytes:
    return np.packbits(tokens > 0, axis=1).tobytes()


def best_matches(query_tokens: Vectors, texts: Sequence[bytes]) -> Vectors:
    """For each text, how well its closest token matches each of the query's. None may be empty."""
    dimensions = query_tokens.shape[1]
    width = -(-dimensions // 8)
    packed = np.frombuffer(b"".join(texts), np.uint8).reshape(-1, width)
    bits = np.unpackbits(packed, axis=1, count=dimensions)
    query = np.ascontiguousarray(quantised(query_tokens).T)
    starts = np.cumsum([0, *(len(text) // width for text in texts[:-1])])
    norms = np.linalg.norm(query, axis=0).clip(1) * dimensions**0.5
    closest = np.maximum.reduceat(product(bits, query[np.newaxis])[0], starts)
    return np.asarray((2 * closest - query.sum(axis=0)) / norms, np.float32)
