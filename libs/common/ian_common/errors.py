"""Errors, named for the reaction that they need."""

from typing import Any


class CannotStart(Exception):
    """The operator must change something. The message says what."""


class Refusal(Exception):
    """A request was not carried out. The message tells the caller what to do, and is never logged.

    `details` reach the caller beside the message, so they must be encodable as JSON.
    """

    code = "internal_error"

    def __init__(self, message: str, *, code: str | None = None, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.details = details


class Malformed(Refusal):
    """The request could not be read at all."""

    code = "bad_request"


class Invalid(Refusal):
    """A field is wrong. Pass its name as `field`."""

    code = "validation_error"


class Unauthenticated(Refusal):
    code = "unauthorized"


class Forbidden(Refusal):
    code = "forbidden"


class NotFound(Refusal):
    """It does not exist, or is outside the caller's reach. The two must look the same."""

    code = "not_found"


class NoSuchUuid(NotFound):
    def __init__(self, uuid: str) -> None:
        super().__init__(f"Nothing with the UUID {uuid} is within this key's reach.")


class WrongMethod(Refusal):
    code = "method_not_allowed"


class Conflict(Refusal):
    """Read again, then decide whether to retry."""

    code = "conflict"


class TooLarge(Refusal):
    code = "too_large"


class Throttled(Refusal):
    """This caller must wait `retry_after` seconds."""

    code = "rate_limited"


class Unavailable(Refusal):
    """Nothing was done. Try again in `retry_after` seconds."""

    code = "unavailable"


class UpstreamFailed(Refusal):
    """An outside service that the user set up gave no usable answer."""

    code = "upstream_failed"


class OutcomeUnknown(Refusal):
    """The write may have happened. Retry it under its `idempotency_key`."""

    code = "outcome_unknown"


class Damaged(Refusal):
    """Stored data is not what was written. An operator must look."""

    code = "data_damaged"
