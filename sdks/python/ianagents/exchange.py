"""One call as HTTP: its request, the meaning of each reply, and when to try again."""

import json
import os
import random
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode

import httpx

from ianagents.calls import Call
from ianagents.errors import ApiError, IanError, Unreachable

_FIRST_DELAY_SECONDS = 0.5
# A rate limit's window. Past this, the caller should decide whether to wait.
_MAX_DELAY_SECONDS = 60
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_NOT_OURS = "unexpected_reply"


class Exchange:
    def __init__(self, call: Call, url: str, api_key: str | None, retries: int) -> None:
        self._url, self._retries = url, retries
        self._failures = 0
        self._maybe_received = False
        arguments = dict(call.arguments)
        headers = {"authorization": f"Bearer {api_key}"} if api_key else {}
        self._key: str | None = arguments.pop("idempotency_key", None)
        self._is_repeatable = call.effect != "once"
        if self._key and call.effect != "keyed":
            raise ValueError("idempotency_key: only a write that is safe to repeat takes one.")
        if call.effect == "keyed":
            self._key = headers["idempotency-key"] = header_value(
                "idempotency_key", self._key or os.urandom(16).hex()
            )
        method, template = call.route.split()
        target = re.sub(r"\{(\w+)\}", lambda name: _segment(name[1], arguments), template)
        body = None
        if method not in ("GET", "DELETE"):
            body, headers["content-type"] = _json(arguments), "application/json"
        elif query := {k: _query_value(v) for k, v in arguments.items() if v is not None}:
            target += f"?{urlencode(query)}"
        self.request: dict[str, Any] = {
            "method": method,
            "url": url + target,
            "headers": headers,
            "content": body,
        }

    def reply(self, response: httpx.Response) -> Any:
        """Raises `ApiError` unless the response is a success."""
        is_json = response.headers.get("content-type", "").startswith("application/json")
        try:
            body = response.json() if is_json else response.text
        except ValueError:
            raise self._unexpected(response) from None
        if response.is_success and "html" not in response.headers.get("content-type", ""):
            return body
        if isinstance(body, dict) and body.keys() >= {"error", "message", "status"}:
            raise ApiError(body)
        raise self._unexpected(response)

    def delay_after(self, cause: Exception) -> float:
        """Seconds to wait before the next try. Raises `IanError` if there must be none."""
        error = self.failure(cause)
        backoff = min(_FIRST_DELAY_SECONDS * 2.0 ** min(self._failures, 7), _MAX_DELAY_SECONDS)
        asked: float = error.details.get("retry_after", 0) if isinstance(error, ApiError) else 0
        self._failures += 1
        if (
            self._failures > self._retries
            or asked > _MAX_DELAY_SECONDS
            or not self._may_repeat(error)
        ):
            raise error from cause.__cause__ if error is cause else cause
        return asked + random.uniform(backoff / 2, backoff)

    def failure(self, cause: Exception) -> IanError:
        if isinstance(cause, IanError):
            error = cause
        else:
            self._maybe_received |= not isinstance(cause, _NEVER_SENT)
            message = f"No reply from {self._url}: {str(cause) or type(cause).__name__}"
            error = Unreachable(message, self._maybe_received)
        self._maybe_received |= isinstance(error, ApiError) and error.status >= 500
        error.idempotency_key = self._key
        return error

    def _may_repeat(self, error: IanError) -> bool:
        if not isinstance(error, ApiError):
            return self._is_repeatable or not self._maybe_received
        if not self._is_repeatable:
            return error.code == "rate_limited"
        # The server's own 502 is a language model's failure, which it has already retried.
        return error.status in (429, 503, 504) or (error.status, error.code) == (502, _NOT_OURS)

    def _unexpected(self, response: httpx.Response) -> ApiError:
        status = response.status_code
        message = f"The reply from {self._url} (HTTP {status}) is not an ianagents server's."
        return ApiError({"status": status, "error": _NOT_OURS, "message": message})


def header_value(name: str, value: str) -> str:
    """Checked here because httpx's own complaint would quote the value, which may be a secret."""
    if not (value.isascii() and value.isprintable() and value.strip()):
        raise ValueError(f"{name}: use only printable ASCII characters.")
    return value.strip()


def _segment(name: str, arguments: dict[str, Any]) -> str:
    value = arguments.pop(name)
    if value in (None, "", ".", ".."):  # The path would then be another operation's.
        raise ValueError(f"{name} cannot be {value!r}.")
    return quote(str(value), safe="")


def _query_value(value: object) -> str:
    """Lists go as JSON, so that an item can hold a comma."""
    return value if isinstance(value, str) else _json(value)


def _json(value: object) -> str:
    return json.dumps(
        value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
    )


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")
