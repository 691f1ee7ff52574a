"""The one shape in which every gateway reports a failure."""

import difflib

from asyncpg import DiskFullError
from pydantic import ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from ian_common import disk, errors, metrics
from ian_common.database import OUTAGES
from ian_common.errors import Invalid, Refusal, Unavailable
from ian_common.tasks import log_failure
from ian_memory.api.models import Output, field_shapes

_STATUS = {
    errors.Malformed: 400,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.WrongMethod: 405,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.Invalid: 422,
    errors.Throttled: 429,
    errors.UpstreamFailed: 502,
    errors.Unavailable: 503,
    errors.OutcomeUnknown: 504,
}
_MAX_PROBLEMS = 5


class Failure(Output):
    """Some failures add fields, such as `field`, `retry_after` and `idempotency_key`."""

    model_config = ConfigDict(extra="allow")

    error: str
    message: str
    status: int

    @property
    def headers(self) -> dict[str, str]:
        extra = self.model_extra or {}
        if retry_after := extra.get("retry_after"):
            return {"retry-after": str(retry_after)}
        if self.status == 405:
            return {"allow": ", ".join(extra.get("allowed", ()))}
        return {"www-authenticate": "Bearer"} if self.status == 401 else {}


def as_refusal(error: Exception) -> Refusal:
    """Anything but a refusal is logged, and its details stay out of the reply."""
    if isinstance(error, Refusal):
        return error
    log_failure("A request", error)
    if not isinstance(error, OUTAGES):
        return Refusal("The server failed on this request. Its log says why.")
    if disk.is_full or isinstance(error, DiskFullError):
        return disk.DiskFull()
    return Unavailable("The database is unavailable. Try again shortly.", retry_after=1)


def status_of(refusal: Refusal) -> int:
    return next((_STATUS[kind] for kind in type(refusal).__mro__ if kind in _STATUS), 500)


def failure(error: Exception) -> Failure:
    error = as_refusal(error)
    status = status_of(error)
    metrics.FAILED_REQUESTS.labels(status, error.code).inc()
    # It may quote a request, which may hold what UTF-8 cannot.
    message = error.message.encode(errors="replace").decode()
    return Failure(error=error.code, message=message, status=status, **error.details)


def invalid(error: ValidationError) -> Invalid:
    found = error.errors(include_url=False, include_input=False)
    problems = [_field_and_problem(each) for each in found[:_MAX_PROBLEMS]]
    message = "; ".join(f"{field}: {problem}" for field, problem in problems)
    return Invalid(message, field=problems[0][0])


def _field_and_problem(error: ErrorDetails) -> tuple[str, str]:
    path, problem = [*error["loc"]], error["msg"].removeprefix("Value error, ")
    if error["type"] == "unknown_field":
        name, known = error["ctx"]["name"], field_shapes(error["ctx"]["model"])
        nearest = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {nearest[0]}?" if nearest else f"The fields are: {', '.join(known)}."
        path, problem = [*path, name], f"{problem} {hint}"
    return ".".join(str(part) for part in path) or "body", problem
