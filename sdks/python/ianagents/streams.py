"""Reads a streamed reply, as server-sent events or as a download."""

import json
from collections.abc import Iterator

from ianagents.calls import Part
from ianagents.errors import ApiError


class PartReader:
    def __init__(self, content_type: str) -> None:
        self._has_events = content_type.startswith("text/event-stream")
        self._unfinished = ""

    def feed(self, text: str) -> Iterator[Part]:
        """The parts that this text completes. Raises `ApiError` if the server sent one."""
        if not self._has_events:
            yield {"event": "text", "text": text}
            return
        # Not `splitlines`, which also splits at characters that JSON leaves unescaped.
        *events, self._unfinished = (self._unfinished + text).split("\n\n")
        for event in events:
            fields = [line.partition(": ") for line in event.split("\n")]
            name = next((value for key, _, value in fields if key == "event"), "message")
            if data := [value for key, _, value in fields if key == "data"]:
                body = json.loads("\n".join(data))
                if name == "error":
                    raise ApiError(body)
                yield {"event": name, **body}
