"""What must stay taken back, even after restoring a backup from before it was.

Each such event is copied to the witness, outside the database. Skeletons hold no text.
"""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import msgspec

from ian_common.checkpoints.notary import Notary
from ian_common.errors import Damaged
from ian_common.ids import new_uuid
from ian_common.log import events
from ian_common.log.commands import Execute
from ian_common.log.events import Event
from ian_common.log.reader import ChainLog
from ian_memory.admin.events import AdminActed
from ian_memory.agents.events import AgentKeyRevoked
from ian_memory.agents.rules import RevokeAgentKey
from ian_memory.lifecycle.rules import EraseThoughts
from ian_memory.project.erasing import erase_again
from ian_memory.project.events import EntryErased
from ian_memory.skills.events import SkillRetired
from ian_memory.skills.rules import RetireSkill
from ian_memory.thoughts.events import ThoughtErased

REPEATS: dict[type[Event], Callable[[ChainLog, Any, Execute], Awaitable[None]]] = {
    ThoughtErased: lambda _, event, execute: execute(EraseThoughts(uuids=(event.subject,))),
    EntryErased: erase_again,
    AgentKeyRevoked: lambda _, event, execute: execute(
        RevokeAgentKey(agent_id=event.agent_id, key_id=event.key_id)
    ),
    SkillRetired: lambda _, event, execute: execute(
        RetireSkill(skill_id=event.skill_id, status=event.status)
    ),
}

_MEMBER = "workspace_id = {workspace_id} AND user_id = {user_id}"
_IS_LOWER = "(tier = 'admin' AND {tier} <> 'admin' OR tier = 'editor' AND {tier} = 'viewer')"
_IS_OWNER = "EXISTS (SELECT FROM workspaces WHERE id = workspace_id AND owner_id = user_id)"
_WITHDRAW_PAGE = "DELETE FROM memory_pages WHERE chain_id = {chain_id}"
STATEMENTS = {
    "key.revoked": "UPDATE api_keys SET revoked_at = now() WHERE id = {id} AND revoked_at IS NULL",
    "user.password_changed": "UPDATE users SET password_hash = NULL WHERE id = {id}",
    "member.changed": f"UPDATE members SET tier = {{tier}} WHERE {_MEMBER} AND {_IS_LOWER}",
    # An owner goes only with the workspace, which comes back, and may have chains in it again.
    "member.removed": f"DELETE FROM members WHERE {_MEMBER} AND NOT {_IS_OWNER}",
    "connector.deleted": "DELETE FROM connectors WHERE id = {id}",
    "webhook.deleted": "DELETE FROM webhooks WHERE id = {id}",
    # Publishing again gives a new address, and so withdraws the old one.
    "page.published": _WITHDRAW_PAGE,
    "page.withdrawn": _WITHDRAW_PAGE,
    "chain.deleted": "DELETE FROM chains WHERE id = {id}",
}
"""By admin action. A name in braces stands for that one of its details."""

_PREFIX = "retractions-"


class Retraction(NamedTuple):
    chain_uuid: str
    event: Event

    @property
    def at(self) -> int:
        return self.event.done_at if isinstance(self.event, AdminActed) else self.event.at


async def keep_range(notary: Notary, log: ChainLog, start: int, stop: int) -> None:
    async for page in log.pages(start, stop, [*REPEATS, AdminActed]):
        await keep(notary, log.uuid, page)


async def keep(notary: Notary, chain_uuid: str, page: list[Event]) -> None:
    skeletons = [
        events.encode(event)[0]
        for event in page
        if not isinstance(event, AdminActed) or event.action in STATEMENTS
    ]
    if skeletons:
        await notary.deposit(_PREFIX + new_uuid(), msgspec.msgpack.encode((chain_uuid, skeletons)))


async def kept_since(notary: Notary, since: int) -> list[Retraction]:
    """Oldest first. One that cannot be read is passed over."""
    found = []
    for name in await notary.deposits():
        try:
            deposit = await notary.deposited(name) if name.startswith(_PREFIX) else None
        except Damaged:
            continue
        if deposit:
            chain_uuid, skeletons = msgspec.msgpack.decode(deposit, type=tuple[str, list[bytes]])
            decoded = (events.decode(events.kind_in(each), each, b"") for each in skeletons)
            found += [Retraction(chain_uuid, event) for event in decoded]
    return sorted((each for each in found if each.at >= since), key=lambda each: each.at)
