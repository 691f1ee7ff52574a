from ian_accounts.access import OPERATE
from ian_common.log.reader import ChainLog
from ian_memory.admin import outbox
from ian_memory.admin.events import AdminActed
from ian_memory.api.call import Call
from ian_memory.api.models import Input, Instant, Nothing, Offset, Output, PageSize, Stream
from ian_memory.api.operation import operation
from ian_memory.integrity import bundles
from ian_memory.integrity.bundle_operations import noted_export
from ian_memory.integrity.operations import Broken, Verified, verify_log

_NAME = "admin"


async def _log(call: Call) -> ChainLog:
    return await outbox.admin_log(call.runtime.platform.pool, call.runtime.platform.keyring)


class ListActions(Input):
    limit: PageSize = 50
    offset: Offset = 0


class AdminAction(Output):
    position: int
    at: Instant
    actor: str
    action: str
    details: dict[str, int | str]


class AdminActions(Output):
    actions: list[AdminAction]
    total: int
    limit: int
    offset: int


@operation("GET /v1/admin/log", OPERATE)
async def admin_log(call: Call, request: ListActions) -> AdminActions:
    """Logins, grants, key changes, exports and deletions, newest first. For the server's owner."""
    log = await _log(call)
    size = (await log.head()).size
    stop = size - request.offset
    actions = [
        AdminAction(
            position=e.position, at=e.done_at, actor=e.actor, action=e.action, details=e.details
        )
        for e in reversed(await log.events_at(range(max(0, stop - request.limit), stop)))
        if isinstance(e, AdminActed)
    ]
    return AdminActions(actions=actions, total=size, limit=request.limit, offset=request.offset)


@operation("GET /v1/admin/verify", OPERATE)
async def verify_admin_log(call: Call, request: Nothing) -> Verified | Broken:
    """Verify the admin chain. For the server's owner."""
    return await verify_log(call.runtime, await _log(call), _NAME)


@operation("GET /v1/admin/bundle", OPERATE)
async def export_admin_log(call: Call, request: Nothing) -> Stream:
    """The admin chain as a bundle, to verify offline. For the server's owner."""
    log = await _log(call)
    parts = bundles.whole_chain(call.runtime.platform.notary, log, _NAME)
    return await noted_export(call, log, _NAME, parts)
