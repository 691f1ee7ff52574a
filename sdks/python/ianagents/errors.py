from typing import Any


class IanError(Exception):
    idempotency_key: str | None = None
    """Set on a write that is safe to send again under this key."""


class Unreachable(IanError):
    """No whole reply came."""

    def __init__(self, message: str, maybe_received: bool = True) -> None:
        super().__init__(message)
        self.maybe_received = maybe_received


class ApiError(IanError):
    """The server refused or failed. Branch on `status` and `code`."""

    def __init__(self, failure: dict[str, Any]) -> None:
        super().__init__(failure)
        self.details = dict(failure)
        """What else the server said, such as `field` or `retry_after`."""
        self.status: int = self.details.pop("status")
        self.code: str = self.details.pop("error")
        self.message: str = self.details.pop("message")

    def __str__(self) -> str:
        return self.message
