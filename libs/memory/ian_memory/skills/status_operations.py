from typing import Literal

from ian_accounts.access import WRITE
from ian_common.errors import Conflict
from ian_common.log.rows import record_address
from ian_memory.api.call import Call
from ian_memory.api.models import Description, Input, Label, Output
from ian_memory.api.operation import operation
from ian_memory.chains.directory import Chain
from ian_memory.skills.events import SkillStatus
from ian_memory.skills.operations import EXAMPLE
from ian_memory.skills.rules import RetireSkill, SkillTip, no_such_skill


class Retire(Input):
    skill_id: Label
    chain_key: Label | None = None
    """Needed only if several chains have this skill_id."""
    reason: Description | None = None


class Retired(Output):
    skill_id: str
    chain_key: str
    status: SkillStatus


@operation(
    "POST /v1/skills/{skill_id}/deprecate", WRITE, tool="ianagents_deprecate_skill", example=EXAMPLE
)
async def deprecate_skill(call: Call, request: Retire) -> Retired:
    """Mark a skill as outdated. It stays readable."""
    return await _retire(call, request, "deprecated")


@operation(
    "POST /v1/skills/{skill_id}/revoke",
    WRITE,
    tool="ianagents_revoke_skill",
    destructive=True,
    example=EXAMPLE,
)
async def revoke_skill(call: Call, request: Retire) -> Retired:
    """Disable an unsafe skill for good. No version of it can be read again."""
    return await _retire(call, request, "revoked")


async def _retire(call: Call, request: Retire, status: Literal["deprecated", "revoked"]) -> Retired:
    if request.chain_key is None:
        chain = call.authorise(await _only_chain_with(call, request.skill_id))
    else:
        chain = await call.chain(request.chain_key)
    command = RetireSkill(skill_id=request.skill_id, status=status, reason=request.reason)
    await call.send(chain, command)
    return Retired(skill_id=request.skill_id, chain_key=chain.name, status=status)


async def _only_chain_with(call: Call, skill_id: str) -> Chain:
    chains = {chain.id: chain for chain in await call.runtime.directory.page(call.caller)}
    tags = [record_address(chain.log.key, (SkillTip, skill_id))[1] for chain in chains.values()]
    rows = await call.runtime.platform.pool.fetch(
        "SELECT chain_id FROM records JOIN unnest($1::bigint[], $2::bytea[])"
        " AS wanted (chain_id, key_tag) USING (chain_id, key_tag) WHERE kind = $3",
        list(chains),
        tags,
        SkillTip.__name__,
    )
    if not rows:
        raise no_such_skill(skill_id)
    if len(rows) > 1:
        raise Conflict(
            "Several chains have a skill of this id. Give the chain_key.",
            code="ambiguous_skill",
            field="chain_key",
        )
    return chains[rows[0]["chain_id"]]
