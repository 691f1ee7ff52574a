"""Gets a call's arguments past the SDK's parser, which gives up at a lone surrogate.

Its parse error has no request id and names no field, so a model could learn nothing from it.
"""

import json
import re
from typing import Any

_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


def set_arguments_aside(body: bytes) -> tuple[bytes, dict[str, Any] | None]:
    """The body for the SDK, and the arguments if they have been taken out of it."""
    if not _SURROGATE.search(body):
        return body, None
    try:
        match message := json.loads(body):
            case {"method": "tools/call", "params": {"arguments": dict(arguments)} as params}:
                params["arguments"] = {}
                return json.dumps(message).encode(), arguments
    except (ValueError, RecursionError):
        pass  # The SDK has the protocol's answer to this.
    return body, None
