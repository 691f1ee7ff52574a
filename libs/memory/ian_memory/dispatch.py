"""The one way into an operation, for every gateway."""

from collections.abc import Mapping
from typing import Any

from asyncpg import ForeignKeyViolationError
from pydantic import ValidationError

from ian_common.errors import Forbidden, Invalid, NotFound
from ian_memory.api.call import Call, Origin
from ian_memory.api.failures import invalid
from ian_memory.api.models import Output
from ian_memory.api.operation import Operation
from ian_memory.api.runtime import Runtime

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
            raise Forbidden("This connector's scope does not include that.", code="out_of_scope")
        for name, value in caller.defaults.items():
            if _takes_default(operation, name, arguments):
                arguments[name] = value
    try:
        request = operation.input.model_validate(arguments)
    except ValidationError as error:
        raise invalid(error) from None
    if key := arguments.pop("idempotency_key", None):
        if origin.idempotency_key not in (None, key):
            raise Invalid(
                "idempotency_key differs from the Idempotency-Key header. Send one of them.",
                field="idempotency_key",
            )
        origin.idempotency_key = key
    try:
        return await operation.handler(call, request)
    except ForeignKeyViolationError:
        raise NotFound("What this request is about was deleted while it ran.") from None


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
