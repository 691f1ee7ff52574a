"""The one way into an operation, for every gateway."""

import logging
from collections.abc import Mapping
from time import perf_counter
from typing import Any

from asyncpg import ForeignKeyViolationError
from pydantic import ValidationError

from ian_common import metrics
from ian_common.bus.sender import unknown_outcome
from ian_common.database import OUTAGES
from ian_common.errors import Forbidden, Invalid, NotFound, Refusal
from ian_memory.api.call import Call, Origin
from ian_memory.api.failures import as_refusal, invalid, status_of
from ian_memory.api.models import Idempotent, Output
from ian_memory.api.operation import Operation
from ian_memory.api.runtime import Runtime

logger = logging.getLogger(__name__)

_IMPLY_A_CHAIN = ("chain_keys", "project_uuid", "uuid", "uuids", "supersedes", "from", "seeds")


async def dispatch(
    runtime: Runtime, operation: Operation, origin: Origin, arguments: Mapping[str, Any]
) -> Output:
    """Authorise, validate and run. Raises a `Refusal`; give that to `failure`."""
    arguments = dict(arguments)
    call = Call(runtime, operation, origin, arguments)
    if operation.permission is not None:
        caller = call.caller
        await runtime.rate_limiter.admit(caller, operation.bucket, origin.reply_headers)
        caller.require(operation.permission)
        if caller.tools is not None and operation.tool not in caller.tools:
            raise Forbidden("This connector or profile lacks that tool.", code="out_of_scope")
        for name, value in caller.defaults.items():
            if _takes_default(operation, name, arguments):
                arguments[name] = value
    try:
        # Any write can be answered with a key to retry under, so any write must take one.
        if "idempotency_key" in arguments and not operation.reads_only:
            _adopt_idempotency_key(origin, arguments.pop("idempotency_key"))
        request = operation.input.model_validate(arguments)
    except ValidationError as error:
        raise invalid(error) from None
    started = perf_counter()
    try:
        return await operation.handler(call, request)
    except Exception as error:
        raise _truthful_refusal(call, error) from None
    finally:
        seconds = perf_counter() - started
        metrics.operation_seconds(operation.name).observe(seconds)
        logger.debug("%s took %.4f s", operation.name, seconds)


def _adopt_idempotency_key(origin: Origin, given: object) -> None:
    if key := Idempotent.model_validate({"idempotency_key": given}).idempotency_key:
        if origin.idempotency_key not in (None, key):
            raise Invalid(
                "idempotency_key differs from the Idempotency-Key header. Send one of them.",
                field="idempotency_key",
            )
        origin.idempotency_key = key


def _truthful_refusal(call: Call, error: Exception) -> Refusal:
    """A 4xx or a 503 promises that nothing was saved, so it is given only where that is certain."""
    if isinstance(error, ForeignKeyViolationError):
        error = NotFound("What this request is about was deleted while it ran.")
    refusal = as_refusal(error)
    status = status_of(refusal)
    if (
        (isinstance(error, OUTAGES) and not call.operation.reads_only)
        or (status == 503 and call.has_committed)
        or (status < 500 and refusal is call.refused_midway)
    ):
        return unknown_outcome(refusal.message, call.idempotency_key)
    return refusal


def _takes_default(operation: Operation, name: str, arguments: Mapping[str, Any]) -> bool:
    """A default never narrows a read to one agent, nor overrides another way to name a chain."""
    field = operation.input.model_fields.get(name)
    if field is None or arguments.get(name) is not None:
        return False
    if field.is_required():
        return True
    if name == "chain_key":
        return not any(arguments.get(other) for other in _IMPLY_A_CHAIN)
    return not operation.reads_only
