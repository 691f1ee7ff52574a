"""The one way into an operation, for every gateway."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from ian_common.errors import Forbidden, Invalid
from ian_memory.api.call import Call, Origin
from ian_memory.api.failures import invalid
from ian_memory.api.models import Output, field_shapes
from ian_memory.api.operation import Operation
from ian_memory.api.runtime import Runtime


async def dispatch(
    runtime: Runtime, operation: Operation, origin: Origin, arguments: Mapping[str, Any]
) -> Output:
    """Authorise, validate and run. Raises a `Refusal`; give that to `failure`."""
    arguments = dict(arguments)
    call = Call(runtime, operation, origin, arguments)
    if operation.permission is not None:
        caller = call.caller
        caller.require(operation.permission)
        if caller.tools is not None and operation.tool not in caller.tools:
            raise Forbidden("This connector's scope does not include that.", code="out_of_scope")
        for name, value in caller.defaults.items():
            if arguments.get(name) is None and name in field_shapes(operation.input):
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
    return await operation.handler(call, request)
