"""Holds a write to its workspace's plan."""

import msgspec

from ian_accounts.plans import Plan
from ian_common.log.reader import ChainLog
from ian_memory.thoughts.draft import Draft
from ian_memory.thoughts.rules import Tip


async def allow_thoughts(plan: Plan, log: ChainLog, command: msgspec.Struct) -> None:
    """Any command that carries drafts is checked. Writes that race may together pass a count."""
    fields = msgspec.structs.astuple(command)
    values = [each for field in fields for each in (field if isinstance(field, list) else [field])]
    if drafts := [each for each in values if isinstance(each, Draft)]:
        plan.allow("thought_characters", max(len(draft.text.content) for draft in drafts))
        if plan.thoughts_per_chain is not None:
            tip = await log.record(Tip)
            plan.allow("thoughts_per_chain", tip.count - tip.erased + len(drafts))
