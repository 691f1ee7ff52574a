"""Multiplies matrices of bytes, for which numpy has no quick way."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ian_inference.sessions import open_session

GRAPH = (
    '<ir_version: 9, opset_import: ["" : 20]>'
    "multiply (uint8[M, K] left, int8[S, K, N] right) => (int32[S, M, N] result)"
    "{ result = MatMulInteger(left, right) }"
)
COMPILED = Path(__file__).with_suffix(".onnx")
"""What `onnx.parser.parse_model` makes of `GRAPH`. Importing that would delay the first recall."""


def product(left: NDArray[np.uint8], right: NDArray[np.int8]) -> NDArray[np.int32]:
    """Exact while `left` keeps to seven bits. Beyond that, some processors saturate.

    `right` is a stack of matrices, and so is the result.
    """
    result: NDArray[np.int32] = multiplier().run(None, {"left": left, "right": right})[0]
    return result


@cache
def multiplier() -> Any:
    """The first call is slow, so make it off the event loop."""
    return open_session(COMPILED)
